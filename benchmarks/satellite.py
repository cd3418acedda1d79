"""A voice satellite's audio, as Home Assistant passes it to a wake service and then to speech-to-text."""

import asyncio
from collections.abc import AsyncIterator

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.wake import Detect

_RATE = 16_000
_CHUNK_SAMPLES = 160

Chunks = AsyncIterator[AudioChunk]


async def in_real_time(samples: np.ndarray) -> Chunks:
    loop = asyncio.get_running_loop()
    started = loop.time()
    for start in range(0, len(samples), _CHUNK_SAMPLES):
        await asyncio.sleep(started + (start + _CHUNK_SAMPLES) / _RATE - loop.time())
        yield AudioChunk(_RATE, 2, 1, samples[start : start + _CHUNK_SAMPLES].tobytes())


async def until_woken(uri: str, chunks: Chunks) -> AudioChunk | None:
    """Return the first chunk that the wake service did not get, or None if it did not wake."""
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Detect().event())
        await client.write_event(AudioStart(_RATE, 2, 1).event())
        detection = asyncio.create_task(client.read_event())
        async for chunk in chunks:
            if detection.done():
                return chunk
            await client.write_event(chunk.event())
        detection.cancel()
    return None


async def transcribed(uri: str, first: AudioChunk, chunks: Chunks) -> str:
    async with AsyncClient.from_uri(uri) as client:
        for message in (Transcribe(language="en"), AudioStart(_RATE, 2, 1), first):
            await client.write_event(message.event())
        async for chunk in chunks:
            await client.write_event(chunk.event())
        await client.write_event(AudioStop().event())
        while event := await client.read_event():
            if Transcript.is_type(event.type):
                return str(Transcript.from_event(event).text)
    raise ConnectionError("the server gave no transcript")


async def command_after_waking(uri: str, samples: np.ndarray) -> str | None:
    chunks = in_real_time(samples)
    first = await until_woken(uri, chunks)
    return await transcribed(uri, first, chunks) if first else None
