"""The model card's error rates, through the product at its defaults."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer
from edgestt.audio.folders import audio_files
from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.metrics import ErrorRates

_DIGITS = [str(digit) for digit in range(10)]
_NOISE_DECIBELS = 10
_NOISE_SECONDS = 600


def _text(recognizer: Recognizer, samples: np.ndarray, live: bool = False) -> str:
    stream = recognizer.stream(live=live)
    stream.feed(samples)
    return stream.finish().text


def _score(title: str, manifest: Path, transcribe: Callable[[Path], str]) -> None:
    rates, entries, answered = ErrorRates(), read_manifest(manifest), 0
    for entry in entries:
        rates.add(entry.sentence, text := transcribe(entry.path))
        answered += bool(text)
    print(f"{title}: WER {rates.wer:.2%}; {answered} of {len(entries)} clips gave words", flush=True)


def _noise(recognizer: Recognizer, folder: Path, clean: Path) -> None:
    chance, files = np.random.default_rng(0), audio_files(folder)
    recordings = [pcm(path) / 32768 for path in files]
    noise = np.concatenate([recordings[index] for _ in range(2) for index in chance.permutation(len(files))])

    def in_noise(path: Path) -> str:
        speech = pcm(path) / 32768
        added = np.resize(noise[chance.integers(len(noise) - len(speech)) :], len(speech))
        return _text(recognizer, speech + added * speech.std() / (added.std() + 1e-9) * 10 ** (-_NOISE_DECIBELS / 20))

    _score(f"test-clean, noise at {_NOISE_DECIBELS} dB", clean, in_noise)
    for live in (False, True):
        words = _text(recognizer, np.resize(noise, _NOISE_SECONDS * RATE), live).split()
        print(f"{_NOISE_SECONDS} s of noise alone{', live' * live}: {len(words)} words {words}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="a folder with test-clean/, common-voice/ and digits/")
    parser.add_argument("--digits-scorer", type=Path, required=True)
    parser.add_argument("--noise", type=Path, required=True, help="a folder of recordings that training never used")
    args = parser.parse_args()

    clean, voices, digits = (args.speech / name / "manifest.tsv" for name in ("test-clean", "common-voice", "digits"))
    usual, listed = Recognizer(), Recognizer(phrases=_DIGITS)
    for title, manifest, recognizer, live in (
        ("test-clean", clean, usual, False),
        ("test-clean, live", clean, usual, True),
        ("common-voice", voices, usual, False),
        ("digits, their scorer", digits, Recognizer(scorer=args.digits_scorer), False),
        ("digits, as phrases", digits, listed, False),
        ("test-clean, against the digit phrases", clean, listed, False),
    ):
        _score(title, manifest, lambda path, by=recognizer, live=live: by.transcribe(path, live=live).text)  # type: ignore[misc]
    _noise(usual, args.noise, clean)


if __name__ == "__main__":
    main()
