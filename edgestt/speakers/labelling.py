"""Give segments their speakers: all at once for a file, or one by one for live speech."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edgestt.families.classifiers import Classifier
from edgestt.results import Segment, with_speaker
from edgestt.speakers.clustering import cluster_words
from edgestt.speakers.embedding import EmbeddingStore, WordEmbeddings
from edgestt.speakers.wanted import MOST_SPEAKERS, Speakers

_REMEMBERED_WORDS = 100  # Live, of each speaker.
_UNKNOWN = -1


def _split(segment: Segment, names: Sequence[str]) -> Iterator[Segment]:
    """A segment for each speaker's words in turn. A listed sentence stays whole, as most of its words' speaker's."""
    if segment.matched or len(set(names)) == 1:
        yield with_speaker(segment, collections.Counter(names).most_common(1)[0][0])
        return
    for name, pairs in itertools.groupby(zip(names, segment.words, strict=True), key=lambda pair: pair[0]):
        part = replace(segment.alternatives[0], words=tuple(word for _, word in pairs))
        yield with_speaker(replace(segment, alternatives=(part,)), name)


class FileLabeller:
    """It holds the segments until the recording has ended."""

    def __init__(self, speakers: Speakers, same_speaker: Classifier) -> None:
        self._same_speaker = same_speaker
        self.waiting: list[Segment] = []
        self._speakers = speakers
        self._embeddings = EmbeddingStore()

    def push(self, segment: Segment, embeddings: WordEmbeddings) -> list[Segment]:
        self.waiting.append(segment)
        self._embeddings.add(embeddings)
        return []

    def finish(self) -> list[Segment]:
        if not self.waiting:
            return []
        clusters = cluster_words(self._embeddings.words(), self._same_speaker, self._speakers.count).tolist()
        self._embeddings = EmbeddingStore()
        in_order = list(dict.fromkeys(clusters))
        names = (self._speakers.name(in_order.index(cluster)) for cluster in clusters)
        labelled: list[Segment] = []
        self.waiting.reverse()
        while self.waiting:  # One by one, so that a long recording's words are never held twice.
            segment = self.waiting.pop()
            labelled += _split(segment, list(itertools.islice(names, len(segment.words))))
        return labelled


class LiveLabeller:
    """Each segment is clustered together with every speaker's latest words, whose labels never change."""

    waiting: Sequence[Segment] = ()

    def __init__(self, speakers: Speakers, same_speaker: Classifier) -> None:
        self._same_speaker = same_speaker
        self._speakers = speakers
        self._most = speakers.count or MOST_SPEAKERS
        self._remembered: list[WordEmbeddings] = []  # In the order in which they were said.
        self._their_speakers = np.empty(0, int)

    def push(self, segment: Segment, embeddings: WordEmbeddings) -> list[Segment]:
        words = WordEmbeddings.joined([*self._remembered, embeddings])
        clusters = cluster_words(words, self._same_speaker, count=None, most=self._most)
        speakers = np.pad(self._their_speakers, (0, len(embeddings)), constant_values=_UNKNOWN)
        for cluster in dict.fromkeys(clusters[-len(embeddings) :].tolist()):
            in_cluster = clusters == cluster
            speakers[in_cluster & (speakers == _UNKNOWN)] = self._speaker_of(in_cluster, words, speakers)
        kept = np.sort(
            np.concatenate([np.flatnonzero(speakers == each)[-_REMEMBERED_WORDS:] for each in set(speakers)])
        )
        self._remembered, self._their_speakers = [words[kept]], speakers[kept]
        return list(_split(segment, list(map(self._speakers.name, speakers[-len(embeddings) :].tolist()))))

    def finish(self) -> list[Segment]:
        self._remembered, self._their_speakers = [], np.empty(0, int)
        return []

    def _speaker_of(self, in_cluster: np.ndarray, words: WordEmbeddings, speakers: np.ndarray) -> int:
        """That of most of the cluster's earlier words; or a new one; or, with no room, the most alike."""
        if len(votes := speakers[in_cluster & (speakers != _UNKNOWN)]):
            return int(np.bincount(votes).argmax())
        if (count := int(speakers.max()) + 1) < self._most:
            return count
        voices = (words[speakers == each].mean for each in range(count))
        return int(np.argmin([np.linalg.norm(voice - words[in_cluster].mean) for voice in voices]))
