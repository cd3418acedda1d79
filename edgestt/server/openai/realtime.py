"""Live transcription over OpenAI's realtime WebSocket."""

import asyncio
import base64
import contextlib
import io
import json
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import IO, Any

from aiohttp import web

from edgestt import EdgeSTTError, Result, Segment, Stream
from edgestt.audio.pcm import PcmDecoder
from edgestt.output.console import speed_line
from edgestt.server.listening import Limits
from edgestt.server.openai import responses
from edgestt.server.openai.errors import ApiError, invalid
from edgestt.server.openai.prompts import prompt_terms
from edgestt.server.openai.session import SessionSettings
from edgestt.server.openai.sockets import LARGEST_MESSAGE_BYTES, SMALL_MESSAGE_BYTES, MeteredSocket, signs_of_life
from edgestt.server.openai.storage import Storage
from edgestt.server.service import Service
from edgestt.server.warnings import collecting

_PIECE_BYTES = 1 << 15
_LARGEST_FIELDS_BYTES = 1 << 20
_MOST_VALUES = 1 << 16  # In one event. Each takes far more memory as an object than as text.


class RealtimeRoute:
    def __init__(self, service: Service, limits: Limits, storage: Storage) -> None:
        self._service = service
        self._limits = limits
        self._storage = storage
        self._large_messages = asyncio.Lock()

    async def answer(self, request: web.Request) -> web.StreamResponse:
        response = web.WebSocketResponse(
            protocols=["realtime"], max_msg_size=LARGEST_MESSAGE_BYTES, autoping=False, compress=False
        )
        await response.prepare(request)
        try:
            socket = MeteredSocket(request, response, self._large_messages, self._limits.idle_seconds)
            session = Session(self._service, socket, self._storage, sends_partials="partials" in request.query)
            await session.serve(is_beta="realtime=v1" in request.headers.get("OpenAI-Beta", ""))
        except (ConnectionError, TimeoutError):
            if request.transport:
                request.transport.abort()  # Closing would wait until the client has read all.
        return response


def _new_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex[:20]}"


