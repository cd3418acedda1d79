"""Before `classifiers`: run a model on audio whose right result is known, and note each decision's features."""

import argparse
import dataclasses
import functools
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO
from unittest import mock

import numpy as np
import soundfile

from edgestt import Recognizer
from edgestt.decoding.phrases.candidates import MOST_CANDIDATES, Proposer
from edgestt.decoding.phrases.syntax import PhraseList
from edgestt.decoding.phrases.utterance import Utterance
from edgestt.decoding.phrases.verifier import Verifier, classifier_name
from edgestt.decoding.tokens import speech
from edgestt.families.classifiers import Features
from edgestt.features.logmel import SAMPLE_RATE
from edgestt.home.grammars import home_grammar
from edgestt.home.names import read_home
from edgestt.lm.nearest import nearest
from edgestt.pipeline.vocabularies import GrammarSource
from edgestt.text.spoken import Speller
from models.recipe.augment import Augmenter, load, mix
from models.recipe.corpora import Clip, audio_files, read_manifest
from models.recipe.homes import CONDITIONS
from models.recipe.near_misses import NearMisses
from models.recipe.sounds import no_speech

_LONGEST_SECONDS = 9
_SHORT_COMMANDS = ["yes", "no", "stop", "go", "up", "down", "left", "right", "next", "(0..9)", "what time is it"]


Lists = list[tuple[str, list[str]]]  # Each kind of case, with its lines.


class Recorder:
    """Writes a line of JSON for each case: its classifier, its kind, its features and the right answer."""

    def __init__(self, model: str, output: TextIO) -> None:
        self._recognizer = Recognizer(model, language="en", threads=1, delegate="native", match_confidence=1)
        self._output = output

    def sound(self, samples: np.ndarray, kind: str, is_speech: bool, live: bool) -> None:
        self._hear(samples, kind, is_speech, phrases=None, near_voice=False, live=live)

    def sentence(
        self, samples: np.ndarray, said: str, kind: str, lists: Lists, home: GrammarSource | None = None
    ) -> None:
        """In the home if there is one, and with each of the phrase lists."""
        heard = self._hear(samples, kind, True, home or PhraseList.read([said]), near_voice=bool(home), live=True)
        for verifier, utterance in heard if len(heard) == 1 else []:
            if home:
                self._judge(verifier, utterance, said, "home")
            for list_kind, lines in lists:
                grammar = PhraseList.read(lines)(verifier.settings.vocabulary)
                found = nearest(grammar, said.split(), MOST_CANDIDATES, use_wildcards=False)
                self._judge(
                    Verifier(verifier.settings, grammar), dataclasses.replace(utterance, found=found), said, list_kind
                )

    def _hear(
        self,
        samples: np.ndarray,
        kind: str,
        is_speech: bool,
        phrases: GrammarSource | None,
        near_voice: bool,
        live: bool,
    ) -> list[tuple[Verifier, Utterance]]:
        with (
            mock.patch.object(speech, "is_speech", return_value=True) as test,
            mock.patch.object(Verifier, "verify", autospec=True, return_value=[]) as verify,
            mock.patch.object(Verifier, "is_complete", return_value=False),
        ):
            stream = self._recognizer.stream(live=live, phrases=phrases, near_voice=near_voice)
            stream.feed(samples)
            stream.finish()
        for call in test.call_args_list if test.call_count == 1 or not is_speech else []:  # Else one may be a pause.
            self._write(call.args[0].name, kind, call.args[1], is_speech)
        return [call.args[:2] for call in verify.call_args_list]

    def _judge(self, verifier: Verifier, whole: Utterance, said: str, kind: str) -> None:
        """With two passes, also as if there were only the first."""
        first_pass = dataclasses.replace(whole, heard=whole.heard[-1:], scorers=whole.scorers[:1])
        speller = verifier.settings.vocabulary.speller
        wanted = Proposer(verifier.grammar, speller, whole, searches_nearby=False).candidate(tuple(said.split()))
        for utterance in {classifier_name(each): each for each in (first_pass, whole)}.values():
            verdict = verifier.judge(utterance, searches_nearby=True)
            if verdict.candidates:
                is_right = wanted is not None and wanted.acts_like(verdict.candidates[0])
                self._write(classifier_name(utterance), kind, verdict.features, is_right)

    def _write(self, classifier: str, kind: str, features: Features, answer: bool) -> None:
        print(
            json.dumps({"classifier": classifier, "kind": kind, "features": features, "answer": answer}),
            file=self._output,
        )


