"""Cluster words by their speaker embeddings.

K-means on short runs of words gives too many clusters. A Viterbi search then moves the changes to likely places, such
as pauses, and the clusters that sound alike are merged. The limits were fitted with benchmarks/speakers.py, on readers
who are in no scoring set.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from edgestt.speakers.embedding import WordEmbeddings
from edgestt.speakers.wanted import MOST_SPEAKERS

SAME_SPEAKER = 0.6  # The cosine between two clusters' centres, corrected for their spread.
_RUN_SECONDS = 1.6
_RUN_PAUSE_SECONDS = 0.5
_SPARE_CLUSTERS = 4
_SECONDS_PER_CLUSTER = 3.0
_LEAST_SPEAKER_SECONDS = 2.0
# A cluster with less speech may be a mere turn of voice, so its likeness to others is raised, by up to the doubt.
_SURE_SECONDS = 10.0
FILE_DOUBT = 0.5
LIVE_DOUBT = 0.15  # There, every new speaker begins with little speech.
_USUAL_COHESION = 0.5  # The cosine between two runs of one voice, where a cluster has too few to tell.
_ITERATIONS = 8
_ROWS_AT_ONCE = 2048
_SEPARATE_PARTS = 1e6

# The cost of a change of speaker, in seconds of speech that plainly belongs to the other.
_CHANGE_COST = 0.6
_SENTENCE_SHARE = 0.35
_PAUSE_SECONDS = 0.3  # Each pause so long halves it.
_LEAST_CHANGE_COST = 0.08


@dataclass(frozen=True)
class _Cluster:
    """The sum of some runs' unit vectors."""

    total: np.ndarray
    runs: int
    seconds: float

    def __add__(self, other: "_Cluster") -> "_Cluster":
        return _Cluster(self.total + other.total, self.runs + other.runs, self.seconds + other.seconds)

    @property
    def cohesion(self) -> float:
        """The mean cosine between two of its runs."""
        pairs = self.runs * (self.runs - 1)
        return max(0.1, (float(self.total @ self.total) - self.runs + 2 * _USUAL_COHESION) / (pairs + 2))

    def likeness(self, other: "_Cluster", doubt: float) -> float:
        between = float(self.total @ other.total) / (self.runs * other.runs)
        smallness = max(0, 1 - min(self.seconds, other.seconds) / _SURE_SECONDS)
        return float(between / np.sqrt(self.cohesion * other.cohesion) + doubt * smallness)

    def merging_loss(self, other: "_Cluster") -> float:
        """How much worse one centre would fit the runs of both."""
        return float(np.linalg.norm(self.total) + np.linalg.norm(other.total) - np.linalg.norm((self + other).total))


