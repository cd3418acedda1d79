"""One Wyoming client: its messages, within limits, and its utterance in progress."""

import asyncio
import time
from typing import cast

from wyoming.asr import Transcribe, Transcript, TranscriptChunk, TranscriptStart, TranscriptStop
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong

from edgestt import AudioError, Recognizer, Result
from edgestt.audio.pcm import PcmDecoder, PcmFormat
from edgestt.errors import EdgeSTTError
from edgestt.output.style import in_style, on_one_line

LONGEST_HEADER_BYTES = 1 << 18
LARGEST_PART_BYTES = 1 << 23
_PIECE_BYTES = 1 << 16  # A long message is decoded in pieces, so that other clients get their turns.
_ENCODINGS = {1: "u8", 2: "s16le", 3: "s24le", 4: "s32le"}


class ProtocolError(EdgeSTTError):
    """The client broke the protocol or a limit."""


class _LimitedReader:
    """The library reads whatever length a header claims, and takes rubbish for the end of the stream."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self.at_end = False

    async def readline(self) -> bytes:
        try:
            line = await self._reader.readline()
        except ValueError as error:
            raise ProtocolError(f"a header passes the limit of {LONGEST_HEADER_BYTES} bytes") from error
        self.at_end = not line
        return line

    async def readexactly(self, count: int) -> bytes:
        if count > LARGEST_PART_BYTES:
            raise ProtocolError(f"a message of {count} bytes passes the limit of {LARGEST_PART_BYTES}")
        return await self._reader.readexactly(count)


def _audio_format(event: Event) -> PcmFormat:
    rate, width, channels = (event.data.get(key) for key in ("rate", "width", "channels"))
    if not (type(rate) is int and type(channels) is int and type(width) is int and width in _ENCODINGS):
        raise ProtocolError(f"{event.type} needs whole numbers for rate and channels, and a width of 1 to 4 bytes")
    return PcmFormat(rate, channels, _ENCODINGS[width])


class _Utterance:
    def __init__(self, recognizer: Recognizer, form: PcmFormat) -> None:
        self.pcm = PcmDecoder(form)
        self.stream = recognizer.stream()
        self.text_sent = ""

    def hear(self, data: bytes) -> Result:
        self.stream.feed(self.pcm(data), self.pcm.form.sample_rate)
        return self.stream.partial()


class Connection:
    """`waiting_since` is when we began to wait for the client, or None while we work for it."""

    def __init__(
        self, recognizer: Recognizer, info: Info, style: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.waiting_since: float | None = time.monotonic()
        self.writer = writer
        self._recognizer = recognizer
        self._info = info
        self._style = style
        self._language = info.asr[0].models[0].languages[0]
        self._reader = _LimitedReader(reader)
        self._utterance: _Utterance | None = None

    async def serve(self, idle_seconds: float) -> None:
        while True:
            self.waiting_since = time.monotonic()
            try:
                async with asyncio.timeout(idle_seconds):
                    await self.writer.drain()
                    event = await self._read()
            except TimeoutError:
                raise ProtocolError(f"it was idle for {idle_seconds:g} s") from None
            if event is None:
                return
            self.waiting_since = None
            await self._handle(event)

    async def send(self, message: Eventable) -> None:
        """This never waits for a client that does not read; `serve` does that, under its time limit."""
        await async_write_event(message.event(), cast(asyncio.StreamWriter, _Unwaiting(self.writer)))

    def _text(self, result: Result) -> str:
        return on_one_line(in_style(result, self._style))

    async def _read(self) -> Event | None:
        try:
            event = await async_read_event(cast(asyncio.StreamReader, self._reader))
        except (AttributeError, KeyError, TypeError, RecursionError):
            event = None
        if not self._reader.at_end and not (event and isinstance(event.data, dict)):
            raise ProtocolError("it sent something that is not a Wyoming event")
        return event

    async def _handle(self, event: Event) -> None:
        """As the protocol asks, unknown events are dropped."""
        if Describe.is_type(event.type):
            await self.send(self._info)
        elif Ping.is_type(event.type):
            await self.send(Pong(Ping.from_event(event).text))
        elif Transcribe.is_type(event.type):
            self._utterance = None
        elif AudioStart.is_type(event.type):
            await self._begin(_audio_format(event))
        elif AudioChunk.is_type(event.type):
            await self._hear(_audio_format(event), event.payload or b"")
        elif AudioStop.is_type(event.type):
            await self._finish()

    async def _begin(self, form: PcmFormat) -> _Utterance:
        self._utterance = _Utterance(self._recognizer, form)
        await self.send(TranscriptStart(language=self._language))
        return self._utterance

    async def _hear(self, form: PcmFormat, data: bytes) -> None:
        utterance = self._utterance or await self._begin(form)
        if form != utterance.pcm.form:
            raise AudioError(f"the audio changed from {utterance.pcm.form} to {form} within an utterance")
        for start in range(0, len(data), _PIECE_BYTES):
            if self.writer.is_closing():
                raise ConnectionResetError
            text = self._text(await asyncio.to_thread(utterance.hear, data[start : start + _PIECE_BYTES]))
            # Each chunk replaces the last, so a client that is not reading yet misses nothing.
            if text != utterance.text_sent and not self.writer.transport.get_write_buffer_size():
                utterance.text_sent = text
                await self.send(TranscriptChunk(text))

    async def _finish(self) -> None:
        utterance = self._utterance or await self._begin(PcmFormat(self._recognizer.sample_rate, 1, "s16le"))
        self._utterance = None
        text = self._text(await asyncio.to_thread(utterance.stream.finish))
        if text != utterance.text_sent:
            await self.send(TranscriptChunk(text))
        await self.send(Transcript(text, language=self._language))
        await self.send(TranscriptStop())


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
