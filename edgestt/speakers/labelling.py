"""Give segments their speakers: all at once for a file, or one by one for live speech."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edgestt.families.classifiers import Classifier
from edgestt.results import Segment, with_speaker
from edgestt.speakers.clustering import cluster_words
from edgestt.speakers.embedding import WordEmbeddings
from edgestt.speakers.wanted import MOST_SPEAKERS, Speakers

_REMEMBERED_WORDS = 100  # Live, of each speaker.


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
        self._embeddings: list[WordEmbeddings] = []

    def push(self, segment: Segment, embeddings: WordEmbeddings) -> list[Segment]:
        self.waiting.append(segment)
        self._embeddings.append(embeddings)
        return []

    def finish(self) -> list[Segment]:
        if not self.waiting:
            return []
        words, self._embeddings = WordEmbeddings.joined(self._embeddings), []
        clusters = cluster_words(words, self._same_speaker, self._speakers.count).tolist()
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
        self._remembered: list[WordEmbeddings] = []  # For each speaker.

    def push(self, segment: Segment, embeddings: WordEmbeddings) -> list[Segment]:
        together = WordEmbeddings.joined([*self._remembered, embeddings])
        clusters = cluster_words(together, self._same_speaker, count=None, most=self._most)
        earlier, new = np.split(clusters, [len(clusters) - len(embeddings)])
        earlier_speakers = np.repeat(np.arange(len(self._remembered)), [len(each) for each in self._remembered])
        speakers = np.empty(len(new), int)
        for cluster in dict.fromkeys(new.tolist()):
            words = embeddings[new == cluster]
            speaker = self._speaker_of(words, votes=earlier_speakers[earlier == cluster])
            self._remember(speaker, words)
            speakers[new == cluster] = speaker
        return list(_split(segment, list(map(self._speakers.name, speakers.tolist()))))

    def finish(self) -> list[Segment]:
        self._remembered = []
        return []

    def _speaker_of(self, words: WordEmbeddings, votes: np.ndarray) -> int:
        """That of most of the earlier words in their cluster; or a new one; or, with no room, the most alike."""
        if len(votes):
            return int(np.bincount(votes).argmax())
        if len(self._remembered) < self._most:
            return len(self._remembered)
        return int(np.argmin([np.linalg.norm(each.mean - words.mean) for each in self._remembered]))

    def _remember(self, speaker: int, words: WordEmbeddings) -> None:
        known = self._remembered[speaker : speaker + 1]
        self._remembered[speaker : speaker + 1] = [WordEmbeddings.joined([*known, words])[-_REMEMBERED_WORDS:]]
