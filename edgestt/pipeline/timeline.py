"""The one place where words' times are shifted and clamped."""

import math
from dataclasses import replace

from edgestt.results import Alternative, Segment, Word, with_words


class Timeline:
    """A pipeline counts time from the start of its own run of speech. A stream's results count from the stream's."""

    def __init__(self, frame_seconds: float) -> None:
        self.run_start_seconds = 0.0
        self._frame_seconds = frame_seconds
        self._last_end = 0.0
        self._last_partial: tuple[list[Segment], list[Segment]] = ([], [])

    def partial(self, segments: list[Segment], now_seconds: float) -> list[Segment]:
        """A caller may ask far more often than the text changes."""
        if segments is self._last_partial[0]:
            return self._last_partial[1]
        moved = [self._moved(segment, now_seconds) for segment in segments]
        if all(segment.end < now_seconds - self.run_start_seconds for segment in segments):  # None was clamped.
            self._last_partial = (segments, moved)
        return moved

    def final(self, segments: list[Segment], now_seconds: float) -> list[Segment]:
        return [self._without_overlap(self._moved(segment, now_seconds)) for segment in segments]

    def _moved(self, segment: Segment, now_seconds: float) -> Segment:
        run_seconds = now_seconds - self.run_start_seconds
        if not self.run_start_seconds and all(
            each.words[-1].end <= run_seconds for each in segment.alternatives if each.words
        ):
            return segment
        alternatives = (
            Alternative(tuple(self._moved_word(word, run_seconds) for word in each.words), each.score)
            for each in segment.alternatives
        )
        return replace(segment, alternatives=tuple(alternatives))

    def _moved_word(self, word: Word, run_seconds: float) -> Word:
        start, end = word.start, word.end
        if end > run_seconds:  # The model may finish a word in the silence that is added after the audio.
            start = round(max(0.0, min(start, run_seconds - self._frame_seconds)), 3)
            end = math.floor(run_seconds * 1000 + 1e-6) / 1000
        offset = self.run_start_seconds
        return replace(word, start=round(start + offset, 3), end=round(end + offset, 3))

    def _without_overlap(self, segment: Segment) -> Segment:
        """Each chunk is aligned alone, so its first word may begin before the last one's has ended."""
        words = []
        for word in segment.words:
            if word.start < self._last_end:
                word = replace(word, start=self._last_end, end=max(word.end, self._last_end))
            words.append(word)
            self._last_end = word.end
        return with_words(segment, words)
