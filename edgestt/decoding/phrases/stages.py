"""The verifier's place in the pipelines that have a first pass."""

from collections.abc import Iterable
from dataclasses import replace

from edgestt.decoding.chunk import Chunk
from edgestt.decoding.phrases.utterance import CtcSegment
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.decoding.scoring import text_of_words
from edgestt.results import Segment


def verify_first_pass(verifier: Verifier, ended: Iterable[Segment]) -> list[Segment]:
    """Where there is no second pass, its scores decide alone."""
    return [
        match
        for segment in _unverified(ended)
        for match in verifier.verify(segment.utterance(), free=[segment] if segment.has_free_words else [])
    ]


def take_clear_match(verifier: Verifier, chunk: Chunk) -> Chunk:
    """The stage before the second pass. It spares the decoder where that could change nothing."""
    if not chunk.endings and not verifier.settings.vocabulary.fall_back:
        return replace(chunk, wants_decoder=False)  # Speech so long is verified by its CTC scores.
    for segment in _unverified(ending.segment for ending in chunk.endings):
        may_be_clear = _is_whole(segment, chunk) and verifier.settings.alternatives == 1
        if may_be_clear and (matches := verifier.early_match(segment.utterance(), must_be_clear=True)):
            return replace(chunk, words=(), endings=(), wants_decoder=False, segments=matches)
    return chunk


def verify_chunk(verifier: Verifier, chunk: Chunk) -> Chunk:
    """The stage after the second pass. The decoder can score only an utterance that lies within this chunk."""
    for segment in _unverified(ending.segment for ending in chunk.endings):
        utterance = segment.utterance()
        if chunk.scorer and _is_whole(segment, chunk):
            if not chunk.segments:  # It was no speech.
                return chunk
            heard = [text_of_words(chunk.segments[0].words), *utterance.heard]
            utterance = replace(utterance, heard=heard, scorers=[*utterance.scorers, chunk.scorer])
        is_borrowed = not (chunk.scorer or segment.has_free_words)
        return replace(chunk, segments=verifier.verify(utterance, free=[] if is_borrowed else chunk.segments))
    return chunk


def _unverified(segments: Iterable[Segment]) -> list[CtcSegment]:
    return [segment for segment in segments if isinstance(segment, CtcSegment)]


def _is_whole(segment: Segment, chunk: Chunk) -> bool:
    return segment.start >= chunk.log_probs.start_seconds
