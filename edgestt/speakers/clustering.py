"""Cluster words by their speaker embeddings.

K-means on short runs of words gives too many clusters. The nearest are merged until a fitted classifier says to stop.
Meanwhile a Viterbi search moves the changes to likely places, such as pauses.
"""

from collections.abc import Iterator

import numpy as np

from edgestt.families.classifiers import Classifier
from edgestt.speakers.clusters import Clusters
from edgestt.speakers.embedding import WordEmbeddings
from edgestt.speakers.wanted import MOST_SPEAKERS

_SPARE_CLUSTERS = 4
_SECONDS_PER_CLUSTER = 3.0
_ITERATIONS = 8
_MOST_RESEGMENTED = 6  # With more clusters, a search after each merge takes long and gains nothing.
_ROWS_AT_ONCE = 2048
_SEPARATE_PARTS = 1e6

# The cost of a change of speaker, where a second of speech at the variance's distance from its centre costs 1.
_CHANGE_COST = 0.6
_SENTENCE_SHARE = 0.35
_PAUSE_SECONDS = 0.3  # Each pause so long halves it.
_LEAST_CHANGE_COST = 0.08


def cluster_words(
    words: WordEmbeddings, same_speaker: Classifier, count: int | None, most: int = MOST_SPEAKERS
) -> np.ndarray:
    """Each word's cluster. With no `count`, there are as many as sound different, up to the `most`."""
    for clusters in ever_fewer_clusters(words, count or most, least=count or 1):
        if len(clusters) <= (count or 1):
            break
        if len(clusters) <= (count or most) and same_speaker.probability(clusters.features()) < 0.5:
            break
    return _resegmented(words, clusters)


def ever_fewer_clusters(words: WordEmbeddings, most: int, least: int = 1) -> Iterator[Clusters]:
    """From too many down to one. Each time, the nearest two are merged."""
    clusters = Clusters.of(words, _first_labels(words, most, least))
    yield clusters
    while len(clusters) > 1:
        clusters = clusters.with_nearest_merged()
        if 1 < len(clusters) <= _MOST_RESEGMENTED:
            clusters = Clusters.of(words, _resegmented(words, clusters))
        yield clusters


def _first_labels(words: WordEmbeddings, most: int, least: int) -> np.ndarray:
    whole = Clusters.of(words, np.zeros(len(words), int))
    count = min(most + _SPARE_CLUSTERS, max(least, int(words.seconds.sum() / _SECONDS_PER_CLUSTER)), len(whole.runs))
    return _resegmented(words, _k_means(whole, count) if min(count, most) > 1 else whole)


def _k_means(whole: Clusters, count: int) -> Clusters:
    """By their directions from the recording's mean. Each centre starts at the run least like the earlier ones."""
    runs = _unit(whole.runs - whole.centres)
    centres = runs[[int(whole.seconds.argmax())]]
    while len(centres) < count:
        centres = np.concatenate([centres, runs[[int((runs @ centres.T).max(axis=1).argmin())]]])
    for _ in range(_ITERATIONS):
        labels = (runs @ centres.T).argmax(axis=1)
        centres = _unit(((labels == np.arange(count)[:, None]) * whole.seconds) @ runs)
    return whole.relabelled(labels)


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-9
    return vectors


def _change_costs(words: WordEmbeddings) -> np.ndarray:
    costs = _CHANGE_COST * np.where(words.starts_sentence, _SENTENCE_SHARE, 1) * 0.5 ** (words.pauses / _PAUSE_SECONDS)
    return np.where(words.pauses < 0, _SEPARATE_PARTS, _LEAST_CHANGE_COST + costs)


def _resegmented(words: WordEmbeddings, clusters: Clusters) -> np.ndarray:
    """The Viterbi search: each word's cluster on the path that fits best, less the cost of its changes."""
    if len(clusters) == 1:
        return np.zeros(len(words), int)
    centres = clusters.centres
    blocks = (words.vectors[at : at + _ROWS_AT_ONCE] for at in range(0, len(words), _ROWS_AT_ONCE))
    fits = np.concatenate([block.astype(np.float32) @ (2 * centres.T) for block in blocks])
    fits -= np.outer(words.seconds, (centres**2).sum(axis=1))  # Less the squared distances, but for a constant.
    fits /= clusters.variance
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
