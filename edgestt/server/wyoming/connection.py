"""One Wyoming client: its messages, within limits, and its request in progress."""

import asyncio
import contextlib
import json
import logging
import operator
import time
from collections.abc import AsyncIterator
from typing import cast

import numpy as np
from wyoming.asr import Transcribe, Transcript, TranscriptChunk, TranscriptStart, TranscriptStop
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import Describe
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect, Detection, NotDetected

from edgestt import AudioError, Waking
from edgestt.audio.pcm import PcmDecoder, PcmFormat
from edgestt.errors import EdgeSTTError
from edgestt.server.service import Service
from edgestt.server.wyoming.handover import Handovers, Offer, WakeAudio, continued_offer
from edgestt.server.wyoming.info import describe
from edgestt.server.wyoming.requests import Request, WakeRequest

LONGEST_HEADER_BYTES = 1 << 18
LARGEST_DATA_BYTES = 1 << 20
LARGEST_PAYLOAD_BYTES = 1 << 23
_PIECE_BYTES = 1 << 16  # A long message is decoded in pieces, so that other clients get their turns.
_ENCODINGS = {1: "u8", 2: "s16le", 3: "s24le", 4: "s32le"}

_log = logging.getLogger(__name__)


class ProtocolError(EdgeSTTError):
    """The client broke the protocol or a limit."""


class _LimitedReader:
    """The library reads whatever length a header claims, and takes rubbish for the end of the stream.

    So it is shown no payload. That is taken in pieces, which keeps a client's memory small.
    """

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self.at_end = False
        self.payload_left = 0

    async def readline(self) -> bytes:
        try:
            line = await self._reader.readline()
        except ValueError as error:
            raise ProtocolError(f"a header passes the limit of {LONGEST_HEADER_BYTES} bytes") from error
        self.at_end = not line
        if self.at_end:
            return line
        header = json.loads(line)
        self.payload_left = _checked_length(header.pop("payload_length", None) or 0, LARGEST_PAYLOAD_BYTES)
        return json.dumps(header).encode()

    async def readexactly(self, count: int) -> bytes:
        return await self._reader.readexactly(_checked_length(count, LARGEST_DATA_BYTES))

    async def payload_piece(self) -> bytes:
        piece = await self._reader.readexactly(min(self.payload_left, _PIECE_BYTES))
        self.payload_left -= len(piece)
        return piece


def _checked_length(count: int, most: int) -> int:
    if operator.index(count) > most:
        raise ProtocolError(f"a message of {count} bytes passes the limit of {most}")
    return max(count, 0)


def _audio_format(event: Event) -> PcmFormat:
    rate, width, channels = (event.data.get(key) for key in ("rate", "width", "channels"))
    if not (type(rate) is int and type(channels) is int and type(width) is int and width in _ENCODINGS):
        raise ProtocolError(f"{event.type} needs whole numbers for rate and channels, and a width of 1 to 4 bytes")
    return PcmFormat(rate, channels, _ENCODINGS[width])


