"""Live transcription over OpenAI's realtime WebSocket."""

import asyncio
import base64
import contextlib
import json
import uuid
from collections.abc import Sequence
from typing import Any

from aiohttp import WSMsgType, web

from edgestt import EdgeSTTError, Result, Segment, Stream
from edgestt.audio.pcm import PcmDecoder
from edgestt.output.console import speed_line
from edgestt.server.listening import Limits
from edgestt.server.openai import responses
from edgestt.server.openai.errors import ApiError, invalid
from edgestt.server.openai.session import SessionSettings
from edgestt.server.service import Service

LARGEST_MESSAGE_BYTES = 1 << 24  # OpenAI's own limit is 15 MB.
_PIECE_BYTES = 1 << 15


async def answer_realtime(service: Service, limits: Limits, request: web.Request) -> web.StreamResponse:
    """A client may stay silent between turns, as long as it answers pings."""
    socket = web.WebSocketResponse(
        protocols=["realtime"], max_msg_size=LARGEST_MESSAGE_BYTES, heartbeat=limits.idle_seconds, compress=False
    )
    await socket.prepare(request)
    session = Session(service, socket, limits.idle_seconds, sends_partials="partials" in request.query)
    with contextlib.suppress(ConnectionError, TimeoutError):
        await session.serve(is_beta="realtime=v1" in request.headers.get("OpenAI-Beta", ""))
    return socket


def _new_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex[:20]}"


class Session:
    """A turn is an item. Its one delta is its final text, since the second pass may change any word before that."""

    def __init__(
        self, service: Service, socket: web.WebSocketResponse, idle_seconds: float, sends_partials: bool
    ) -> None:
        self._service = service
        self._socket = socket
        self._idle_seconds = idle_seconds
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
        async for message in self._socket:
            if message.type == WSMsgType.ERROR:
                return
            event: dict[str, Any] = {}
            try:
                event = _parsed(message.data)
                await self._handle(event)
            except (EdgeSTTError, MemoryError) as error:
                await self._send("error", error=ApiError.of(error).fields() | {"event_id": event.get("event_id")})

    async def _handle(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "session.update" | "transcription_session.update" as kind:
                await self._update(self._settings.updated(event))
                await self._send_settings(f"{kind}d")
            case "input_audio_buffer.append":
                await self._append(_audio_of(event))
            case "input_audio_buffer.commit":
                await self._commit()
            case "input_audio_buffer.clear":
                self._drop_stream()
                await self._send("input_audio_buffer.cleared")
            case kind:
                raise invalid("type", f"this server only transcribes, and does not know the event {kind!r:.60}")

    async def _update(self, settings: SessionSettings) -> None:
        """They hold from the next turn on, so a turn that has begun ends here."""
        await asyncio.to_thread(self._new_stream, settings)  # It says what the model cannot do.
        if self._stream and settings != self._settings:
            await self._commit()
        self._settings = settings

    def _new_stream(self, settings: SessionSettings) -> Stream:
        return self._service.dictation_stream(
            live=True, requested_words=settings.requested_words, language=settings.language
        )

    async def _append(self, audio: bytes) -> None:
        if not self._stream:
            self._stream = await asyncio.to_thread(self._new_stream, self._settings)
            self._pcm = PcmDecoder(self._settings.form)
            self._stream_start_seconds = self._seconds
            self._service.turns.begin_command(self)
        for start in range(0, len(audio), _PIECE_BYTES):
            if so_far := await asyncio.to_thread(self._hear, self._stream, audio[start : start + _PIECE_BYTES]):
                await self._follow(self._stream.take_segments(), so_far)

    def _hear(self, stream: Stream, audio: bytes) -> Result | None:
        samples, rate = self._pcm(audio), self._pcm.form.sample_rate
        stream.feed(samples, rate)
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
        self._service.turns.end_command(self)

    async def _start_speech(self, first: Segment) -> None:
        if not self._has_speech_started:
            self._has_speech_started = True
            self._service.turns.begin_command(self)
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
        await self._send(f"{kind}.completed", transcript=text, usage=usage, **part, **responses.speed(result))
        self._item, self._previous_item = _new_id("item"), item
        self._has_speech_started = False
        self._service.turns.end_command(self)

    def _milliseconds(self, stream_seconds: float) -> int:
        return round(1000 * (self._stream_start_seconds + stream_seconds))

    async def _send_settings(self, kind: str) -> None:
        await self._send(kind, session={"id": self._id} | self._settings.described(self._service.recognizer.model))

    async def _send(self, kind: str, **fields: Any) -> None:
        async with asyncio.timeout(self._idle_seconds):
            await self._socket.send_json({"type": kind, "event_id": _new_id("event"), **fields})


def _parsed(data: str | bytes) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(data), dict):
            return event
    raise invalid(None, "each message must be one JSON object")


def _audio_of(event: dict[str, Any]) -> bytes:
    try:
        return base64.b64decode(event["audio"], validate=True)
    except (KeyError, TypeError, ValueError):
        raise invalid("audio", "`audio` must be samples in base64") from None
