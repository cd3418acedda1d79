"""Clusters of speech, and whether two of them are one speaker.

Only differences between embeddings count, so what all voices in a recording share, such as the room, drops out.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgestt.speakers.embedding import WordEmbeddings

CLASSIFIER = "same speaker"
_RUN_SECONDS = 1.6
_RUN_PAUSE_SECONDS = 0.5
_SURE_SECONDS = 30.0
_TINY = 1e-6


@dataclass(frozen=True)
class Clusters:
    """Runs of neighbouring words, each enough to tell a voice by, with its mean embedding and its cluster's number."""

    runs: np.ndarray
    seconds: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, words: WordEmbeddings, labels: np.ndarray) -> "Clusters":
        firsts, held = [0], 0.0
        columns = (words.seconds.tolist(), words.pauses.tolist(), np.diff(labels, prepend=labels[0]).tolist())
        for row, (seconds, pause, changes) in enumerate(zip(*columns, strict=True)):
            if changes or held >= _RUN_SECONDS or (pause >= _RUN_PAUSE_SECONDS and held >= _RUN_SECONDS / 2):
                firsts.append(row)
                held = 0.0
            held += seconds
        lengths = np.add.reduceat(words.seconds, firsts) + np.float32(_TINY)
        runs = np.empty((len(firsts), words.vectors.shape[1]), np.float32)
        for run, length, rows in zip(runs, lengths, itertools.pairwise([*firsts, len(words)]), strict=True):
            run[:] = words.vectors[slice(*rows)].sum(axis=0, dtype=np.float32) / length
        return cls(runs, lengths, np.unique(labels[firsts], return_inverse=True)[1])

    def __len__(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def sizes(self) -> np.ndarray:
        """In seconds."""
        return np.bincount(self.labels, self.seconds)

    @cached_property
    def centres(self) -> np.ndarray:
        weights = (self.labels == np.arange(len(self))[:, None]) * self.seconds
        return np.asarray(weights @ self.runs / self.sizes[:, None], np.float32)

    @cached_property
    def variance(self) -> float:
        """Of a second of speech about its cluster's centre, over all dimensions."""
        squares = np.einsum("ij,ij->i", self.runs, self.runs) @ self.seconds
        within = squares - np.einsum("ij,ij->i", self.centres, self.centres) @ self.sizes
        return max(_TINY, float(within) / max(1, len(self.runs) - len(self)))

    def merged(self, first: int, second: int) -> "Clusters":
        labels = np.where(self.labels == second, first, self.labels)
        return Clusters(self.runs, self.seconds, np.unique(labels, return_inverse=True)[1])

    def nearest_pair(self) -> tuple[int, int]:
        """By Ward's criterion, which takes small clusters first. Beyond some seconds, size counts no further."""
        distances = ((self.centres[:, None] - self.centres) ** 2).sum(axis=2)
        costs = distances / (1 / self.sizes[:, None] + 1 / self.sizes + 1 / _SURE_SECONDS)
        np.fill_diagonal(costs, np.inf)
        first, second = divmod(int(costs.argmin()), len(self))
        return first, second

    def features(self, first: int, second: int) -> dict[str, float]:
        """From these a classifier tells whether two clusters are one speaker."""
        line = self.centres[first] - self.centres[second]
        distance = float(line @ line) + _TINY
        rows = np.flatnonzero((self.labels == first) | (self.labels == second))
        offsets = (self.runs @ line)[rows] - (self.centres @ line)[self.labels[rows]]
        along = (float(self.seconds[rows] @ offsets**2) / distance + self.variance / 16) / (len(rows) - 1)
        smaller, larger = sorted(self.sizes[[first, second]].tolist())
        return {
            "distance": math.log(distance),
            "variance": math.log(self.variance),
            "variance between them": math.log(along),
            "speech": math.log(1 + self.sizes.sum()),  # The more there is, the more of it is odd by chance.
            "shortness": 1 / math.sqrt(1 + smaller),
            "the longer's shortness": 1 / math.sqrt(1 + larger),
        }