class Connection:
    """`waiting_since` is when we began to wait for the client, or None while we work for it."""

    def __init__(
        self,
        service: Service,
        handovers: Handovers,
        idle_seconds: float,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.waiting_since: float | None = time.monotonic()
        self.writer = writer
        self._service = service
        self._handovers = handovers
        self._idle_seconds = idle_seconds
        self._reader = _LimitedReader(reader)
        self._request: Request | WakeRequest | None = None
        self._pcm: PcmDecoder | None = None  # A satellite may announce one format and send another.
        self._offers: list[Offer] = []
        self._wake_audio: WakeAudio | None = None
        self._wake_names: list[object] | None = None  # A list once the client has asked for the wake service.
        self._requested_words: list[object] = []
        self._language: str | None = None
        self._start_milliseconds: int | None = None  # The client's own time at the audio's start.

    async def serve(self) -> None:
        while True:
            async with self._waiting():
                await self.writer.drain()
                event = await self._read()
            if event is None:
                return
            await self._handle(event)
            async for _ in self._payload():  # One that was not wanted.
                pass

    @contextlib.asynccontextmanager
    async def _waiting(self) -> AsyncIterator[None]:
        self.waiting_since = time.monotonic()
        try:
            async with asyncio.timeout(self._idle_seconds):
                yield
        except TimeoutError:
            raise ProtocolError(f"it was idle for {self._idle_seconds:g} s") from None
        self.waiting_since = None

    async def _payload(self) -> AsyncIterator[bytes]:
        while self._reader.payload_left:
            async with self._waiting():
                piece = await self._reader.payload_piece()
            yield piece

    async def send(self, message: Eventable) -> None:
        """This never waits for a client that does not read; `serve` does that, under its time limit."""
        await async_write_event(message.event(), cast(asyncio.StreamWriter, _Unwaiting(self.writer)))

    async def _read(self) -> Event | None:
        try:
            event = await async_read_event(cast(asyncio.StreamReader, self._reader))
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
            event = None
        if not self._reader.at_end and not (event and isinstance(event.data, dict)):
            raise ProtocolError("it sent something that is not a Wyoming event")
        return event

    async def _handle(self, event: Event) -> None:
        """As the protocol asks, unknown events are dropped."""
        if Describe.is_type(event.type):
            await self.send(describe(self._service))
        elif Ping.is_type(event.type):
            await self.send(Pong(Ping.from_event(event).text))
        elif Detect.is_type(event.type):
            names = event.data.get("names") or []
            self._request, self._wake_names = None, names if isinstance(names, list) else [names]
        elif Transcribe.is_type(event.type):
            self._request = self._wake_names = None
            self._language = event.data.get("language") or None
            lists = [event.data.get("transcript_names"), event.data.get("transcript_terms")]
            self._requested_words = [word for words in lists if isinstance(words, list) for word in words]
        elif AudioStart.is_type(event.type):
            _audio_format(event)
            await self._begin(event)
        elif AudioChunk.is_type(event.type):
            await self._hear(event)
        elif AudioStop.is_type(event.type):
            await self._finish(event)

    async def _begin(self, event: Event) -> Request | WakeRequest:
        request: Request | WakeRequest
        if self._wake_names is None:
            self._offers = self._handovers.claim()
            request = await asyncio.to_thread(Request, self._service, self._requested_words, self._language)
            await self.send(TranscriptStart(language=request.language))
        else:
            request = await asyncio.to_thread(WakeRequest, self._service, self._wake_names)
        self._request = request
        self._pcm = self._wake_audio = self._start_milliseconds = None
        self._note_start(event)
        return request

    def _note_start(self, event: Event) -> None:
        if self._start_milliseconds is None and type(event.data.get("timestamp")) is int:
            self._start_milliseconds = event.data["timestamp"]

    async def _hear(self, event: Event) -> None:
        form = _audio_format(event)
        request = self._request or await self._begin(event)
        self._note_start(event)
        pcm = self._pcm = self._pcm or PcmDecoder(form)
        if form != pcm.form:
            raise AudioError(f"the audio changed from {pcm.form} to {form} within an utterance")
        async for piece in self._payload():
            if self.writer.is_closing():
                raise ConnectionResetError
            if isinstance(request, WakeRequest):
                await self._seek_wakings(request, pcm(piece), form.sample_rate)
            else:
                await self._transcribe(request, pcm(piece), form.sample_rate)

    async def _seek_wakings(self, request: WakeRequest, samples: np.ndarray, sample_rate: int) -> None:
        audio = self._wake_audio = self._wake_audio or WakeAudio(sample_rate)
        audio.idle_since = None
        audio.history.add(samples.mean(axis=1))
        wakings = await asyncio.to_thread(request.hear, samples, sample_rate)
        audio.idle_since = time.monotonic()
        for waking in wakings:
            self._handovers.offer(audio, waking)
        await self._send_detections(wakings)

    async def _transcribe(self, request: Request, samples: np.ndarray, sample_rate: int) -> None:
        offers, self._offers = self._offers, []
        if offers and (offer := await continued_offer(offers, samples.mean(axis=1), sample_rate)):
            await asyncio.to_thread(request.expect_waking, offer.waking.wake, offer.waking.end - offer.start_seconds)
            samples = np.concatenate([offer.samples[:, None].repeat(samples.shape[1], axis=1), samples])
        elif any(offer.holds_speech for offer in offers):
            request.may_be_cut = True
            _log.warning("a command began before its wake phrase was detected, but on which satellite is unclear")
        text = await asyncio.to_thread(request.hear, samples, sample_rate)
        # Each chunk replaces the last, so a client that is not reading yet misses nothing.
        if text != request.text_sent and not self.writer.transport.get_write_buffer_size():
            request.text_sent = text
            await self.send(TranscriptChunk(text))

    async def _finish(self, event: Event) -> None:
        request = self._request or await self._begin(event)
        self._request, self._requested_words, self._language = None, [], None
        if isinstance(request, WakeRequest):
            await self._send_detections(await asyncio.to_thread(request.finish))
            if not request.has_woken:
                await self.send(NotDetected())
            return
        recent, whole = await asyncio.to_thread(request.finish)
        if recent != request.text_sent:
            await self.send(TranscriptChunk(recent))
        await self.send(Transcript(whole, language=request.language))
        await self.send(TranscriptStop())

    async def _send_detections(self, wakings: list[Waking]) -> None:
        for waking in wakings:
            timestamp = (self._start_milliseconds or 0) + round(1000 * waking.end)
            await self.send(Detection(name=waking.wake, timestamp=timestamp))


class _Unwaiting:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer

    def writelines(self, parts: tuple[bytes, ...]) -> None:
        self.write(b"".join(parts))

    def write(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    async def drain(self) -> None:
        """Return at once."""
