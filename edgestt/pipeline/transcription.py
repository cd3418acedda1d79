"""One recording's way through a stream, or through a stream for each of its channels."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from edgestt.audio.mix import favouring_the_centre
from edgestt.audio.pcm import to_floats
from edgestt.audio.reader import Recording, open_audio
from edgestt.pipeline.stream import Stream
from edgestt.results import STAGES, Result, numbered_speaker, with_speaker
from edgestt.system.signals import in_one_step

Progress = Callable[[float, float | None], None]

_ARRAY_BLOCK_FRAMES = 1 << 16


class Transcription:
    """If reading is interrupted, `finish` still gives the text of all that was read."""

    def __init__(self, new_stream: Callable[[], Stream], split_channels: bool, progress: Progress | None) -> None:
        self._new_stream = new_stream
        self._split_channels = split_channels
        self._progress = progress
        self._streams = [new_stream()]
        self._reading_seconds = 0.0

    def read(self, recording: Recording, track: int | None, name: str | None = None) -> None:
        started = time.perf_counter()
        with open_audio(recording, track=track, name=name) as audio:
            self._reading_seconds += time.perf_counter() - started
            blocks = audio.blocks if self._split_channels else map(favouring_the_centre, audio.blocks)
            try:
                self._feed(self._timed(blocks), audio.sample_rate, audio.seconds)
            finally:
                self._reading_seconds -= audio.source.waited

    def read_array(self, samples: np.ndarray, sample_rate: int) -> None:
        if samples.ndim not in (1, 2) or samples.shape[1:] > samples.shape[:1]:
            self._streams[0].feed(samples, sample_rate)  # It says what is wrong with the shape, if anything.
            return
        blocks = (samples[at : at + _ARRAY_BLOCK_FRAMES] for at in range(0, len(samples), _ARRAY_BLOCK_FRAMES))
        if samples.ndim == 2 and not self._split_channels:
            blocks = (favouring_the_centre(to_floats(block)) for block in blocks)
        self._feed(blocks, sample_rate, len(samples) / sample_rate)

    def finish(self) -> Result:
        results = [stream.finish() for stream in self._streams]
        stages = {name: sum(each.stages[name] for each in results) for name in STAGES}
        reading = max(0.0, self._reading_seconds)
        stages["read"] += reading
        segments = results[0].segments
        if self._split_channels:
            labelled = [
                with_speaker(segment, numbered_speaker(index))
                for index, result in enumerate(results)
                for segment in result.segments
            ]
            segments = tuple(sorted(labelled, key=lambda segment: segment.start))
        compute_seconds = reading + sum(each.compute_seconds for each in results)
        return replace(results[0], segments=segments, stages=stages, compute_seconds=compute_seconds)

    def _timed(self, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        started = time.perf_counter()
        for block in blocks:
            self._reading_seconds += time.perf_counter() - started
            yield block
            started = time.perf_counter()

    def _feed(self, blocks: Iterator[np.ndarray], sample_rate: int, total_seconds: float | None) -> None:
        frames = 0
        for block in blocks:
            parts = list(block.T) if self._split_channels and block.ndim == 2 else [block]
            while len(self._streams) < len(parts):
                self._streams.append(self._new_stream())
            with in_one_step():
                for stream, part in zip(self._streams, parts, strict=True):
                    stream.feed(part, sample_rate)
            frames += len(block)
            if self._progress:
                self._progress(frames / sample_rate, total_seconds)
