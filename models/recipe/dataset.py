"""The prepared clips as batches. Those for training are augmented anew each time that they are drawn."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
import soundfile
from torch.utils.data import IterableDataset, get_worker_info

from edgestt.features.logmel import BLOCK_SAMPLES, SAMPLE_RATE
from edgestt.features.windows import SHORTEST_WINDOW, TAIL, WindowShape
from models.recipe.augment import Augmenter, load
from models.recipe.corpora import Clip, audio_files, read_manifest
from models.recipe.design import FILE_WINDOWS, LIVE_WINDOWS, TRAINING_WINDOWS, WHOLE_CLIP
from models.recipe.examples import Batch, Example, lay_out

_NOISE_SHARE = 0.03  # Of the clips, those that are replaced by a stretch without speech.
_JOINED_SHARE = 0.2  # Of the single words, those that others follow.
_LENGTH_JITTER = 0.15
_TUNING_CLIPS = 200
_CLEAN_BATCH_SECONDS = 120


@dataclass(frozen=True)
class Recording:
    samples: np.ndarray
    sentence: str


def _recording(clip: Clip) -> Recording | None:
    """In half precision, so that an hour takes 115 MB."""
    try:
        return Recording(load(clip.path).astype(np.float16), clip.sentence)
    except soundfile.LibsndfileError as error:
        print(f"skipped {clip.path}: {error}")
        return None


def _recordings(clips: Iterable[Clip]) -> list[Recording]:
    with ThreadPool() as pool:
        return [each for each in pool.map(_recording, clips) if each]


def _by_length(recordings: list[Recording], lengths: np.ndarray, batch_seconds: float) -> list[list[Recording]]:
    groups: list[list[Recording]] = [[]]
    for at in np.argsort(lengths):
        if groups[-1] and lengths[at] * (len(groups[-1]) + 1) > batch_seconds * SAMPLE_RATE:
            groups.append([])
        groups[-1].append(recordings[at])
    return groups


def clean_batches(clips: Iterable[Clip], shape: WindowShape) -> list[Batch]:
    recordings = _recordings(clips)
    groups = _by_length(recordings, np.array([len(each.samples) for each in recordings]), _CLEAN_BATCH_SECONDS)
    return [
        Batch.of([lay_out(shape, each.samples.astype(np.float32), each.sentence) for each in group]) for group in groups
    ]


def tuning_sets(work: Path) -> dict[str, list[Batch]]:
    sets = {}
    for manifest in sorted(work.glob("tuning/*.tsv")):
        clips = list(itertools.islice(read_manifest(manifest), _TUNING_CLIPS))
        sets[f"{manifest.stem}-file"] = clean_batches(clips, FILE_WINDOWS)
        sets[f"{manifest.stem}-live"] = clean_batches(clips, LIVE_WINDOWS)
    return sets


class TrainingBatches(IterableDataset[Batch]):
    """Endless. Each of a data loader's workers goes through all the clips in an order of its own."""

    def __init__(self, work: Path, noise: Path, batch_seconds: float, seed: int) -> None:
        manifests = sorted(work.glob("training/*.tsv"))
        if not manifests:
            raise SystemExit(f"{work} has no training manifests: run models.recipe.prepare first")
        self._recordings = _recordings(clip for manifest in manifests for clip in read_manifest(manifest))
        self._single_words = [each for each in self._recordings if " " not in each.sentence]
        self._noises = [load(path) for path in audio_files(noise)]
        self._batch_seconds = batch_seconds
        self._seed = seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        self._chance = np.random.default_rng([self._seed, worker.id if worker else 0])
        talkers = [each.samples for each in self._recordings if " " in each.sentence]
        self._augment = Augmenter(self._noises, talkers, self._chance)
        lengths = np.array([max(len(each.samples), SHORTEST_WINDOW * BLOCK_SAMPLES) for each in self._recordings])
        shapes, shares = list(TRAINING_WINDOWS), list(TRAINING_WINDOWS.values())
        while True:
            jittered = lengths * self._chance.uniform(1, 1 + _LENGTH_JITTER, len(lengths))
            groups = _by_length(self._recordings, jittered, self._batch_seconds)
            for at in self._chance.permutation(len(groups)):
                shape = shapes[self._chance.choice(len(shapes), p=shares)]
                yield Batch.of([self._example(each, shape) for each in groups[at]])

    def _example(self, recording: Recording, shape: WindowShape) -> Example:
        samples, sentence = recording.samples.astype(np.float32), recording.sentence
        if self._chance.random() < _NOISE_SHARE:
            samples, sentence = self._augment.record(self._augment.noise(len(samples))), ""
        elif " " not in sentence and self._chance.random() < _JOINED_SHARE:
            run = self._run_of_words(recording)
            samples = self._augment(self._augment.join([each.samples.astype(np.float32) for each in run]))
            sentence = " ".join(each.sentence for each in run)
        else:
            samples = self._augment(samples)
        if shape is WHOLE_CLIP:  # The two-pass pipeline pads a short file at its end.
            samples = np.pad(samples, (0, max(0, (SHORTEST_WINDOW - TAIL) * BLOCK_SAMPLES - len(samples))), "edge")
        return lay_out(shape, samples, sentence)

    def _run_of_words(self, first: Recording) -> list[Recording]:
        """Two to four single words in quick succession. Half of the time a word is said again."""
        run = [first]
        for _ in range(self._chance.integers(1, 4)):
            other = self._single_words[self._chance.integers(len(self._single_words))]
            run.append(run[-1] if self._chance.random() < 0.5 else other)
        return run
