"""Where long speech is cut, with made-up CTC scores."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgestt import Alternative, Segment, Word
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.cuts import WINDOW_SECONDS, widest_pause
from edgestt.pipeline.first_pass import FirstPassOutput
from edgestt.pipeline.live_chunker import LiveChunker
from edgestt.pipeline.timeline import Timeline
from tests.support.ctc import ENGLISH, decoding_settings, spoken


def speech(pauses):
    """A word of 0.2 s before each pause, which is given in frames."""
    blank = spoken("a")[1:]
    return np.concatenate([part for frames in pauses for part in (spoken("word "), blank.repeat(frames, axis=0))])


class ScriptedFirstPass:
    """Its samples are CTC probabilities already."""

    partial = has_whole_phrase = samples_wanted = None

    def __init__(self, probabilities, settings):
        self.segmenter, self._probabilities = Segmenter.start(settings), probabilities

    def finish(self):
        for window in np.split(self._probabilities, range(28, len(self._probabilities), 28)):
            yield FirstPassOutput(window, self.segmenter.push(window))

    def end(self):
        return self.segmenter.end()


def test_a_window_is_cut_in_its_widest_pause_but_not_early():
    pauses = [0] * 10 + [100] + [0] * 30 + [20] + [0] * 20  # The wide one ends at 4.2 s, the other at 10.8 s.
    assert 10.4 <= widest_pause(CtcLogProbs.of(speech(pauses), 0, 0.02, ENGLISH)) <= 10.8


@given(st.lists(st.sampled_from([0, 0, 0, 3, 20, 200]), min_size=1, max_size=150))
def test_each_word_is_in_one_chunk_and_no_chunk_is_too_long(pauses):
    settings = decoding_settings(width=2)
    chunks = list(
        LiveChunker(ScriptedFirstPass(speech(pauses), settings), None, None, settings, Clock()).finish(math.inf)
    )
    starts = [word.start for chunk in chunks for word in chunk.words if word.start < chunk.cut_seconds]
    assert len(starts) == len(set(starts)) == len(pauses)
    for chunk in chunks:
        assert chunk.log_probs.stop_seconds - chunk.log_probs.start_seconds < WINDOW_SECONDS + 0.6
        assert all(chunk.log_probs.start_seconds <= word.start < chunk.log_probs.stop_seconds for word in chunk.words)
    assert chunks[-1].cut_seconds == math.inf


def test_times_are_shifted_clamped_and_kept_from_overlapping():
    timeline = Timeline(frame_seconds=0.02)
    timeline.run_start_seconds = 10
    segments = [Segment((Alternative((Word("a", *times, 1),), 0),)) for times in [(0, 1), (0.9, 1.5), (2.1, 2.2)]]
    times = [(each.start, each.end) for each in timeline.final(segments, now_seconds=12)]
    assert times == [(10, 11), (11, 11.5), (11.98, 12)]
