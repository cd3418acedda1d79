"""The wake gate, over any sequence of phrases, commands, other speech and pauses.

The audio is made up: each 80 ms holds a number that says what is being said. The gate and the stream are the real ones.
"""

import itertools
from types import SimpleNamespace
from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edgestt import Alternative, Endpoints, Segment, Word
from edgestt.decoding.ctc.spotting import Hit, Keyword
from edgestt.decoding.wake import WakeSettings
from edgestt.pipeline import vad, wake_detector
from edgestt.pipeline.options import StreamOptions
from edgestt.pipeline.stream import Stream
from edgestt.pipeline.wake_detector import Detection

RATE, BLOCK, SECONDS = 16_000, 1280, 0.08
SILENCE, PHRASE, COMMAND, OTHER = range(4)
KEYWORD = Keyword("phrase", "phrase", np.zeros(6, np.uint32), floor=-1)
TIMEOUT_BLOCKS, LATE_BLOCKS = 50, 8  # The detector hears everything so late.


def utterances(samples, start_seconds=0.0):
    at = 0
    for kind, run in itertools.groupby(np.round(samples[BLOCK // 2 :: BLOCK] * 10).astype(int).tolist()):
        first, at = at, at + len(list(run))
        if kind != SILENCE:
            yield kind, round(start_seconds + first * SECONDS, 3), round(start_seconds + at * SECONDS, 3)


class Detector:
    def __init__(self, engine, settings, audio, clock):
        self.audio, self.start, self.heard_until = audio, 0.0, 0.0

    def _heard(self):
        return list(utterances(self.audio.between(self.start, self.audio.stop_seconds), self.start))

    def has_letters(self, start, stop):
        return any(start < end and first < stop for _, first, end in self._heard())

    def take(self, event):
        before = self.heard_until
        if isinstance(event, vad.SpeechStart):
            self.audio.skip_to(event.seconds)
            self.start = self.heard_until = before = event.seconds
        elif isinstance(event, vad.Speech):
            self.audio.add(event.samples)
            self.heard_until = max(before, round(self.audio.stop_seconds - LATE_BLOCKS * SECONDS, 3))
        heard = self._heard()
        return [
            Detection(Hit(KEYWORD, start, end, 0), earlier_speech_end=heard[at - 1][2] if at else -1)
            for at, (kind, start, end) in enumerate(heard)
            if kind == PHRASE and before < end <= self.heard_until
        ]


class Pipeline:
    """A run is one utterance, which matches if it is a command and nothing else."""

    def __init__(self, language, live, clock, opening=None):
        self.pieces, self.from_seconds = [np.empty(0)], opening.end_seconds - 0.01 if opening else 0
        self.set_effort, self.has_whole_phrase, self.partial = lambda effort: None, bool, list

    def push(self, samples):
        self.pieces.append(samples)
        return []

    def finish(self, silent_seconds):
        said = [each for each in utterances(np.concatenate(self.pieces)) if each[1] >= self.from_seconds]
        words = tuple(Word(str(kind), start, end, 1) for kind, start, end in said)
        return [Segment((Alternative(words, 0),), matched=all(each[0] == COMMAND for each in said))] if said else []


class Voice:
    rest = np.empty(0, np.float32)

    def __init__(self, rate):
        pass

    def push(self, samples):
        return [(block, 9 if block[BLOCK // 2] > 0.05 else -9) for block in samples.reshape(-1, BLOCK)]


def run(script, follow_up):
    """The starts of the wakings and of the commands, in blocks, and the events."""
    decoding = SimpleNamespace(endpoints=Endpoints(), frame_seconds=0.02, vocabulary=SimpleNamespace(fall_back=False))
    engine = SimpleNamespace(
        model=SimpleNamespace(sample_rate=RATE), roles=lambda *_: (), trims_silence=True, pipeline=Pipeline
    )
    wake = WakeSettings((KEYWORD,), timeout_seconds=TIMEOUT_BLOCKS * SECONDS, follow_up_seconds=follow_up * SECONDS)
    with mock.patch.object(vad, "VoiceDetector", Voice), mock.patch.object(wake_detector, "WakeDetector", Detector):
        stream = Stream(
            engine, SimpleNamespace(settings=decoding, code="en"), StreamOptions(wake=wake, near_voice=False)
        )
    kinds = [kind for said, length, pause in script for kind in [said] * length + [SILENCE] * pause]
    for kind in [SILENCE] * 20 + kinds + [SILENCE] * 150:
        stream._hear(np.full(BLOCK, kind / 10, np.float32))  # noqa: SLF001 - the intake would take away the offset.
        stream._frames, stream._intake = stream._frames + BLOCK, SimpleNamespace(sample_rate=RATE)  # noqa: SLF001
    starts = [
        [round(each.start / SECONDS) - 20 for each in heard]
        for heard in (stream.take_wakings(), stream.take_segments())
    ]
    return *starts, [each.event for each in stream.take_events()], stream.is_awake


# A pause of 7 blocks does not end an utterance. None puts a start within the slack of a deadline.
SAID = st.one_of(
    st.tuples(st.just(PHRASE), st.just(10), st.sampled_from([7, 20, 48, 90])),
    st.tuples(st.sampled_from([COMMAND, OTHER]), st.sampled_from([12, 70]), st.sampled_from([20, 90])),
)


@given(st.lists(SAID, max_size=8), st.sampled_from([0, 30]))
@settings(max_examples=150)
def test_each_phrase_wakes_it_and_each_command_in_time_comes_once(script, follow_up):
    now, deadline, wakings, commands, unmatched, unsure = 0, -1, [], [], 0, False
    for kind, length, pause in script:
        if kind == PHRASE:
            wakings.append(now)
            deadline = now + length + TIMEOUT_BLOCKS
        elif now <= deadline and kind == COMMAND:
            commands.append(now)
            deadline = now + length + 10 + follow_up if follow_up else -1
        elif now <= deadline:
            unmatched += 1
        else:
            unsure |= 0 < deadline >= now - 5
        now += length + pause
    found_wakings, found_commands, events, is_awake = run(script, follow_up)
    assert found_wakings == wakings and not is_awake and events[-1:] == ["sleep"] * bool(wakings)
    assert unsure or (found_commands, events.count("unmatched")) == (commands, unmatched)


def test_a_phrase_in_a_commands_last_pause_swallows_neither_command():
    script = [(PHRASE, 10, 20), (COMMAND, 12, 7), (PHRASE, 10, 20), (COMMAND, 12, 20)]
    assert run(script, follow_up=0)[:2] == ([0, 49], [30, 79])


def test_with_no_pause_before_it_the_phrase_is_a_commands_word():
    assert run([(PHRASE, 10, 20), (OTHER, 12, 1), (PHRASE, 10, 90)], follow_up=0)[0] == [0]
