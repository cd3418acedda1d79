"""Before `classifiers`: note the features of each hit, in wake phrases and in other speech."""

import argparse
import json
import random
from pathlib import Path
from typing import TextIO
from unittest import mock

import numpy as np

from edgestt import Recognizer
from edgestt.decoding.ctc.spotting import Hit
from edgestt.decoding.wake import MOST_PHRASES
from edgestt.families.classifiers import Features
from edgestt.families.load import load_model
from edgestt.features.logmel import SAMPLE_RATE
from edgestt.pipeline.wake_detector import WakeDetector
from edgestt.text.normalise import normalise
from models.recipe.augment import Augmenter, load
from models.recipe.cases import drawn
from models.recipe.corpora import audio_files
from models.recipe.voices import Voices

# None of these is in a benchmark.
_NAMES = """mycroft rhasspy marvin sheila kestrel juniper ziggy cortana bixby glados hermione tobias winston ophelia
    barnaby nimbus zora kiko mabel gizmo pixel robot kitchen assistant jenkins alfred matilda ludo orion vesper tinka
    quincy fenwick dobby miko sabu navi yoshi pablo ingrid oskar luna kazoo bumblebee terminator porcupine americano"""
_GREETINGS = ("hey", "hey", "okay", "hello", "hi", "")
_COMMANDS = ("turn on the lamp", "what time is it", "add eggs to the list", "stop the music", "open the blinds")
_FEWEST_LETTERS = 6
_LONG_WORD_LETTERS = 8
_SENTENCES_AT_ONCE = 2


def made_up_phrase(chance: random.Random) -> str:
    name = chance.choice(_NAMES.split())
    return f"{chance.choice(_GREETINGS[:-1] if len(name) < _FEWEST_LETTERS else _GREETINGS)} {name}".strip()


def opening_words(sentence: str, chance: random.Random) -> str:
    """They stand for a wake phrase that a command follows, in a real voice."""
    words, letters = sentence.split(), chance.randint(_FEWEST_LETTERS, 13)
    count = next((count for count in range(1, len(words)) if len("".join(words[:count])) >= letters), len(words))
    return " ".join(words[:count])


class Recorder:
    """Writes a line of JSON for each look at a hit. It never wakes, and takes more second looks than a stream."""

    def __init__(self, model: str, output: TextIO) -> None:
        self._recognizer = Recognizer(model, language="en", threads=1, delegate="native")
        self._by_ctc = load_model(model).classifiers["wake: ctc"]
        self._output = output

    def listen(self, samples: np.ndarray, phrases: list[str], kind: str, is_said: bool) -> None:
        looks: list[tuple[str, Hit, Features]] = []
        by_ctc = self._by_ctc

        def judge(classifier: str, hit: Hit, features: Features) -> float:
            looks.append((classifier, hit, features))
            return min(0.4, 3 * by_ctc.probability(features)) if classifier == by_ctc.name else 0.0

        with mock.patch.object(WakeDetector, "judge", staticmethod(judge)):
            stream = self._recognizer.stream(wake=phrases, wake_timeout=0)
            stream.feed(samples)
            stream.finish()
        best = max((hit.score for _, hit, _ in looks), default=0)
        for classifier, hit, features in looks:
            if not is_said or hit.score == best:  # The other hits are parts of the phrase, or other speech.
                case = {"classifier": classifier, "kind": kind, "features": features, "answer": is_said}
                print(json.dumps(case), file=self._output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a file of JSON lines")
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of noise recordings")
    parser.add_argument("--sentences", type=Path, nargs="+", required=True, help="manifests from `prepare`")
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="Piper's .onnx files")
    parser.add_argument("--count", type=int, default=600, help="of cases of each kind")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    chance, generator = random.Random(args.seed), np.random.default_rng(args.seed)
    clips = list(drawn(args.sentences, 2 * args.count, chance))
    augmenter = Augmenter([load(path) for path in audio_files(args.noise)], [each for _, each in clips], generator)
    voices = Voices(args.voices, chance)

    def in_a_room(samples: np.ndarray) -> np.ndarray:
        return np.pad(augmenter(samples), SAMPLE_RATE // 2)

    with args.output.open("w", buffering=1) as output:
        recorder = Recorder(args.model, output)
        for _ in range(args.count):
            phrase = made_up_phrase(chance)
            said = chance.choice([phrase, phrase, f"{phrase}, {chance.choice(_COMMANDS)}"])
            samples = in_a_room(voices.say(said))
            recorder.listen(samples, [phrase], "made-up phrase", is_said=True)

            clip, speech = chance.choice(clips)
            words = opening_words(normalise(clip.sentence), chance)
            opening = in_a_room(speech[: 3 * SAMPLE_RATE])
            recorder.listen(opening, [words], "opening words", is_said=True)
            if len(words.split()[-1]) >= _LONG_WORD_LETTERS:
                recorder.listen(opening, [words[:-3]], "part of a word", is_said=False)

            others = chance.sample(clips, _SENTENCES_AT_ONCE)
            text = "".join([said, *(each.sentence for each, _ in others)]).replace(" ", "")
            phrases = [made_up_phrase(chance) for _ in range(MOST_PHRASES // 2)]
            phrases += [opening_words(each.sentence, chance) for each, _ in chance.sample(clips, MOST_PHRASES // 2)]
            unsaid = [each for each in phrases if max(each.split(), key=len) not in text]
            talk = np.concatenate([samples, *(in_a_room(each) for _, each in others)])
            recorder.listen(talk, unsaid, "other speech", is_said=False)


if __name__ == "__main__":
    main()
