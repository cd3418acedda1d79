"""Open audio by its content, and read it in blocks."""

import contextlib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, cast

import numpy as np

from edgestt.audio import wav
from edgestt.audio.pcm import PcmDecoder, PcmFormat, check_shape, is_sample
from edgestt.audio.source import Audio, Source
from edgestt.errors import AudioError, naming

Recording = str | os.PathLike[str] | bytes | IO[bytes]

STANDARD_INPUT = "-"
_START_BYTES = 64
_PROBE_BYTES = 8192
_BLOCK_FRAMES = 4096
_JOINED_FRAMES = 1 << 15
_UNKNOWN_LENGTH = 1 << 62
_SIGNATURE = re.compile(rb"RIFF|RF64|fLaC|OggS|ID3|FORM|FLV|caff|\.snd|#!AMR|\x1a\x45\xdf\xa3|....ftyp", re.DOTALL)
_FRAME_SYNC = re.compile(rb"\xff[\xe2\xe3\xf0-\xfd]|\x47\x40|\x0b\x77")  # MP3, AAC, MPEG-TS, AC-3; or by chance.
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doc|html|\?xml|head)", re.IGNORECASE)
_PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|\[playlist]|https?://)", re.IGNORECASE)
_LOSSY = ("MP3", "OGG")  # libsndfile opens these, but stops early in many.


@contextlib.contextmanager
def open_audio(
    recording: Recording, raw: PcmFormat | None = None, track: int | None = None, name: str | None = None
) -> Iterator[Audio]:
    """Open a file, a pipe, standard input, a file's bytes or a file object. Tracks count from 1.

    With `raw`, the audio is live: it is read as it arrives, and what has no signature is taken as samples in that
    format. An AudioError raised while it is open gains the recording's own name, or `name`.
    """
    name = name or _name(recording)
    with naming(name, AudioError), contextlib.ExitStack() as stack:
        try:
            source = Source(cast(io.FileIO, stack.enter_context(_file(recording))), name)
            audio = _open(source, raw, track, stack)
        except IsADirectoryError as error:
            raise AudioError("it is a folder; give a file in it") from error
        except OSError as error:
            raise AudioError(error.strerror or error) from error
        blocks = _joined(audio.blocks) if source.is_regular else audio.blocks
        yield replace(audio, blocks=_finite(blocks, source))


def _name(recording: Recording) -> str:
    if isinstance(recording, str | os.PathLike):
        return "standard input" if recording == STANDARD_INPUT else os.fsdecode(recording)
    return str(getattr(recording, "name", "the audio"))


def _file(recording: Recording) -> IO[bytes]:
    if isinstance(recording, str) and recording == STANDARD_INPUT:
        return open(0, "rb", buffering=0, closefd=False)
    if isinstance(recording, str | os.PathLike):
        if "\0" in os.fsdecode(recording):
            raise AudioError("a file's name cannot hold a zero byte")
        return open(recording, "rb", buffering=0)
    given = io.BytesIO(recording) if isinstance(recording, bytes | bytearray | memoryview) else recording
    if not hasattr(given, "read") or not isinstance(given.read(0), bytes):
        raise AudioError(f"expected a path, a file's bytes, a binary file or an array, not {type(recording).__name__}")
    return _on_disk(given)


def _on_disk(given: IO[bytes] | Source) -> IO[bytes]:
    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    shutil.copyfileobj(cast(IO[bytes], given), file)
    file.seek(0)
    return file


def _open(source: Source, raw: PcmFormat | None, track: int | None, stack: contextlib.ExitStack) -> Audio:
    if source.file.isatty():
        raise AudioError("it is a terminal; pipe audio into it, or name a file")
    start = source.peek(_START_BYTES)
    if raw and not _has_a_format(start, source):
        return Audio(raw.sample_rate, None, map(PcmDecoder(raw), source.rest()), source)
    if not start:
        raise AudioError("it is empty (0 bytes); record or download it again")
    if _WEB_PAGE.match(start):
        raise AudioError("it is a web page, not audio; download it again")
    if _PLAYLIST.match(start):
        raise AudioError("it is a playlist, not audio; give the files that it names")
    has_one_track = track in (None, 1)
    if has_one_track and (audio := wav.open_wav(source)):
        return audio

    file: IO[bytes] | None = None
    if source.is_regular or not raw:
        # Some formats keep their index at the end, so a pipe goes to disk first.
        file = source.file if source.is_regular else stack.enter_context(_on_disk(source))
        file.seek(0)
        if has_one_track and (audio := _through_libsndfile(source, file, stack)):
            return audio
        file.seek(0)
    from edgestt.audio.compressed import open_compressed  # It is slow to load.

    container, audio = open_compressed(source, file, track)
    stack.callback(container.close)
    return audio


def _has_a_format(start: bytes, source: Source) -> bool:
    if not _FRAME_SYNC.match(start):
        return bool(_SIGNATURE.match(start))
    from edgestt.audio.compressed import is_compressed

    return is_compressed(source.peek(_PROBE_BYTES))


def _through_libsndfile(source: Source, file: IO[bytes], stack: contextlib.ExitStack) -> Audio | None:
    """Lossless and old formats. It starts far sooner than FFmpeg."""
    if _FRAME_SYNC.match(start := file.read(3)) or start == b"ID3":  # Its MP3 decoder would print to the terminal.
        return None
    file.seek(0)
    try:
        import soundfile
    except OSError as error:
        raise AudioError(f"it is not WAV, and libsndfile is missing ({error}): apt install libsndfile1") from error
    try:
        sound = stack.enter_context(soundfile.SoundFile(os.dup(file.fileno())))
    except soundfile.LibsndfileError:
        return None
    if sound.format in _LOSSY or not 0 < sound.frames < _UNKNOWN_LENGTH:
        return None
    check_shape(sound.samplerate, sound.channels)

    def blocks() -> Iterator[np.ndarray]:
        frames = 0
        try:
            # Blocks are small because one that holds damage is lost whole.
            while len(block := sound.read(_BLOCK_FRAMES, "float32", always_2d=True)):
                frames += len(block)
                yield block
        except soundfile.LibsndfileError as error:
            source.report_damage(frames / sound.samplerate, error.error_string)

    return Audio(sound.samplerate, sound.frames / sound.samplerate, blocks(), source)


def _joined(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """A codec's blocks are some 20 ms long, and each block has a fixed cost in every later stage."""
    waiting, frames = [], 0
    for block in blocks:
        waiting.append(block)
        frames += len(block)
        if frames >= _JOINED_FRAMES:
            yield np.concatenate(waiting)
            waiting, frames = [], 0
    if waiting:
        yield np.concatenate(waiting)


def _finite(blocks: Iterator[np.ndarray], source: Source) -> Iterator[np.ndarray]:
    has_warned = False
    for block in blocks:
        if not (is_good := is_sample(block)).all():
            if not has_warned:
                source.warn("some samples are infinite or not numbers, and count as silence; is the format right?")
            has_warned = True
            block = np.where(is_good, block, np.float32(0))
        yield block
