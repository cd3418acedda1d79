import copy

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgestt.features.logmel import BLOCK_SAMPLES
from edgestt.features.windows import LEAD, LONGEST_RUN, Window, Windower, WindowShape
from edgestt.pipeline.encoder import Memory
from models.recipe.design import LIVE_WINDOWS
from tests.support.data import samples

shapes = st.builds(
    WindowShape,
    st.integers(0, 90),
    st.integers(4, 300).map(lambda half: 2 * half),
    st.integers(6, 50),
    st.integers(0, 400),
)


def numbered_windows(shape, frames, pieces=1):
    """Of audio in which each sample is the number of its frame."""
    windower, audio = Windower(shape, 6), np.repeat(np.arange(frames, dtype=np.float32), BLOCK_SAMPLES)
    return [*(each for piece in np.array_split(audio, pieces) for each in windower.push(piece)), *windower.finish()]


@given(shapes, st.integers(1, 1600), st.integers(1, 40))
def test_windows_cover_the_audio_once_and_positions_follow_it(shape, frames, pieces):
    kept, origin = [], None
    for window in numbered_windows(shape, frames, pieces):
        numbers = window.samples[::BLOCK_SAMPLES][LEAD if window.position else 0 :]
        first = len(kept) - window.start
        assert numbers.tolist() == np.clip(first + np.arange(len(numbers)), 0, frames - 1).tolist()
        if window.position:
            assert first - window.position == origin and window.position + len(numbers) <= LONGEST_RUN
        origin = first - window.position
        kept.extend(numbers[window.start : window.stop])
    assert kept[:frames] == list(range(frames))


def test_the_counted_cycle_is_what_the_encoder_runs(encoder):
    memory, ran = Memory(), []
    cycle = LIVE_WINDOWS.cycle()
    for window in numbered_windows(LIVE_WINDOWS, 1400)[:-1]:
        remembered = memory.state.cached_rows if window.position and memory.state else 0
        frames, memory = encoder.follow(window, LIVE_WINDOWS, memory)
        ran.append((encoder.network.stride * len(frames), remembered))
    restart = ran.index(cycle[0])
    assert ran[restart : restart + len(cycle) + 1] == [*cycle, cycle[0]]


def test_remembered_frames_act_as_if_they_were_in_the_window(encoder):
    shape = WindowShape(before=0, chunk=60, after=60, memory=60)
    audio = (samples()[: 120 * BLOCK_SAMPLES] / 32768).astype(np.float32)
    audio[55 * BLOCK_SAMPLES :] /= 10  # The level must be remembered too.
    whole, memory = encoder.follow(Window(audio, 0, 60, 0), shape, Memory())
    later = Window(audio[(60 - LEAD) * BLOCK_SAMPLES :], 0, 60, 60)
    errors = [
        np.std(encoder.follow(later, shape, each)[0] - whole[60 // encoder.network.stride :]) / whole.std()
        for each in (memory, Memory())
    ]
    assert errors[0] < 0.05 < 0.2 < errors[1]


def test_a_copied_stream_leaves_the_memory_of_the_first_alone(frontend):
    first, second = np.array_split((samples() / 32768).astype(np.float32), [30_000])
    plain, copied = (frontend.stream(live=True) for _ in range(2))
    assert list(plain.push(first)) and list(copied.push(first))
    assert list(copy.copy(copied).push(np.tile(second[::-1], 3)))
    for one, other in zip(*([*each.push(second), *each.finish()] for each in (plain, copied)), strict=True):
        np.testing.assert_array_equal(one, other)
