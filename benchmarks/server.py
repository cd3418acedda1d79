"""The HTTP routes: what they add to a command, and how the server bears many uploads at once."""

import argparse
import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp
import numpy as np
import soundfile
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient

from benchmarks.contest import RATE, pcm
from benchmarks.serving import serving
from edgestt.evaluate import EXAMPLE
from edgestt.system import host

COMMAND = Path(__file__).parents[1] / "examples/speech/command.wav"
_REPEATS = 15
_UPLOADS = 16
_SHORT_MINUTES = 2
_CHUNK_SAMPLES = RATE // 25


async def upload(url: str, path: Path, form: dict[str, str] | None = None) -> float:
    """Return how much longer it took than the recognizer's own work."""
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), raise_for_status=True) as session:
        with path.open("rb") as file:
            started = time.perf_counter()
            response = await session.post(f"{url}/v1/audio/transcriptions", data={**(form or {}), "file": file})
            answer = await response.json()
            return float(time.perf_counter() - started - answer["edgestt"]["compute_seconds"])


async def wyoming_wait(uri: str, samples: np.ndarray, is_paced: bool = False) -> float:
    """Return the wait from the audio's end to its text. If it `is_paced`, it is sent as fast as it is spoken."""
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Transcribe().event())
        await client.write_event(AudioStart(RATE, 2, 1).event())
        for start in range(0, len(samples), _CHUNK_SAMPLES):
            await asyncio.sleep(_CHUNK_SAMPLES / RATE if is_paced else 0)
            await client.write_event(AudioChunk(RATE, 2, 1, samples[start : start + _CHUNK_SAMPLES].tobytes()).event())
        started = time.perf_counter()
        await client.write_event(AudioStop().event())
        while (event := await client.read_event()) and not Transcript.is_type(event.type):
            pass
    return time.perf_counter() - started


async def _median_wait(uri: str) -> float:
    waits = []
    for _ in range(_REPEATS):
        await asyncio.sleep(1)
        waits.append(await wyoming_wait(uri, pcm(COMMAND), is_paced=True))
    return statistics.median(waits)


def _recording(path: Path, minutes: int) -> Path:
    minute = np.resize(pcm(EXAMPLE), 60 * RATE)
    with soundfile.SoundFile(path, "w", RATE, 1) as sound:
        for _ in range(minutes):
            sound.write(minute)
    return path


async def _measure(wyoming_uri: str, url: str, long_file: Path, short_file: Path) -> None:
    added = statistics.median([await upload(url, COMMAND) for _ in range(_REPEATS)])
    print(f"the route adds {1000 * added:.1f} ms to a command")
    print(f"a Wyoming command waits {1000 * await _median_wait(wyoming_uri):.0f} ms on an idle server")
    uploads = asyncio.gather(*(upload(url, path) for path in [long_file] + [short_file] * (_UPLOADS - 1)))
    print(f"and {1000 * await _median_wait(wyoming_uri):.0f} ms during {_UPLOADS} uploads", flush=True)
    await uploads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=180, help="the longest upload's length")
    args = parser.parse_args()

    print(host.describe())
    with tempfile.TemporaryDirectory() as folder, serving() as server:
        long_file = _recording(Path(folder, "long.wav"), args.minutes)
        short_file = _recording(Path(folder, "short.wav"), _SHORT_MINUTES)
        asyncio.run(_measure(server.wyoming_uri, server.url, long_file, short_file))
        print(f"the server's peak is {server.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
