"""Wyoming's wake service."""

import asyncio

import pytest
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.info import Describe, Info
from wyoming.wake import Detect

from tests.support.data import RATE, WORDS, samples
from tests.support.server import serving, text_for
from tests.support.voices import flite

pytestmark = pytest.mark.default_model

WAKE = "hey computer"


async def wake_service(uri, audio):
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Describe().event())
        (program,) = Info.from_event(await client.read_event()).wake
        chunk = AudioChunk(RATE, 2, 1, audio.tobytes())
        for message in (Detect([program.models[0].name]), AudioStart(RATE, 2, 1, timestamp=9000), chunk, AudioStop()):
            await client.write_event(message.event())
        return await client.read_event()


def test_one_server_is_the_wake_word_and_the_speech_to_text(needs, tmp_path):
    needs("flite")
    with serving(tmp_path, "--wake", WAKE, "--style", "spoken") as (uri, _):
        detection = asyncio.run(wake_service(uri, flite(WAKE)))
        assert detection.data["name"] == WAKE and 9000 < detection.data["timestamp"] < 11_000
        assert asyncio.run(wake_service(uri, samples())).type == "not-detected"
        assert text_for(uri, samples()) == WORDS
