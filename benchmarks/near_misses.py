"""How often a real sentence matches if it is listed, and if only a sentence one word away from it is."""

import argparse
import collections
import random
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE
from edgestt import Recognizer
from models.recipe.augment import Augmenter, load, mix
from models.recipe.corpora import audio_files, read_manifest
from models.recipe.near_misses import NearMisses

_MOST_WORDS = 14


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="+", help="the tuning manifests of models.recipe.prepare")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of recordings that the fit never used")
    parser.add_argument("--model")
    parser.add_argument("--passes", type=int)
    parser.add_argument("--count", type=int, default=300)
    args = parser.parse_args()

    chance, near_misses, counts = random.Random(0), NearMisses(), collections.Counter[str]()
    recognizer = Recognizer(args.model, passes=args.passes, language="en", threads=1)
    noises = [load(path) for path in audio_files(args.noise)]
    augmenter = Augmenter(noises, noises, np.random.default_rng(0))
    clips = [clip for path in args.manifests for clip in read_manifest(path) if clip.sentence.count(" ") < _MOST_WORDS]
    for number, clip in enumerate(chance.sample(clips, args.count)):
        samples = load(clip.path)
        if number % 2:
            samples = mix(samples, augmenter.noise(len(samples)), chance.uniform(5, 15))
        misses = near_misses.of(clip.sentence, chance)
        for kind, line in (("listed sentences", clip.sentence), ("near misses", misses[number // 2 % len(misses)])):
            counts[kind] += bool(recognizer.transcribe(samples, sample_rate=RATE, phrases=[line]).text)
    print(", ".join(f"{count / args.count:.1%} of {kind} match" for kind, count in counts.items()))


if __name__ == "__main__":
    main()