def cluster_words(
    words: WordEmbeddings, count: int | None, most: int = MOST_SPEAKERS, doubt: float = FILE_DOUBT
) -> np.ndarray:
    """Each word's cluster. With no `count`, there are as many as sound different, up to the `most`."""
    labels = np.zeros(len(words), int)
    runs, _, _ = _runs(words, labels)
    room = max(count or 1, int(words.seconds.sum() / _SECONDS_PER_CLUSTER))
    first_count = min((count or most) + _SPARE_CLUSTERS, room, len(runs))
    if first_count < 2 or (count or most) == 1:
        return labels
    labels = _resegmented(words, _k_means(runs, first_count))
    if count:
        doubt = 0.0  # Somebody who says little is likelier than one voice in two large clusters.
    for _ in range(2):
        clusters = _merged(_clusters(words, labels), count, most, doubt)
        if len(clusters) == 1:
            return np.zeros(len(words), int)
        labels = _resegmented(words, _unit(np.array([each.total for each in clusters])))
    return labels


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _runs(words: WordEmbeddings, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Neighbouring words of one cluster, enough to tell a voice by: each run's unit vector, length and cluster."""
    firsts, held = [0], 0.0
    columns = (words.seconds.tolist(), words.pauses.tolist(), np.diff(labels, prepend=labels[0]).tolist())
    for row, (seconds, pause, changes) in enumerate(zip(*columns, strict=True)):
        if changes or held >= _RUN_SECONDS or (pause >= _RUN_PAUSE_SECONDS and held >= _RUN_SECONDS / 2):
            firsts.append(row)
            held = 0.0
        held += seconds
    vectors = np.empty((len(firsts), words.vectors.shape[1]), np.float32)
    for vector, (first, stop) in zip(vectors, itertools.pairwise([*firsts, len(words)]), strict=True):
        vector[:] = _unit(words.vectors[first:stop].sum(axis=0, dtype=np.float32))
    return vectors, np.add.reduceat(words.seconds, firsts), labels[firsts]


def _k_means(runs: np.ndarray, count: int) -> np.ndarray:
    """Centres on the unit sphere. Each starts at the run that is least like the earlier ones."""
    centres = runs[[int((runs @ runs.sum(axis=0)).argmax())]]
    while len(centres) < count:
        centres = np.concatenate([centres, runs[[int((runs @ centres.T).max(axis=1).argmin())]]])
    for _ in range(_ITERATIONS):
        members = (runs @ centres.T).argmax(axis=1) == np.arange(count)[:, None]
        centres = _unit(members.astype(np.float32) @ runs)
    return centres


def _clusters(words: WordEmbeddings, labels: np.ndarray) -> list[_Cluster]:
    runs, seconds, owners = _runs(words, labels)
    masks = (owners == label for label in np.unique(owners))
    return [_Cluster(mask.astype(np.float32) @ runs, int(mask.sum()), float(seconds[mask].sum())) for mask in masks]


def _merged(clusters: list[_Cluster], count: int | None, most: int, doubt: float) -> list[_Cluster]:
    while len(clusters) > (count or 1):
        pairs = list(itertools.combinations(range(len(clusters)), 2))
        first, second = max(pairs, key=lambda pair: clusters[pair[0]].likeness(clusters[pair[1]], doubt))
        if clusters[first].likeness(clusters[second], doubt) < SAME_SPEAKER:
            smallest = min(range(len(clusters)), key=lambda at: clusters[at].seconds)
            if clusters[smallest].seconds < _LEAST_SPEAKER_SECONDS:
                pairs = [pair for pair in pairs if smallest in pair]
            elif len(clusters) <= (count or most):
                break
            first, second = min(pairs, key=lambda pair: clusters[pair[0]].merging_loss(clusters[pair[1]]))
        others = [each for at, each in enumerate(clusters) if at not in (first, second)]
        clusters = [*others, clusters[first] + clusters[second]]
    return clusters


def _change_costs(words: WordEmbeddings) -> np.ndarray:
    costs = _CHANGE_COST * np.where(words.starts_sentence, _SENTENCE_SHARE, 1) * 0.5 ** (words.pauses / _PAUSE_SECONDS)
    return np.where(words.pauses < 0, _SEPARATE_PARTS, _LEAST_CHANGE_COST + costs)


def _resegmented(words: WordEmbeddings, centres: np.ndarray) -> np.ndarray:
    """The Viterbi search: each word's centre on the path that fits best, less the cost of its changes."""
    blocks = (words.vectors[at : at + _ROWS_AT_ONCE] for at in range(0, len(words), _ROWS_AT_ONCE))
    fits = np.concatenate([block.astype(np.float32) @ centres.T for block in blocks])
    fits /= np.maximum(fits.max(axis=1), 0).sum() / words.seconds.sum() + 1e-9  # So that a second is worth about 1.
    scores = np.zeros(len(centres))
    changed = np.empty(fits.shape, bool)
    leaders = np.empty(len(words), int)
    for row, cost in enumerate(_change_costs(words).tolist()):
        leaders[row] = leader = scores.argmax()
        after_change = scores[leader] - cost
        changed[row] = scores < after_change
        scores = np.maximum(scores, after_change) + fits[row]
    labels, label = np.empty(len(words), int), scores.argmax()
    for row in reversed(range(len(words))):
        labels[row] = label
        label = leaders[row] if changed[row, label] else label
    return labels
