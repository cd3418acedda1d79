"""The stages that one run of speech passes through, for the models that have a CTC first pass."""

import contextlib
import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from edgestt.decoding.attention.state import AttentionDecoder
from edgestt.decoding.chunk import Chunk, Stage
from edgestt.decoding.second_pass import SecondPass, SegmentAssembly
from edgestt.decoding.settings import DecodingSettings
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.file_chunker import FileChunker
from edgestt.pipeline.first_pass import FirstPass
from edgestt.pipeline.live_chunker import LiveChunker
from edgestt.results import Segment


@dataclass(frozen=True)
class Effort:
    """What a stream gives up when it falls behind. With no `beam_width`, the beam stays as it is."""

    beam_width: int | None = None
    skips_second_pass: bool = False


class Pipeline(Protocol):
    """Turns one run of speech into segments, whose times count from the run's start."""

    def push(self, samples: np.ndarray) -> list[Segment]:
        """Return the segments that have ended."""

    def finish(self, silent_seconds: float) -> list[Segment]:
        """The gate heard no speech in the last so many seconds."""

    def partial(self) -> list[Segment]:
        """The text that has not ended."""

    def has_whole_phrase(self) -> bool:
        """Whether a listed sentence has been said that nothing can extend."""

    def samples_wanted(self) -> int:
        """With fewer than so many more, nothing that it returns can change. It may say too few."""

    def set_effort(self, effort: Effort) -> None: ...


class OnePassPipeline:
    def __init__(self, first_pass: FirstPass, settings: DecodingSettings, clock: Clock) -> None:
        self._first_pass = first_pass
        self._settings = settings
        self._clock = clock

    def push(self, samples: np.ndarray) -> list[Segment]:
        return self._verified([segment for output in self._first_pass.push(samples) for segment in output.ended])

    def finish(self, silent_seconds: float) -> list[Segment]:
        ended = [segment for output in self._first_pass.finish() for segment in output.ended]
        return self._verified(ended + self._first_pass.end())

    def partial(self) -> list[Segment]:
        return self._first_pass.partial()

    def has_whole_phrase(self) -> bool:
        return self._first_pass.has_whole_phrase()

    def samples_wanted(self) -> int:
        return self._first_pass.samples_wanted()

    def set_effort(self, effort: Effort) -> None:
        if effort.beam_width:
            self._first_pass.segmenter.search.set_beam_width(effort.beam_width)

    def _verified(self, ended: list[Segment]) -> list[Segment]:
        grammar = self._settings.vocabulary.phrases
        if not (grammar and ended):
            return ended
        from edgestt.decoding.phrases.stages import verify_first_pass
        from edgestt.decoding.phrases.verifier import Verifier

        with self._clock.timing("decode"):
            return verify_first_pass(Verifier(self._settings, grammar), ended)


class TwoPassPipeline:
    def __init__(
        self,
        chunker: FileChunker | LiveChunker,
        decoder: AttentionDecoder,
        settings: DecodingSettings,
        clock: Clock,
        on_foreign: Callable[[], None],
    ) -> None:
        self._chunker = chunker
        self._decoder = decoder
        self._clock = clock
        self._effort = Effort()
        self._early_stages: list[Stage] = []
        self._late_stages: list[Stage] = [SecondPass(decoder, settings, on_foreign), SegmentAssembly(settings)]
        if grammar := settings.vocabulary.phrases:
            from edgestt.decoding.phrases.stages import take_clear_match, verify_chunk
            from edgestt.decoding.phrases.verifier import Verifier

            verifier = Verifier(settings, grammar)
            self._early_stages.append(functools.partial(take_clear_match, verifier))
            self._late_stages.append(functools.partial(verify_chunk, verifier))

    def push(self, samples: np.ndarray) -> list[Segment]:
        return self._segments(self._chunker.push(samples))

    def finish(self, silent_seconds: float) -> list[Segment]:
        return self._segments(self._chunker.finish(silent_seconds))

    def partial(self) -> list[Segment]:
        return self._chunker.partial()

    def has_whole_phrase(self) -> bool:
        return self._chunker.has_whole_phrase()

    def samples_wanted(self) -> int:
        return self._chunker.samples_wanted()

    def set_effort(self, effort: Effort) -> None:
        self._effort = effort
        self._chunker.expects_decoder = not effort.skips_second_pass
        if effort.beam_width:
            self._chunker.segmenter.search.set_beam_width(effort.beam_width)

    def _segments(self, chunks: Iterable[Chunk]) -> list[Segment]:
        return [segment for chunk in chunks for segment in self._through_stages(chunk).segments]

    def _through_stages(self, chunk: Chunk) -> Chunk:
        if self._effort.skips_second_pass or not (chunk.words or _has_unlabelled_ending(chunk)):
            chunk = replace(chunk, wants_decoder=False)
        with self._clock.timing("decode"):
            for stage in self._early_stages:
                chunk = stage(chunk)
        turn = self._decoder.turn if chunk.wants_decoder else contextlib.nullcontext()
        with turn, self._clock.timing("second_pass" if chunk.wants_decoder else "decode"):
            for stage in self._late_stages:
                chunk = stage(chunk)
        return chunk


def _has_unlabelled_ending(chunk: Chunk) -> bool:
    return any(not ending.segment.words for ending in chunk.endings)
