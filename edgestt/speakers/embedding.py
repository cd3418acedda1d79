"""A speaker embedding for each word."""

import math
import mmap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from edgestt.network.network import Network
from edgestt.placement.fallback import FallbackProgram
from edgestt.results import Word
from edgestt.speakers.network import FRAME_SAMPLES, FRAME_SECONDS, speaker_inputs
from edgestt.text.punctuation import ends_sentence

WINDOW_FRAMES = 40  # Each window's level is set alone, so a short one suits speakers who differ in loudness.
_BEFORE_SECONDS = 0.08  # A word's sound begins before its first label, and outlasts its last.
_AFTER_SECONDS = 0.12


@dataclass(frozen=True)
class WordEmbeddings:
    """A row for each word. Vectors add: the sum of any words', over their seconds, is their voice's embedding.

    They are in half precision, so three hours take 8 MB.
    """

    vectors: np.ndarray
    seconds: np.ndarray
    pauses: np.ndarray  # Before each word. It is negative where the word is written together with the one before.
    starts_sentence: np.ndarray

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def mean(self) -> np.ndarray:
        return np.asarray(self.vectors.sum(axis=0, dtype=np.float32) / max(FRAME_SECONDS, self.seconds.sum()))

    def __getitem__(self, rows: np.ndarray | slice) -> "WordEmbeddings":
        return WordEmbeddings(*(column[rows] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["WordEmbeddings"]) -> "WordEmbeddings":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class EmbeddingStore:
    """A recording's embeddings, in pages that grow in place. Joining a list of parts would hold them twice."""

    def __init__(self) -> None:
        self._pages = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE)
        self._row = np.dtype([])

    def add(self, words: WordEmbeddings) -> None:
        columns = vars(words)
        self._row = np.dtype([(name, each.dtype, each.shape[1:]) for name, each in columns.items()], align=True)
        rows = np.rec.fromarrays(list(columns.values()), self._row)
        self._pages.resize(self._pages.tell() + rows.nbytes)
        self._pages.write(rows.tobytes())

    def words(self) -> WordEmbeddings:
        """Nothing can be added after this."""
        rows = np.frombuffer(self._pages, self._row)
        return WordEmbeddings(*(rows[field.name] for field in fields(WordEmbeddings)))


@dataclass(frozen=True)
class Embedder:
    """The speaker network on its delegate."""

    network: Network
    program: FallbackProgram

    def __call__(
        self, words: Sequence[Word], before: Word | None, read_audio: Callable[[float, float], np.ndarray]
    ) -> WordEmbeddings:
        """`read_audio` gives the samples between two times."""
        origin = words[0].start - _BEFORE_SECONDS
        frame_count = math.ceil((words[-1].end + _AFTER_SECONDS - origin) / FRAME_SECONDS)
        frames = self._frames(read_audio(origin, origin + (frame_count + 1) * FRAME_SECONDS), frame_count)
        starts = np.array([word.start for word in words]) - _BEFORE_SECONDS
        ends = np.minimum(np.array([word.end for word in words]) + _AFTER_SECONDS, [*starts[1:], math.inf])
        firsts, stops = (np.round((times - origin) / FRAME_SECONDS).astype(int) for times in (starts, ends))
        sums = np.array([frames[first:stop].sum(axis=0) for first, stop in zip(firsts, stops, strict=True)])
        pairs = list(zip([before, *words], words, strict=False))
        return WordEmbeddings(
            vectors=(sums * FRAME_SECONDS).astype(np.float16),
            seconds=np.maximum(ends - starts, 0).astype(np.float32),
            pauses=np.array([_pause(*pair) for pair in pairs], np.float32),
            starts_sentence=np.array([not earlier or ends_sentence(earlier.written) for earlier, _ in pairs]),
        )

    def _frames(self, samples: np.ndarray, count: int) -> np.ndarray:
        blocks = samples[: count * FRAME_SAMPLES].reshape(count, FRAME_SAMPLES)
        windows = np.array_split(blocks, math.ceil(count / WINDOW_FRAMES))
        state = self.network.initial_state()
        return np.concatenate([self.program.run(speaker_inputs(each.ravel()), state)[0].values for each in windows])


def _pause(earlier: Word | None, word: Word) -> float:
    if not earlier:
        return math.inf
    return max(0.0, word.start - earlier.end) if word.written else -1.0
