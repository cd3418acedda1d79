"""Wyoming's wake service."""

import asyncio
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.info import Describe, Info
from wyoming.wake import Detect

from benchmarks.satellite import command_after_waking, in_real_time, transcribed, until_woken
from edgestt.server.wyoming.handover import is_smooth_joint
from tests.support.data import RATE, WORDS, samples, silence
from tests.support.server import serving, text_for
from tests.support.voices import flite

pytestmark = pytest.mark.default_model

WAKE = "hey computer"


@pytest.fixture(scope="module")
def uri(needs, whole_folder, tmp_path_factory):
    needs("flite")
    with serving(tmp_path_factory.mktemp("server"), "--wake", WAKE, "--style", "spoken") as (address, _):
        yield address


@pytest.fixture(autouse=True)
def no_earlier_waking():
    yield
    time.sleep(2)


async def wake_service(uri, audio, name=None, announced_channels=1):
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Describe().event())
        (program,) = Info.from_event(await client.read_event()).wake
        start, chunk = AudioStart(RATE, 2, announced_channels, timestamp=9000), AudioChunk(RATE, 2, 1, audio.tobytes())
        for message in (Detect([name or program.models[0].name]), start, chunk, AudioStop()):
            await client.write_event(message.event())
        return await client.read_event()


def test_one_server_is_the_wake_word_and_the_speech_to_text(uri):
    detection = asyncio.run(wake_service(uri, flite(WAKE)))
    assert detection.data["name"] == WAKE and 9000 < detection.data["timestamp"] < 11_000
    assert asyncio.run(wake_service(uri, samples())).type == "not-detected"
    assert text_for(uri, samples()) == WORDS


def test_a_satellite_that_announces_two_channels_and_writes_underscores(uri):
    detection = asyncio.run(wake_service(uri, flite(WAKE), "hey_computer", announced_channels=2))
    assert (detection.type, detection.data["name"]) == ("detection", "hey_computer")


def called(command, voice="rms"):
    return np.concatenate([flite(f"{WAKE} {command}", voice), silence(1)])


def test_a_command_in_the_same_breath_keeps_its_first_word(uri):
    assert asyncio.run(command_after_waking(uri, called("close the garage door"))) == "close the garage door"


async def two_satellites(uri, first, second, wakes_too):
    """Both speech-to-text requests begin just after the first satellite's waking."""
    own, other = in_real_time(first), in_real_time(second)
    waking = [until_woken(uri, own), until_woken(uri, other)] if wakes_too else [until_woken(uri, own)]
    starts = await asyncio.gather(*waking)
    other_start = starts[1] if wakes_too else await anext(other)
    return await asyncio.gather(transcribed(uri, starts[0], own), transcribed(uri, other_start, other))


@pytest.mark.parametrize("wakes_too", [True, False])
def test_where_it_is_unclear_whose_audio_it_is_no_cut_command_is_given(uri, wakes_too):
    other = called("unlock the front door and the gate", "awb") if wakes_too else flite("the front door", "awb")
    assert asyncio.run(two_satellites(uri, called("close the garage door right now"), other, wakes_too)) == ["", ""]


def test_a_lone_request_from_another_satellite_gets_none_of_the_audio(uri):
    async def run():
        await until_woken(uri, in_real_time(called("open up all of the garage doors")))
        other = in_real_time(samples()[RATE:])
        return await transcribed(uri, await anext(other), other)

    assert "open" not in asyncio.run(run())


@given(st.integers(1000, 40_000))
def test_speech_that_goes_on_is_a_smooth_joint(at):
    speech = samples() / 32768
    assert is_smooth_joint(speech[at - 320 : at], speech[at : at + 160])


def test_two_recordings_seldom_make_a_smooth_joint():
    one, other = samples("dashwood") / 32768, samples("married") / 32768
    smooth = [is_smooth_joint(one[at - 320 : at], other[at : at + 160]) for at in range(8000, 88_000, 400)]
    assert np.mean(smooth) < 0.3
