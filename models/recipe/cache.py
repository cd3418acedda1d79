"""Step 2: encode every prepared clip. Run one copy per core; they share the work, and resume."""

import argparse
import fcntl
import zlib
from pathlib import Path

import numpy as np
import soundfile

from edgestt.features.logmel import SAMPLE_RATE
from edgestt.pipeline.encoder import Encoder
from models.recipe.augment import Augmenter, load
from models.recipe.corpora import Clip, audio_files, read_manifest
from models.recipe.design import FILE_WINDOWS, LIVE_WINDOWS, TRAINING_WINDOWS
from models.recipe.features import Example, encode, start_encoder, write_shard

_SHARD_CLIPS = 100
_NOISE_CLIPS = 3  # Stretches without speech, in each training shard.
_JOINED_SHARE = 0.2  # Of the single words, those that others follow.
_TUNING_CLIPS = 200


def _run_of_words(first: Clip, clips: list[Clip], chance: np.random.Generator) -> list[Clip]:
    """Two to four single words in quick succession. Half of the time a word is said again."""
    words = [clip for clip in clips if " " not in clip.sentence]
    run = [first]
    for _ in range(chance.integers(1, 4)):
        run.append(run[-1] if chance.random() < 0.5 else words[chance.integers(len(words))])
    return run


def _training_examples(encoder: Encoder, clips: list[Clip], noises: list[Path], seed: int) -> list[Example]:
    chance = np.random.default_rng(seed)
    augment = Augmenter(noises, chance)
    sounds = []
    for clip in clips:
        try:
            if " " not in clip.sentence and chance.random() < _JOINED_SHARE:
                run = _run_of_words(clip, clips, chance)
                samples = augment.join([load(each.path) for each in run])
                sounds.append((augment(samples), " ".join(each.sentence for each in run)))
            else:
                sounds.append((augment(load(clip.path)), clip.sentence))
        except soundfile.LibsndfileError as error:
            print(f"skipped {clip.path}: {error}")
    for _ in range(_NOISE_CLIPS):
        sounds.append((augment.record(augment.noise(int(chance.uniform(0.5, 12) * SAMPLE_RATE))), ""))
    shapes, shares = list(TRAINING_WINDOWS), list(TRAINING_WINDOWS.values())
    return [
        encode(encoder, shapes[chance.choice(len(shapes), p=shares)], samples, sentence) for samples, sentence in sounds
    ]


def _shards(work: Path, passes: int) -> list[tuple[Path, list[Clip]]]:
    """Ordered so that all corpora advance together, and training can start on a part."""
    shards = []
    for manifest in sorted(work.glob("training/*.tsv")):
        clips = list(read_manifest(manifest))
        for turn in range(passes):
            for at in range(0, len(clips), _SHARD_CLIPS):
                index = work / "features" / "training" / f"{manifest.stem}-{turn}-{at:06}.json"
                shards.append((turn + at / len(clips), index, clips[at : at + _SHARD_CLIPS]))
    for manifest in sorted(work.glob("tuning/*.tsv")):
        clips = list(read_manifest(manifest))[:_TUNING_CLIPS]
        for shape in ("file", "live"):
            shards.append((0.1, work / "features" / "tuning" / f"{manifest.stem}-{shape}.json", clips))
    return [(index, clips) for _, index, clips in sorted(shards, key=lambda shard: shard[:2])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--encoder", default="en-small", help="the model whose encoder to use")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of noise recordings")
    parser.add_argument("--passes", type=int, default=1, help="encode each clip this often, augmented anew")
    parser.add_argument("--seed", type=int, default=0, help="change it for augmentations that a model has not met")
    args = parser.parse_args()

    encoder = start_encoder(args.encoder)
    noises = audio_files(args.noise)
    for index, clips in _shards(args.work, args.passes):
        index.parent.mkdir(parents=True, exist_ok=True)
        with index.with_suffix(".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            if index.exists():
                continue
            if index.parent.name == "training":
                examples = _training_examples(encoder, clips, noises, zlib.crc32(index.name.encode(), args.seed))
            else:
                shape = LIVE_WINDOWS if index.stem.endswith("live") else FILE_WINDOWS
                examples = [encode(encoder, shape, load(clip.path), clip.sentence) for clip in clips]
            write_shard(index, examples)
            print(index.name, flush=True)


if __name__ == "__main__":
    main()