class Session:
    """A turn is an item. Its one delta is its final text, since the second pass may change any word before that."""

    def __init__(self, service: Service, socket: MeteredSocket, storage: Storage, sends_partials: bool) -> None:
        self._service = service
        self._socket = socket
        self._storage = storage
        self._warnings: list[str] = []
        self._sends_partials = sends_partials
        self._id = _new_id("sess")
        self._settings = SessionSettings()
        self._pcm = PcmDecoder(self._settings.form)
        self._stream: Stream | None = None  # None while the buffer is empty.
        self._stream_start_seconds = 0.0
        self._seconds = 0.0
        self._item, self._previous_item = _new_id("item"), ""
        self._has_speech_started = False
        self._partial_text = ""

    async def serve(self, is_beta: bool) -> None:
        await self._send_settings("transcription_session.created" if is_beta else "session.created")
        async with signs_of_life(self._socket.send) if self._sends_partials else contextlib.nullcontext():
            with collecting(self._warnings):
                while await self._answer_next_event():
                    pass

    async def _answer_next_event(self) -> bool:
        """Return whether there was one."""
        event_id = None
        try:
            with contextlib.ExitStack() as files:
                event = await self._receive(files)
                if event is None:
                    return False
                event_id = event.get("event_id")
                await self._handle(event)
        except (EdgeSTTError, MemoryError) as error:
            await self._send("error", error=ApiError.of(error).fields() | {"event_id": event_id})
        return True

    async def _receive(self, files: contextlib.ExitStack) -> dict[str, Any] | None:
        """Its `audio` is decoded into a file, which for a large message is on disk."""
        async with self._socket.next_message() as message:
            if message is None:
                return None
            event = _parsed(message)
            text = event.pop("audio", None)
            if len(message) > SMALL_MESSAGE_BYTES and len(json.dumps(event)) > _LARGEST_FIELDS_BYTES:
                raise invalid(None, f"beside its audio, an event may have {_LARGEST_FIELDS_BYTES} bytes")
            with contextlib.suppress(TypeError, ValueError):
                event["audio"] = self._as_file(base64.b64decode(text, validate=True), files)
            return event

    def _as_file(self, audio: bytes, files: contextlib.ExitStack) -> IO[bytes]:
        if len(audio) <= SMALL_MESSAGE_BYTES:
            return io.BytesIO(audio)
        stored = files.enter_context(self._storage.new_file())
        self._storage.promise(stored, len(audio))
        stored.write(audio)
        return files.enter_context(stored.path.open("rb"))

    async def _handle(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "session.update" | "transcription_session.update" as kind:
                await self._update(self._settings.updated(event))
                await self._send_settings(f"{kind}d")
            case "input_audio_buffer.append":
                if "audio" not in event:
                    raise invalid("audio", "`audio` must be samples in base64")
                await self._append(event["audio"])
            case "input_audio_buffer.commit":
                await self._commit()
            case "input_audio_buffer.clear":
                self._drop_stream()
                await self._send("input_audio_buffer.cleared")
            case kind:
                raise invalid("type", f"this server only transcribes, and does not know the event {kind!r:.60}")

    async def _update(self, settings: SessionSettings) -> None:
        """They hold from the next turn on. Only a new format of the audio ends the turn that has begun."""
        fresh = await asyncio.to_thread(self._new_stream, settings)  # It says what the model cannot do.
        if self._stream and settings.form != self._settings.form:
            await self._commit()
        elif self._stream and settings != self._settings:
            self._stream.take_settings_from(fresh)
        self._settings = settings

    def _new_stream(self, settings: SessionSettings) -> Stream:
        recognizer = self._service.recognizer
        endpoints = recognizer.endpoints
        if settings.silence_milliseconds:
            endpoints = replace(endpoints, silence_seconds=settings.silence_milliseconds / 1000)
        words = [*settings.keywords, *prompt_terms(settings.prompt, recognizer.is_common_word)]
        return self._service.dictation_stream(
            live=True, requested_words=words, languages=settings.languages, endpoints=endpoints
        )

    async def _append(self, audio: IO[bytes]) -> None:
        if not self._stream:
            self._stream = await asyncio.to_thread(self._new_stream, self._settings)
            self._pcm = PcmDecoder(self._settings.form)
            self._stream_start_seconds = self._seconds
        while piece := audio.read(_PIECE_BYTES):
            if so_far := await asyncio.to_thread(self._hear, self._stream, piece):
                await self._follow(self._stream.take_segments(), so_far)

    def _hear(self, stream: Stream, audio: bytes) -> Result | None:
        samples, rate = self._pcm(audio), self._pcm.form.sample_rate
        stream.feed(samples, rate)
        self._service.turns.follow(self, stream.hears_speech)
        self._seconds += len(samples) / rate
        return stream.partial() if self._settings.finds_turns else None

    async def _follow(self, ended: list[Segment], so_far: Result) -> None:
        for segment in ended:
            await self._send_turn([segment], so_far)
        current = so_far.segments[len(ended) :]
        if current:
            await self._start_speech(current[0])
        if self._sends_partials and (text := responses.text_of(current)) != self._partial_text:
            self._partial_text = text
            await self._send("edgestt.partial", text=text, speed=speed_line(so_far))

    async def _commit(self) -> None:
        if not self._stream:
            raise ApiError(400, "the audio buffer is empty", code="input_audio_buffer_commit_empty")
        result = await asyncio.to_thread(self._stream.finish)
        await self._send_turn(result.segments, result)
        self._drop_stream()

    def _drop_stream(self) -> None:
        self._stream = None
        self._has_speech_started = False
        self._service.turns.follow(self, is_spoken=False)

    async def _start_speech(self, first: Segment) -> None:
        if not self._has_speech_started:
            self._has_speech_started = True
            start = self._milliseconds(first.start)
            await self._send("input_audio_buffer.speech_started", item_id=self._item, audio_start_ms=start)

    async def _send_turn(self, segments: Sequence[Segment], result: Result) -> None:
        item, text = self._item, responses.text_of(segments)
        if segments and self._settings.finds_turns:
            await self._start_speech(segments[0])
            end = self._milliseconds(segments[-1].end)
            await self._send("input_audio_buffer.speech_stopped", item_id=item, audio_end_ms=end)
        await self._send("input_audio_buffer.committed", item_id=item, previous_item_id=self._previous_item or None)
        kind, part = "conversation.item.input_audio_transcription", {"item_id": item, "content_index": 0}
        if text:
            await self._send(f"{kind}.delta", delta=text, **part)
        usage = responses.usage(segments[-1].end - segments[0].start if segments else 0)
        additions = responses.additions(replace(result, segments=tuple(segments)), self._warnings)
        self._warnings.clear()
        await self._send(f"{kind}.completed", transcript=text, usage=usage, **part, **additions)
        self._item, self._previous_item = _new_id("item"), item
        self._has_speech_started = False
        self._service.turns.follow(self, is_spoken=False)

    def _milliseconds(self, stream_seconds: float) -> int:
        return round(1000 * (self._stream_start_seconds + stream_seconds))

    async def _send_settings(self, kind: str) -> None:
        await self._send(kind, session={"id": self._id} | self._settings.described(self._service.recognizer.model))

    async def _send(self, kind: str, **fields: Any) -> None:
        await self._socket.send({"type": kind, "event_id": _new_id("event"), **fields})


def _parsed(data: str | bytes) -> dict[str, Any]:
    if (data.count(",") if isinstance(data, str) else data.count(b",")) > _MOST_VALUES:
        raise invalid(None, f"an event may hold {_MOST_VALUES} values")
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(data), dict):
            return event
    raise invalid(None, "each message must be one JSON object")
