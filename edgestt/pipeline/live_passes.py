"""Two passes, live or with a phrase list: the first has its own windows, and each passage is encoded again."""

import math

import numpy as np

from edgestt.decoding.reading import Reading
from edgestt.decoding.second_pass import Passage
from edgestt.decoding.segments import SearchSettings
from edgestt.decoding.utterances import Utterance
from edgestt.features.windows import SHORTEST_WINDOW, HeldAudio
from edgestt.pipeline.letters import AcousticRunner
from edgestt.pipeline.passages import BEFORE_SPEECH, EDGE, WINDOW, TwoPasses, with_limits
from edgestt.results import Segment, Word

# In frames of 20 ms.
_AFTER_SPEECH = 30
_CLOSING_SILENCE = 10


class LivePasses(TwoPasses):
    def __init__(self, runner: AcousticRunner, settings: SearchSettings, live: bool) -> None:
        super().__init__(runner, settings, live)
        self._encoder = runner.placement.passage_encoder
        self._turn = runner.placement.decoder.turn
        self._probabilities = np.empty((0, len(settings.vocabulary.alphabet.labels) + 1), np.float32)

    @property
    def _now(self) -> int:
        """The frame that the first pass has reached."""
        return self._start + len(self._probabilities)

    def push(self, samples: np.ndarray, seconds: float) -> list[Segment]:
        self._held = self._held.plus(samples)
        return super().push(samples, seconds)

    def _hear(self, probabilities: np.ndarray, seconds: float) -> list[Segment]:
        self._probabilities = np.concatenate([self._probabilities, probabilities])
        ended = super()._hear(probabilities, seconds)
        if not ended and len(self._probabilities) < WINDOW:
            return []
        current = self.segmenter.current(seconds, ending=False)
        segments = self._finish_each(ended, current, seconds)
        self._skip_silence(self._heard(current))
        while len(self._probabilities) >= WINDOW:
            cut = self._widest_pause(self._letters_of(self._probabilities))
            heard, stop = self._reaching_past(cut, self._heard(current))
            vocabulary = self._settings.vocabulary
            if vocabulary.phrases and not vocabulary.fall_back:
                self._second.keep([word for word in heard if word.start < self._seconds(cut)])
            else:
                with self._turn:
                    self._rewrite(heard, stop, self._seconds(cut), seconds)
            self._move_to(cut)
        return segments

    def _end(self, seconds: float) -> list[Segment]:
        return self._finish_each(super()._end(seconds), [], seconds)

    def _finish_each(self, ended: list[Segment], current: list[Segment], seconds: float) -> list[Segment]:
        segments = []
        for segment, limit in with_limits(ended, current):
            stop = self._frame(min(limit, segment.end + self._seconds(_AFTER_SPEECH)))
            stop = max(self._start, min(stop, self._now))
            heard = self._heard([segment])
            self._skip_silence(heard, latest=stop)
            if isinstance(segment, Utterance):
                segments += self._verdict(segment, heard, stop, seconds)
            else:
                with self._turn:
                    self._rewrite(heard, stop, math.inf, seconds)
                segments += self._second.finish(segment, before=math.inf)
            self._move_to(stop)
        return segments

    def _verdict(self, utterance: Utterance, heard: list[Word], stop: int, seconds: float) -> list[Segment]:
        judge, is_whole = utterance.judge, len(heard) == len(utterance.words)
        assert judge
        with self._clock.timing("decode"):
            clear = judge.clear_match() if is_whole and self._settings.alternatives == 1 else None
        if clear:
            return judge.segments([clear], [], seconds)
        with self._turn:
            reading = self._rewrite(heard, stop, math.inf, seconds)
            free = self._second.finish(utterance, before=math.inf)
            words = free[0].words if free else ()
            with self._clock.timing("second_pass"):
                proposals = judge.by_decoder(words, reading) if reading and is_whole else judge.by_letters(words)
        return judge.segments(proposals, free if reading or utterance.has_free_words else [], seconds)

    def _rewrite(self, heard: list[Word], stop: int, cut_seconds: float, seconds: float) -> Reading | None:
        if self.is_hurried or not heard:
            self._second.keep([word for word in heard if word.start < cut_seconds])
            return None
        stop = min(stop, self._now)
        with self._clock.timing("second_pass"):
            # The stream may hold more audio by now, but what the decoder reads must not depend on that.
            speech = HeldAudio(self._held.cut(self._start, stop))
            frames = self._encoder(speech.cut(0, max(stop - self._start + _CLOSING_SILENCE, SHORTEST_WINDOW)))
            letters = self._letters_of(self._probabilities[: stop - self._start])
            return self._second.rewrite(Passage(frames, letters, heard, cut_seconds), seconds)

    def _skip_silence(self, heard: list[Word], latest: float = math.inf) -> None:
        speech = self._frame(heard[0].start) if heard else self._now - EDGE
        self._move_to(int(max(self._start, min(speech - BEFORE_SPEECH, latest))))

    def _move_to(self, frame: int) -> None:
        self._probabilities = self._probabilities[frame - self._start :]
        super()._move_to(frame)
