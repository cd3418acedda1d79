"""Transcribe one upload on a worker thread, in its turns, for as long as its client waits."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from edgestt import Result, Segment, Stream
from edgestt.pipeline.transcription import Transcription
from edgestt.server.turns import Turns
from edgestt.server.warnings import collecting

_REPORT_SECONDS = 5.0  # Of audio.


@dataclass(frozen=True)
class Progress:
    """`segments` are those that have ended since the last report."""

    seconds: float
    total_seconds: float | None
    segments: list[Segment]


class _AbandonedError(Exception):
    """The client has left."""


class Job:
    def __init__(self, path: Path, track: int | None, new_stream: Callable[[], Stream], turns: Turns) -> None:
        self.warnings: list[str] = []
        self._path = path
        self._track = track
        self._new_stream = new_stream
        self._turns = turns
        self._is_abandoned = threading.Event()
        self._reports: asyncio.Queue[Progress | None] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()
        self._reported_seconds = 0.0
        self._segments: list[Segment] = []

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator["Job"]:
        """Leaving this stops the work, and waits until the upload is no longer read."""
        self._work = self._loop.run_in_executor(None, self._transcribe)
        self._work.add_done_callback(lambda _: self._reports.put_nowait(None))
        try:
            yield self
        finally:
            self._is_abandoned.set()
            await asyncio.gather(self._work, return_exceptions=True)

    async def progress(self) -> AsyncIterator[Progress]:
        while report := await self._reports.get():
            yield report

    async def result(self) -> Result:
        return await asyncio.shield(self._work)

    def _transcribe(self) -> Result:
        with collecting(self.warnings), self._turns.turn() as give_way:
            stream = self._new_stream()

            def between_blocks(seconds: float, total_seconds: float | None) -> None:
                if self._is_abandoned.is_set():
                    raise _AbandonedError
                if seconds >= self._reported_seconds + _REPORT_SECONDS:
                    self._report(Progress(seconds, total_seconds, stream.take_segments()))
                    give_way(seconds)

            transcription = Transcription(lambda: stream, split_channels=False, progress=between_blocks)
            transcription.read(self._path, self._track, name="the file")
            result = transcription.finish()
        return replace(result, segments=(*self._segments, *result.segments))

    def _report(self, progress: Progress) -> None:
        self._reported_seconds = progress.seconds
        self._segments += progress.segments
        self._loop.call_soon_threadsafe(self._reports.put_nowait, progress)
