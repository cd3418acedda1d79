"""The routes that take a file: OpenAI's two, and the page's."""

import asyncio
import contextlib
import dataclasses
import functools
import json
import re
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

from aiohttp import web

from edgestt import EdgeSTTError, Segment, format_result
from edgestt.output.console import speed_line
from edgestt.output.formats import FORMATS, Transcript
from edgestt.output.saved import read_transcripts
from edgestt.results import continuation
from edgestt.server.listening import Limits
from edgestt.server.openai import responses
from edgestt.server.openai.errors import ApiError, invalid
from edgestt.server.openai.jobs import Job
from edgestt.server.openai.prompts import prompt_terms
from edgestt.server.openai.sockets import signs_of_life
from edgestt.server.openai.storage import Storage
from edgestt.server.openai.uploads import Upload, received
from edgestt.server.service import Service
from edgestt.speakers.wanted import AUTO

RESPONSE_FORMATS = ("json", "text", "srt", "vtt", "verbose_json", "diarized_json")
_PAGE_FORMATS = ("text", "srt", "vtt", "md", "json")
_LARGEST_RESULT_BYTES = 16_000_000  # Some fifteen hours of speech.

Event = dict[str, Any]


class FileRoutes:
    def __init__(self, service: Service, limits: Limits, storage: Storage) -> None:
        self._storage = storage
        self._service = service
        self._limits = limits
        self._writing = asyncio.Lock()  # A long result takes much memory.

    async def transcriptions(self, request: web.Request) -> web.StreamResponse:
        return await self._answer(request, task="transcribe")

    async def translations(self, request: web.Request) -> web.StreamResponse:
        return await self._answer(request, task="translate")

    async def for_the_page(self, request: web.Request) -> web.StreamResponse:
        async with received(request, self._limits, self._storage) as upload, self._job(upload).running() as job:
            return await _send_events(request, _page_events(job, upload.one("name") or ""), shows_life=True)

    async def write_for_the_page(self, request: web.Request) -> web.Response:
        """Every format of a result that was corrected there."""
        limits = dataclasses.replace(self._limits, upload_bytes=_LARGEST_RESULT_BYTES)
        async with received(request, limits, self._storage) as upload, self._writing:
            return web.json_response(await asyncio.to_thread(_formats_of_saved, upload.file.path))

    async def _answer(self, request: web.Request, task: str) -> web.StreamResponse:
        async with received(request, self._limits, self._storage) as upload:
            form = upload.one("response_format") or "json"
            if form not in RESPONSE_FORMATS:
                raise invalid(
                    "response_format", f"there is no format {form!r:.60}; there are {', '.join(RESPONSE_FORMATS)}"
                )
            is_diarized = form == "diarized_json"
            async with self._job(
                upload, task == "translate", usual_speakers=AUTO if is_diarized else None
            ).running() as job:
                if (upload.one("stream") or "").lower() in ("true", "1"):
                    return await _send_events(request, _transcript_events(job, is_diarized))
                result = await job.result()
        match form:
            case "json":
                fields = responses.plain_json(result)
            case "verbose_json":
                fields = responses.verbose_json(result, task, "word" in upload.all("timestamp_granularities"))
            case "diarized_json":
                fields = responses.diarized_json(result)
            case _:
                headers = {responses.WARNINGS_HEADER: json.dumps(job.warnings)} if job.warnings else {}
                return web.Response(text=format_result(result, form), headers=headers)
        return web.json_response(fields | responses.additions(result, job.warnings))

    def _job(self, upload: Upload, translate: bool = False, usual_speakers: str | None = None) -> Job:
        track = upload.one("track")
        if track and not re.fullmatch("[1-9][0-9]{0,2}", track):
            raise invalid("track", f"there is no track {track!r:.60}; tracks count from 1")
        terms = prompt_terms(upload.one("prompt") or "", self._service.recognizer.is_common_word)
        new_stream = functools.partial(
            self._service.dictation_stream,
            live=False,
            requested_words=[*upload.all("keywords"), *terms],
            languages=upload.all("languages") or [upload.one("language") or "auto"],
            translate=translate or None,
            speakers=upload.one("speakers") or usual_speakers,
        )
        return Job(upload.file.path, int(track) if track else None, new_stream, self._service.turns)


def _delta(segment: Segment, earlier: Sequence[Segment]) -> Event:
    """With the space that parts it from the text before."""
    before = earlier[-1].written if earlier else ""
    return {"type": "transcript.text.delta", "delta": continuation(before, segment.written)}


async def _transcript_events(job: Job, is_diarized: bool) -> AsyncIterator[Event]:
    sent: list[Segment] = []
    async for progress in job.progress():
        for segment in progress.segments:
            yield _delta(segment, sent)
            sent.append(segment)
    result = await job.result()
    for segment in result.segments[len(sent) :]:
        yield _delta(segment, sent)
        sent.append(segment)
    for event in responses.diarized_segments(result) if is_diarized else []:
        yield event
    yield {"type": "transcript.text.done", "text": responses.text_of(result.segments)} | responses.additions(
        result, job.warnings
    )


def _page_formats(transcript: Transcript) -> dict[str, str]:
    return {name: FORMATS[name].write(transcript) for name in _PAGE_FORMATS}


def _formats_of_saved(path: Path) -> dict[str, str]:
    return _page_formats(read_transcripts(path.read_text(encoding="utf-8", errors="surrogateescape"))[0])


async def _page_events(job: Job, name: str) -> AsyncIterator[Event]:
    async for progress in job.progress():
        text = responses.text_of(progress.segments)
        yield {
            "type": "progress",
            "seconds": progress.seconds,
            "total_seconds": progress.total_seconds,
            "text": text,
            "warnings": job.warnings,
        }
    result = await job.result()
    formats = await asyncio.to_thread(_page_formats, Transcript(result, file=name))
    yield {"type": "done", "formats": formats, "speed": speed_line(result), "warnings": job.warnings}


async def _send_events(
    request: web.Request, events: AsyncIterator[Event], shows_life: bool = False
) -> web.StreamResponse:
    """As server-sent events. An error before the first of them still gets its own status."""
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store"})

    async def send(event: Event) -> None:
        await response.prepare(request)
        await response.write(f"data: {json.dumps(event)}\n\n".encode())

    with contextlib.suppress(ConnectionError):
        try:
            async with signs_of_life(send) if shows_life else contextlib.nullcontext():
                async for event in events:
                    await send(event)
        except (EdgeSTTError, MemoryError) as error:
            if not response.prepared:
                raise
            await send({"type": "error", "error": ApiError.of(error).fields()})
    return response
