"""WAV files, read without seeking, and without trusting the sizes that pipes and killed recorders leave."""

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from edgestt.audio.pcm import PcmDecoder, PcmFormat
from edgestt.audio.source import BLOCK_BYTES, Audio, Source
from edgestt.errors import AudioError

_RIFF_BYTES = 12
_EXTENSIBLE = 0xFFFE
_ENCODINGS = {
    (1, 1): "u8",
    (1, 2): "s16le",
    (1, 3): "s24le",
    (1, 4): "s32le",
    (3, 4): "f32le",
    (3, 8): "f64le",
    (6, 1): "alaw",
    (7, 1): "mulaw",
}
# Recorders that cannot seek write a size near 2 GiB (arecord, sox) or 4 GiB (ffmpeg).
_PLACEHOLDERS = (range(0x7FFF_0000, 0x8001_0000), range(0xFFFF_0000, 1 << 32))
_LARGEST_HEADER = 1 << 26
_CHUNK_AFTER_SAMPLES = re.compile(rb"\0?(?:[A-Za-z][\w ]{3}.{3}\0|TAG|ID3)", re.DOTALL)
_START = re.compile(rb"RIFF....WAVE", re.DOTALL)
_LONGEST_TAGS = 1 << 20


@dataclass(frozen=True)
class WavHeader:
    """`closed` says that the file's own size leaves room for chunks after the samples, so `data_bytes` is final."""

    form: PcmFormat
    data_bytes: int | None
    closed: bool


def open_wav(source: Source) -> Audio | None:
    """None, with nothing taken from the source, if it is not a WAV file of plain samples."""
    header = _take_header(source)
    if header is None:
        return None
    form, size = header.form, source.bytes_left()
    seconds = size and size / form.frame_bytes / form.sample_rate
    return Audio(form.sample_rate, seconds, _blocks(source, header), source)


def _take_header(source: Source) -> WavHeader | None:
    if not _START.match(source.peek(_RIFF_BYTES)):
        return None
    seen = bytearray()

    def read(count: int) -> bytes:
        seen.extend(data := source.exactly(count))
        return data

    header = _read_header(read(_RIFF_BYTES), read)
    if header is None:
        source.put_back(bytes(seen))
    return header


def _blocks(source: Source, first: WavHeader) -> Iterator[np.ndarray]:
    """Files that were joined end to end are read one after the other."""
    header, frames, rate = first, 0, first.form.sample_rate
    while True:
        for block in map(PcmDecoder(header.form), _sample_bytes(source, header)):
            frames += len(block)
            yield block
        following = source.exactly(_LONGEST_TAGS)
        if not (joined := _START.search(following)):
            return
        source.put_back(following[joined.start() :])
        next_header = _take_header(source)
        if not next_header or (next_header.form.sample_rate, next_header.form.channels) != (rate, first.form.channels):
            source.warn(f"a WAV file of another format follows at {frames / rate:.1f} s, and is left out; split them")
            return
        header = next_header


def _sample_bytes(source: Source, header: WavHeader) -> Iterator[bytes]:
    if header.data_bytes is not None:
        left = header.data_bytes
        while left and (data := source.read(min(left, BLOCK_BYTES))):
            left -= len(data)
            yield data
        if left >= header.form.frame_bytes:
            missing = left / header.form.frame_bytes / header.form.sample_rate
            source.warn(f"it is cut short: {missing:.2f} s that its header promises are missing")
        following = source.peek(_RIFF_BYTES + 1)
        is_over = len(following) < 9 or _CHUNK_AFTER_SAMPLES.match(following) or _START.search(following)
        if header.closed or is_over:
            return
        source.warn("it holds more audio than its header says; reading all of it")
    yield from source.rest()


def _read_header(start: bytes, read: Callable[[int], bytes]) -> WavHeader | None:
    """Read on from the first twelve bytes to the first sample. None means that the samples are compressed."""
    position, form = _RIFF_BYTES, None
    while len(chunk := read(8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        position += 8
        if name == b"data":
            if form is None:
                return None
            riff_end = 8 + int.from_bytes(start[4:8], "little")
            closed = position + size + 8 <= riff_end < _PLACEHOLDERS[0].start
            unknown = not closed and (size == 0 or any(size in span for span in _PLACEHOLDERS))
            return WavHeader(form, None if unknown else size, closed)
        position += size + size % 2
        if position > _LARGEST_HEADER:
            break
        body = read(size + size % 2)
        if name == b"fmt " and len(body) >= 16:
            tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", body)
            if tag == _EXTENSIBLE:
                tag = int.from_bytes(body[24:26], "little")
            encoding = _ENCODINGS.get((tag, (bits + 7) // 8))
            if encoding is None:
                return None
            form = PcmFormat(rate, channels, encoding)
    raise AudioError("its WAV header is cut short or damaged; copy or record it again")
