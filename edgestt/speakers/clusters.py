"""Clusters of speech, and whether two of them are one speaker.

Only differences between embeddings count, so what all voices in a recording share, such as the room, drops out.
"""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgestt.speakers.embedding import WordEmbeddings

CLASSIFIER = "same speaker"
_RUN_SECONDS = 1.6
_RUN_PAUSE_SECONDS = 0.5
_TURN_PAUSE_SECONDS = 0.25
_SURE_SECONDS = 30.0
_TINY = 1e-6


@dataclass(frozen=True)
class Clusters:
    """Runs of neighbouring words, each enough to tell a voice by, with its mean embedding and its cluster's number."""

    runs: np.ndarray
    seconds: np.ndarray
    pauses: np.ndarray  # Before each run.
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
        return cls(runs, lengths, words.pauses[firsts], np.unique(labels[firsts], return_inverse=True)[1])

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

    def relabelled(self, labels: np.ndarray) -> "Clusters":
        return replace(self, labels=np.unique(labels, return_inverse=True)[1])

    def with_nearest_merged(self) -> "Clusters":
        first, second = self._nearest_pair
        return self.relabelled(np.where(self.labels == second, first, self.labels))

    @cached_property
    def _nearest_pair(self) -> tuple[int, int]:
        """By Ward's criterion, which takes small clusters first. Beyond some seconds, size counts no further."""
        distances = ((self.centres[:, None] - self.centres) ** 2).sum(axis=2)
        costs = distances / (1 / self.sizes[:, None] + 1 / self.sizes + 1 / _SURE_SECONDS)
        np.fill_diagonal(costs, np.inf)
        first, second = divmod(int(costs.argmin()), len(self))
        return first, second

    def _variance_between_neighbours(self) -> float:
        """As `variance`, but from each run to the next. So a voice's slow drift does not count."""
        squares = np.einsum("ij,ij->i", self.runs, self.runs)
        distances = squares[1:] + squares[:-1] - 2 * np.einsum("ij,ij->i", self.runs[1:], self.runs[:-1])
        variances = (distances / (1 / self.seconds[1:] + 1 / self.seconds[:-1]))[np.diff(self.labels) == 0]
        return max(_TINY, (float(variances.sum()) + self.variance) / (len(variances) + 1))

    def features(self) -> dict[str, float]:
        """From these a classifier tells whether the nearest two clusters are one speaker.

        Two people take many turns, at pauses. One voice drifts, or seems to change in the middle of a phrase.
        """
        first, second = pair = list(self._nearest_pair)
        line = self.centres[first] - self.centres[second]
        smaller, larger = sorted(self.sizes[pair].tolist())
        is_in_pair = (self.labels == first) | (self.labels == second)
        is_change = is_in_pair[1:] & is_in_pair[:-1] & (np.diff(self.labels) != 0)
        at_pauses = self.pauses[1:][is_change] > _TURN_PAUSE_SECONDS
        shortness, changes = 1 / math.sqrt(1 + smaller), math.log1p(at_pauses.sum())
        return {
            "distance": math.log(float(line @ line) + _TINY),
            "variance between neighbours": math.log(self._variance_between_neighbours()),
            "speech": math.log(1 + self.sizes.sum()),  # The more there is, the more of it is odd by chance.
            "shortness": shortness,
            "the longer's shortness": 1 / math.sqrt(1 + larger),
            "changes at pauses": changes,
            "those changes times shortness": changes * shortness,
            "other changes": math.log1p((~at_pauses).sum()),
            "turns": math.log(np.count_nonzero(np.diff(self.labels[is_in_pair]))),  # Also with others between.
        }
