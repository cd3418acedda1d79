"""Compressed audio and video, through FFmpeg's libraries."""

import io
from collections.abc import Iterator
from typing import IO, Any

import av
import numpy as np

from edgestt.audio.pcm import check_shape
from edgestt.audio.source import Audio, Source
from edgestt.errors import AudioError

# No file may lead the library to another file, or to the network.
_OPTIONS = {"protocol_whitelist": "none"}
_PIPE_OPTIONS = {"probesize": "4096"}  # A live stream should begin at once.
_SMALLEST_GAP_SECONDS = 0.1
_LONGEST_GAP_SECONDS = 600.0  # A longer jump is a broken clock.
_FRAMES_THAT_CONVINCE = 3
# Before version 19, PyAV must be told to accept tags that are not UTF-8. Later ones refuse the argument.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


def _open(file: IO[bytes] | Source, options: dict[str, str]) -> Any:
    return av.open(file, "r", container_options=options, **_LENIENT_TAGS)


def is_compressed(start: bytes) -> bool:
    """For a stream with no signature, such as MP3 from a radio: whether its first bytes can be decoded."""
    try:
        with _open(io.BytesIO(start), _OPTIONS) as container:
            frames = zip(range(_FRAMES_THAT_CONVINCE), container.decode(audio=0), strict=False)
            return len(list(frames)) == _FRAMES_THAT_CONVINCE
    except (av.FFmpegError, IndexError):
        return False


def open_compressed(source: Source, file: IO[bytes] | None, track: int | None) -> tuple[Any, Audio]:
    """The container, which must be closed, and one of its tracks. With no `file`, the source is read as it arrives."""
    try:
        container = _open(file, _OPTIONS) if file else _open(source, _OPTIONS | _PIPE_OPTIONS)
    except av.FFmpegError as error:
        raise AudioError(f"it is not audio in any format that we know ({error.strerror}); convert it to WAV") from error
    try:
        reader = _TrackReader(source, container, _choose_track(source, list(container.streams.audio), track))
    except AudioError:
        container.close()
        raise
    seconds = container.duration / av.time_base if container.duration else None
    return container, Audio(reader.sample_rate, seconds, reader.blocks(), source)


def _choose_track(source: Source, tracks: list[Any], number: int | None) -> Any:
    if not tracks:
        raise AudioError("it has no audio track")
    if number is None:
        marked = [each for each in tracks if each.disposition & av.stream.Disposition.default]
        number = 1 + tracks.index(marked[0]) if marked else 1
        if len(tracks) > 1:
            way_out = "choose another by its number (--track N, or `track`)"
            source.warn(f"it has {len(tracks)} audio tracks, and only track {number} is read; {way_out}")
    if number > len(tracks):
        raise AudioError(f"it has no audio track {number}; the last is {len(tracks)}")
    if tracks[number - 1].codec_context is None:
        raise AudioError(f"its audio track {number} is in a format that we do not know; convert it to WAV")
    return tracks[number - 1]


class _TrackReader:
    """Gives one track in the shape with which it begins, with silence wherever its clock skips ahead."""

    def __init__(self, source: Source, container: Any, track: Any) -> None:
        self._source = source
        self._damage: tuple[float, str] | None = None
        self._samples_given = 0
        self._origin = (container.start_time or 0) / av.time_base  # What the file's clock showed at our 0.
        self.sample_rate = 1
        self._frames = self._decode(container, track)
        self._first = next(self._frames, None)
        if self._first is None:
            source.report_damage(0, self._damage[1] if self._damage else "its track has no samples")
            return
        self.sample_rate, self._layout = self._first.sample_rate, self._first.layout
        check_shape(self.sample_rate, self._layout.nb_channels)

    @property
    def _seconds_given(self) -> float:
        return self._samples_given / self.sample_rate

    def blocks(self) -> Iterator[np.ndarray]:
        frame, shape, converter = self._first, None, av.AudioResampler()
        while frame is not None:
            if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):  # Files were joined.
                converter = av.AudioResampler("flt", self._layout, self.sample_rate)
            yield from self._silence_before(frame)
            frame.pts = None
            for converted in converter.resample(frame):
                self._samples_given += converted.samples
                yield converted.to_ndarray().reshape(converted.samples, -1)
            frame = next(self._frames, None)
        if self._damage:
            seconds, reason = self._damage
            self._source.warn(f"it is damaged near {seconds:.1f} s ({reason}); all that could be decoded was read")

    def _decode(self, container: Any, track: Any) -> Iterator[Any]:
        try:
            for packet in container.demux(track):
                try:
                    yield from packet.decode()
                except av.FFmpegError as error:
                    self._damage = self._damage or (self._seconds_given, str(error.strerror))
        except av.FFmpegError as error:
            self._source.report_damage(self._seconds_given, str(error.strerror))

    def _silence_before(self, frame: Any) -> Iterator[np.ndarray]:
        gap = 0.0 if frame.time is None else frame.time - self._origin - self._seconds_given
        if abs(gap) < _SMALLEST_GAP_SECONDS:
            return
        if not 0 < gap <= _LONGEST_GAP_SECONDS:
            if gap > 0:
                self._source.warn(f"its clock skips {gap:.0f} s at {self._seconds_given:.1f} s; times leave that out")
            self._origin += gap
            return
        count = round(gap * self.sample_rate)
        self._samples_given += count
        for start in range(0, count, self.sample_rate):
            yield np.zeros((min(self.sample_rate, count - start), self._layout.nb_channels), np.float32)
