"""The server's peak memory when all of its clients reach their limits at once."""

import argparse
import asyncio
import base64
import io
import itertools
import json
import random
import string

import aiohttp
import numpy as np
import soundfile
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStop
from wyoming.client import AsyncClient

from benchmarks.contest import RATE, pcm
from benchmarks.serving import Server, serving
from edgestt.evaluate import EXAMPLE
from edgestt.server.service import MOST_REQUESTED_WORDS
from edgestt.system import host

_CLIENTS = 32
_SPEECH_SECONDS = 20  # Each message ends in the middle of speech, so that every client holds a stream.
_REALTIME_BYTES = 11_000_000  # It is 15 MB in base64.
_WYOMING_BYTES = 1 << 23
_UPLOAD_BYTES = 100_000_000


def _audio(byte_count: int) -> bytes:
    return np.resize(pcm(EXAMPLE), _SPEECH_SECONDS * RATE).tobytes().rjust(byte_count, b"\0")


def _keywords() -> list[str]:
    return ["".join(random.choices(string.ascii_lowercase, k=100)) for _ in range(MOST_REQUESTED_WORDS)]


async def _realtime(server: Server, everyone: asyncio.Barrier) -> str:
    settings = {"format": {"rate": RATE}, "transcription": {"keywords": _keywords()}, "turn_detection": None}
    append = json.dumps(
        {"type": "input_audio_buffer.append", "audio": base64.b64encode(_audio(_REALTIME_BYTES)).decode()}
    )
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{server.url}/v1/realtime") as socket:

        async def until(kind: str) -> dict[str, str]:
            while not (event := await socket.receive_json())["type"].endswith((kind, "error")):
                pass
            return dict(event)

        await socket.send_json({"type": "session.update", "session": {"audio": {"input": settings}}})
        await until("updated")
        await socket.send_str(append)
        await socket.send_json({"type": "session.update", "session": {}})
        await until("updated")
        completed = asyncio.create_task(until("completed"))  # It answers pings meanwhile.
        await everyone.wait()
        await socket.send_json({"type": "input_audio_buffer.commit"})
        return (await completed)["transcript"]


async def _wyoming(server: Server, everyone: asyncio.Barrier) -> str:
    async with AsyncClient.from_uri(server.wyoming_uri) as client:
        await client.write_event(Transcribe(transcript_terms=_keywords()).event())
        await client.write_event(AudioChunk(RATE, 2, 1, _audio(_WYOMING_BYTES)).event())
        await everyone.wait()
        await client.write_event(AudioStop().event())
        while (event := await client.read_event()) and not Transcript.is_type(event.type):
            pass
        return str(event.data["text"]) if event else ""


async def _upload(server: Server, everyone: asyncio.Barrier) -> str:
    file, form = io.BytesIO(), aiohttp.FormData([("keywords[]", word) for word in _keywords()])
    soundfile.write(file, np.frombuffer(_audio(_UPLOAD_BYTES), np.int16), RATE, format="WAV")
    file.seek(0)
    form.add_field("file", file)
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), raise_for_status=True) as session:
        posting = asyncio.ensure_future(session.post(f"{server.url}/v1/audio/transcriptions", data=form))
        await everyone.wait()
        return str((await (await posting).json())["text"])


_KINDS = {"realtime": _realtime, "wyoming": _wyoming, "upload": _upload}


async def _answers(server: Server, kinds: list[str]) -> list[str]:
    everyone = asyncio.Barrier(_CLIENTS)
    clients = itertools.islice(itertools.cycle(kinds), _CLIENTS)
    return await asyncio.gather(*(_KINDS[kind](server, everyone) for kind in clients))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=_KINDS, default=list(_KINDS), help="of clients, in equal shares")
    args = parser.parse_args()
    with serving("--idle-seconds", "600") as server:
        answered = sum(map(bool, asyncio.run(_answers(server, args.kinds))))
        print(
            f"{host.describe()}: {answered} of {_CLIENTS} clients got text; the peak is {server.peak_megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
