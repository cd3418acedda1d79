"""A running `edgestt serve`, and a client for it."""

import asyncio
import contextlib
import re
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient

from tests.support.command import COMMAND
from tests.support.data import RATE


def logged(folder, text, count=1):
    """Wait until the server's log has the text so often."""
    deadline = time.monotonic() + 120
    while (folder / "log").read_text().count(text) < count:
        assert time.monotonic() < deadline, (folder / "log").read_text()
        time.sleep(0.05)


def uris(folder):
    """Where the server has said that it listens."""
    return re.findall(r" at (\S+);", (folder / "log").read_text())


@contextlib.contextmanager
def serving(folder, *flags, uri="tcp://:0"):
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen([*COMMAND, "serve", "--uri", uri, *flags], stderr=log) as process,
    ):
        try:
            while not (found := uris(folder)):
                assert process.poll() is None, (folder / "log").read_text()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
            yield found[0], process
        finally:
            process.terminate()
    assert process.returncode == 0 and "Traceback" not in (folder / "log").read_text()


def peak_kilobytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def connected(uri):
    return socket.create_connection(("127.0.0.1", int(uri.rpartition(":")[2])), timeout=60)


async def events_for(uri, audio, rate=RATE, stop=True, **request):
    shape = (rate, audio.itemsize, audio.size // len(audio))
    async with AsyncClient.from_uri(uri) as client:
        chunks = [AudioChunk(*shape, block.tobytes()) for block in np.split(audio, range(1024, len(audio), 1024))]
        for message in [Transcribe(**{"language": "en"} | request), AudioStart(*shape), *chunks, *[AudioStop()] * stop]:
            await client.write_event(message.event())
        events = [await client.read_event()]
        while events[-1].type != ("transcript-stop" if stop else "transcript-chunk"):
            events.append(await asyncio.wait_for(client.read_event(), 120))
        return events


def text_for(uri, audio, rate=RATE, **request):
    return asyncio.run(events_for(uri, audio, rate, **request))[-2].data["text"]