def _single_lines(kind: str, said: str, misses: list[str]) -> Lists:
    return [(f"{kind}, listed", [said]), *((f"{kind}, near miss", [miss]) for miss in misses)]


def drawn(manifests: list[Path], count: int, chance: random.Random) -> Iterator[tuple[Clip, np.ndarray]]:
    clips = [clip for manifest in manifests for clip in read_manifest(manifest)]
    for clip in chance.sample(clips, min(count, len(clips))):
        try:
            samples = load(clip.path)
        except soundfile.LibsndfileError as error:
            print(f"skipped {clip.path}: {error}")
            continue
        if len(samples) <= _LONGEST_SECONDS * SAMPLE_RATE:
            yield clip, samples


def meeting(sentences: list[np.ndarray], augmenter: Augmenter, chance: random.Random) -> np.ndarray:
    """Up to a chunk of speech in which people talk at once. It is hard to make out, but it is speech."""
    first, second = (np.concatenate(chance.sample(sentences, 3)) for _ in range(2))
    length = min(len(first), round(chance.uniform(3, 12) * SAMPLE_RATE))
    return augmenter(mix(first[:length], np.resize(second, length), chance.uniform(0, 10)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a file of JSON lines")
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of noise recordings")
    parser.add_argument("--sentences", type=Path, nargs="+", default=[], help="manifests from `prepare`")
    parser.add_argument("--words", type=Path, nargs="+", default=[], help="the same, of lone words")
    parser.add_argument("--home", type=Path, help="a folder from `homes`")
    parser.add_argument("--count", type=int, default=1500, help="of clips of each of those, and of sounds")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    chance, generator, near_misses = random.Random(args.seed), np.random.default_rng(args.seed), NearMisses()
    noises = [load(path) for path in audio_files(args.noise)]
    augmenter = Augmenter(
        noises, [samples for _, samples in drawn(args.sentences + args.words, 50, chance)] or noises, generator
    )
    with args.output.open("w", buffering=1) as output:
        recorder = Recorder(args.model, output)
        earlier = "something else"
        for clip, samples in drawn(args.sentences, args.count, chance):
            if chance.random() < 0.5:
                samples = augmenter.record(mix(samples, augmenter.noise(len(samples)), chance.uniform(3, 15)))
            misses = near_misses.of(clip.sentence, chance)
            lists = _single_lines("sentence", clip.sentence, misses)
            for kind, sentence in (("listed", clip.sentence), ("near miss", chance.choice(misses)), ("other", earlier)):
                lists.append((f"choices, {kind}", [near_misses.with_choices(sentence, chance)]))
            recorder.sentence(samples, clip.sentence, "sentence", lists)
            earlier = clip.sentence
        sentences = [samples for _, samples in drawn(args.sentences, 200, chance)]
        for _ in range(args.count // 4 if sentences else 0):
            recorder.sound(meeting(sentences, augmenter, chance), "meeting", is_speech=True, live=False)
        for clip, samples in drawn(args.words, args.count, chance):
            if chance.random() < 0.5:
                recorder.sound(augmenter(samples), "word", is_speech=True, live=chance.random() < 0.5)
                continue
            lists = _single_lines("word", clip.sentence, near_misses.of(clip.sentence, chance)[:1])
            others = [each for each in _SHORT_COMMANDS if each != clip.sentence]
            lists += [("short list, listed", [clip.sentence, *others]), ("short list, other", others)]
            recorder.sentence(augmenter(samples), clip.sentence, "word", lists)
        for _ in range(args.count if args.words else 0):
            recorder.sound(no_speech(augmenter, generator), "sound", is_speech=False, live=chance.random() < 0.5)
        if args.home:
            home = functools.partial(home_grammar, read_home(args.home / "home.json"), phrases=None)
            for clip, samples in drawn([args.home / "manifest.tsv"], args.count, chance):
                said = Speller("en").usual_reading(clip.sentence)
                lists = _single_lines("command", said, chance.choices(near_misses.of(said, chance)))
                recorder.sentence(samples, said, "command", lists if clip.speaker in CONDITIONS[:2] else [], home)


if __name__ == "__main__":
    main()
