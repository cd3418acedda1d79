"""Turn off each of the decoder's remaining rules, and count the clips that get better and worse for that.

A clip is decoded again only for the rules that changed something in it.
"""

import argparse
import collections
import contextlib
import functools
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from whisper_normalizer.english import EnglishTextNormalizer

from benchmarks.contest import RATE
from edgestt import Recognizer
from edgestt.decoding import disputes, second_pass
from edgestt.decoding.tokens import search, speech
from edgestt.evaluate.metrics import edit_distance
from edgestt.output.console import table
from edgestt.pipeline import file_chunker, live_chunker
from edgestt.text.numerals import digit_by_digit, in_words
from models.recipe.augment import Augmenter, load, mix
from models.recipe.corpora import audio_files, read_manifest
from models.recipe.sounds import no_speech
from models.recipe.voices import Voices

_JOINED = 6
_normalise = EnglishTextNormalizer()


@dataclass(frozen=True)
class Rule:
    """The function that applies it, and one to take its place."""

    owners: tuple[Any, ...]
    function: str
    without: Callable[..., Any]

    @contextlib.contextmanager
    def replaced(self, stand_in: Callable[..., Any]) -> Iterator[None]:
        with contextlib.ExitStack() as patches:
            for owner in self.owners:
                patches.enter_context(mock.patch.object(owner, self.function, stand_in))
            yield

    def watched(self, on_change: Callable[[], None]) -> contextlib.AbstractContextManager[None]:
        own = getattr(self.owners[0], self.function)

        def watching(*arguments: Any) -> Any:
            if (result := own(*arguments)) != self.without(*arguments):
                on_change()
            return result

        return self.replaced(watching)


_SEARCH, _DISPUTES = (search.TokenBeamSearch,), (disputes.Disputes,)
RULES = {
    "beam": Rule(_SEARCH, "_are_other_words", lambda self, token, other: False),
    "no early end": Rule(_SEARCH, "_may_not_end", lambda self, hypothesis: False),
    "first capital": Rule(_SEARCH, "_with_capital", lambda self, token, following: token),
    "loop cut": Rule((search,), "loop_start", lambda tokens: None),
    "disputes": Rule(_DISPUTES, "_settled", lambda self, dispute, written: written),
    "digit edits": Rule(_DISPUTES, "_like_figures", lambda self, dispute, written: []),
    "no speech": Rule((speech,), "is_speech", lambda classifier, features: True),
    "lone words": Rule((file_chunker, live_chunker), "unlabelled_ending", lambda log_probs: []),
    "stitching": Rule((second_pass,), "stitched", lambda before_cut, foreseen, words: words),
}


def _figure(chance: random.Random) -> tuple[str, str]:
    """As it is said, and as it is written."""
    number, cents = chance.randrange(1000, 10 ** chance.randint(4, 7)), chance.randrange(2, 99)
    if chance.random() < 0.5:
        said = f"{in_words(number, 'en')} dollars and {in_words(cents, 'en')} cents"
        return f"It came to {said}", f"It came to ${number}.{cents:02}"
    digits = "".join(digit * chance.choice([1, 1, 2, 3]) for digit in str(number)[:4])
    return f"The code is {digit_by_digit(digits, 'en')}", f"The code is {digits}"


def _clips(args: argparse.Namespace) -> Iterator[tuple[np.ndarray, str]]:
    """Of every twenty, two are made-up figures, two are noise, and one is several clips joined."""
    chance, generator = random.Random(0), np.random.default_rng(0)
    read = [clip for manifest in args.manifests for clip in read_manifest(manifest)]
    talkers = [load(clip.path) for clip in chance.sample(read, 20)]
    augmenter, voices = Augmenter(list(map(load, audio_files(args.noise))), talkers, generator), Voices([], chance)
    for number, clip in enumerate(chance.sample(read, args.count)):
        if number % 10 == 0:
            said, written = _figure(chance)
            yield voices.say(said), written
        elif number % 10 == 1:
            yield no_speech(augmenter, generator), ""
        else:
            joined = chance.sample(read, _JOINED) if number % 20 == 2 else [clip]
            samples = np.concatenate([load(each.path) for each in joined])
            if chance.random() < 0.5:
                samples = mix(samples, augmenter.noise(len(samples)), chance.uniform(3, 15))
            yield samples, " ".join(each.sentence for each in joined)


def _faults(expected: str, written: str) -> int:
    """Wrong words; a capital that is missing, or on a small word within a sentence; and a missing last stop."""
    form_faults = re.findall(r"(?:^|[a-z]{3}[.?!] )[a-z]|[a-z,] (?:The|And|Of|To|In|It|A|That|With)\b|[a-z]$", written)
    return edit_distance(_normalise(expected).split(), _normalise(written).split()) + len(form_faults)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="+", help="the tuning manifests of models.recipe.prepare")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of recordings that training never used")
    parser.add_argument("--count", type=int, default=1000)
    args = parser.parse_args()

    recognizer, counts = Recognizer(threads=1), collections.Counter[tuple[str, str]]()
    for number, (samples, expected) in enumerate(_clips(args)):
        is_live, applied = number // 20 % 2 == 1, set[str]()
        with contextlib.ExitStack() as watching:
            for name, rule in RULES.items():
                watching.enter_context(rule.watched(functools.partial(applied.add, name)))
            usual = _faults(expected, recognizer.transcribe(samples, sample_rate=RATE, live=is_live).written)
        for name in applied:
            with RULES[name].replaced(RULES[name].without):
                saved = (
                    _faults(expected, recognizer.transcribe(samples, sample_rate=RATE, live=is_live).written) - usual
                )
            counts[name, "clips better"] += saved > 0
            counts[name, "clips worse"] += saved < 0
            counts[name, "faults saved"] += saved
    columns = ["clips better", "clips worse", "faults saved"]
    print(table([["with the rule", *columns], *([name, *(counts[name, each] for each in columns)] for name in RULES)]))


if __name__ == "__main__":
    main()
