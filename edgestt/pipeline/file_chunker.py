"""Run the first pass on a recording's long windows, each of which is a chunk for the second."""

import contextlib
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.chunk import Chunk
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.decoding.settings import DecodingSettings
from edgestt.features.frames import EncoderFrames
from edgestt.features.steps import StepSpec
from edgestt.features.windows import SHORTEST_WINDOW, TAIL, AudioBuffer, block_at, whole_steps
from edgestt.pipeline.chunking import EDGE_SECONDS, log_probs_of, unlabelled_ending
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.cuts import (
    WINDOW_SECONDS,
    endings,
    reaching_past,
    widest_pause,
    words_from,
)
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.first_pass import AcousticModel
from edgestt.results import Segment

_SLACK_SECONDS = 2.0  # A file's last window takes so much more, rather than leave a scrap.


@dataclass(frozen=True)
class _CutWindow:
    """A window that has been through the networks, and the pause at which it is cut."""

    audio: AudioBuffer
    frames: EncoderFrames
    probabilities: np.ndarray
    log_probs: CtcLogProbs
    cut_seconds: float


class FileChunker:
    """Both passes read the same encoder frames, so most audio is encoded once. Each window restarts the LSTM.

    A window's chunk is given while the other threads encode the next window. So they need not wait for the search
    and the decoder, much of whose work cannot be shared.
    """

    def __init__(
        self, encoder: Encoder, steps: StepSpec, acoustic: AcousticModel, settings: DecodingSettings, clock: Clock
    ) -> None:
        self.expects_decoder = True
        self.segmenter = Segmenter.start(settings)
        self._encoder = encoder
        self._steps = steps
        self._acoustic = acoustic
        self._settings = settings
        self._clock = clock
        self._audio = AudioBuffer()
        self._start_seconds = 0.0
        self._waiting: _CutWindow | None = None

    def push(self, samples: np.ndarray) -> Iterator[Chunk]:
        self._audio = self._audio.plus(samples)
        while self._audio.whole_blocks >= block_at(self._start_seconds + WINDOW_SECONDS + _SLACK_SECONDS):
            blocks = block_at(WINDOW_SECONDS - EDGE_SECONDS)
            frames = yield from self._encode_behind_last_chunk(blocks + block_at(EDGE_SECONDS))
            probabilities = self._probabilities(frames, blocks)
            log_probs = log_probs_of(probabilities, self._start_seconds, self._settings)
            cut = widest_pause(log_probs)
            self._waiting = _CutWindow(self._audio, frames, probabilities, log_probs, cut_seconds=cut)
            self._start_seconds, self._audio = cut, self._audio.since(block_at(cut))

    def finish(self, silent_seconds: float) -> Iterator[Chunk]:
        """The last window holds all that is left. Its last `silent_seconds`, if known, count towards the tail."""
        if not len(self._audio.samples):
            return
        look_ahead = self._steps.look_ahead
        tail = max(0, TAIL - block_at(silent_seconds)) if math.isfinite(silent_seconds) else TAIL
        blocks = whole_steps(self._audio.begun_blocks + tail - block_at(self._start_seconds))
        if blocks + look_ahead > SHORTEST_WINDOW:  # Padding is no longer free, so the tail serves as the look-ahead.
            blocks -= min(look_ahead, TAIL // 2)
        frames = yield from self._encode_behind_last_chunk(max(blocks + look_ahead, SHORTEST_WINDOW))
        probabilities = self._probabilities(frames, blocks)
        with self._clock.timing("decode"):
            ended = self.segmenter.push(probabilities) + self.segmenter.end()
        log_probs = log_probs_of(probabilities, self._start_seconds, self._settings)
        yield Chunk(
            audio=self._audio,
            encode=lambda: frames,
            log_probs=log_probs,
            words=words_from(self._start_seconds, ended),
            cut_seconds=math.inf,
            endings=endings(ended, current=[]) or unlabelled_ending(log_probs),
        )

    def partial(self) -> list[Segment]:
        with self._clock.timing("decode"):
            return self.segmenter.partial()

    def has_whole_phrase(self) -> bool:
        return False

    def samples_wanted(self) -> int:
        return 0

    def _encode_behind_last_chunk(self, blocks: int) -> Generator[Chunk, None, EncoderFrames]:
        """Yield the chunk of the window that waits, if one does, and return the next window's frames."""
        first = block_at(self._start_seconds)
        with contextlib.ExitStack() as background:
            with self._clock.timing("frontend"):
                samples = self._audio.cut(first, first + blocks)
                frames = background.enter_context(self._encoder.running(samples, self._start_seconds))
            if window := self._waiting:
                self._waiting = None
                yield self._chunk(window)
            with self._clock.timing("frontend"):
                return frames()

    def _probabilities(self, frames: EncoderFrames, blocks: int) -> np.ndarray:
        """The CTC probabilities for a window's first so many blocks."""
        with self._clock.timing("frontend"):
            steps = self._steps.steps(frames.values, 0, blocks)
        return self._acoustic.run(steps, self._acoustic.network.initial_state(), self._clock)[0]

    def _chunk(self, window: _CutWindow) -> Chunk:
        start, cut = window.frames.start_seconds, window.cut_seconds
        before_cut, after_cut = np.split(window.probabilities, [len(window.log_probs.between(start, cut).scores)])
        self._force_word_boundary(before_cut)
        with self._clock.timing("decode"):
            ended = self.segmenter.push(before_cut)
            current = self.segmenter.current()
            ahead = self.segmenter.fork()
            further = ahead.push(after_cut) + ahead.current()
        words, stop = reaching_past(cut, words_from(start, ended + further), start)
        return Chunk(
            audio=window.audio,
            encode=lambda: window.frames.until(stop),
            log_probs=window.log_probs.between(start, stop),
            words=words,
            cut_seconds=cut,
            endings=endings(ended, current),
        )

    def _force_word_boundary(self, probabilities: np.ndarray) -> None:
        """The next window will not begin with a space, so this one ends with it."""
        if (space := self._settings.vocabulary.alphabet.space) >= 0:
            probabilities[-1] = 0
            probabilities[-1, space] = 1
