"""The model card's error rates, through the product."""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from whisper_normalizer.english import EnglishTextNormalizer

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer
from edgestt.audio.folders import audio_files
from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.metrics import edit_distance
from edgestt.text.spoken import Speller

_NOISE_DECIBELS = 10
_NOISE_SECONDS = 600
_QUIET_DBFS = -50
_PAUSE_SECONDS = 3


class WordErrors:
    """English goes through Whisper's normaliser, as its own results do. Other languages are scored as spoken."""

    def __init__(self, language: str = "en") -> None:
        self._normalise: Callable[[str], str] = (
            EnglishTextNormalizer() if language == "en" else Speller(language).usual_reading
        )
        self._errors = self._words = 0

    def add(self, expected: str, found: str) -> None:
        words = self._normalise(expected).split()
        self._errors += edit_distance(words, self._normalise(found).split())
        self._words += len(words)

    @property
    def rate(self) -> float:
        return self._errors / self._words


def _in_noise(noise: np.ndarray, chance: np.random.Generator, speech: np.ndarray, level: float) -> np.ndarray:
    added = np.resize(noise[chance.integers(len(noise) - len(speech)) :], len(speech))
    return np.asarray(speech + added * level / (added.std() + 1e-9) * 10 ** (-_NOISE_DECIBELS / 20))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="*")
    parser.add_argument("--model")
    parser.add_argument("--language", help="of the speech, if it is not English")
    parser.add_argument("--passes", type=int)
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--no-gate", action="store_true")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one clip in N")
    parser.add_argument("--after-pause", action="store_true", help="let the gate close before each clip")
    parser.add_argument("--quiet", action="store_true", help=f"bring the speech to {_QUIET_DBFS} dBFS, in 16 bits")
    parser.add_argument("--noise", type=Path, help="add these recordings; with no manifest, hear them alone")
    args = parser.parse_args()

    recognizer = Recognizer(args.model, language=args.language, passes=args.passes, gate=not args.no_gate)
    chance = np.random.default_rng(0)
    transcribe = functools.partial(recognizer.transcribe, sample_rate=RATE, live=args.live)
    if args.noise:
        recordings = [pcm(path) / 32768 for path in audio_files(args.noise)]
        noise = np.concatenate([recordings[at] for _ in range(2) for at in chance.permutation(len(recordings))])
    if args.noise and not args.manifests:
        print(f"{_NOISE_SECONDS} s of noise alone: {transcribe(np.resize(noise, _NOISE_SECONDS * RATE)).text.split()}")
    for manifest in args.manifests:
        errors = WordErrors(args.language or "en")
        for entry in read_manifest(manifest)[:: args.every]:
            speech = pcm(entry.path) / 32768
            if args.quiet:
                speech = np.round(speech / speech.std() * 10 ** (_QUIET_DBFS / 20) * 32768) / 32768
            audio = np.pad(speech, (_PAUSE_SECONDS * RATE, 0)) if args.after_pause else speech
            if args.noise:
                audio = _in_noise(noise, chance, audio, level=float(speech.std()))
            errors.add(entry.sentence, transcribe(audio).written)
        print(f"{manifest.parent.name}: {errors.rate:.2%}", flush=True)


if __name__ == "__main__":
    main()
