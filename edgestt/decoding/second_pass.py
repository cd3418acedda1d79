"""The second pass: the decoder rewrites each chunk's words, and those are gathered into segments."""

import itertools
from dataclasses import replace

from edgestt.decoding.attention.biasing import biasing_for
from edgestt.decoding.attention.greedy import greedy_search
from edgestt.decoding.attention.state import AttentionDecoder
from edgestt.decoding.chunk import Chunk, Ending
from edgestt.decoding.ctc_verification import CtcVerification
from edgestt.decoding.settings import DecodingSettings
from edgestt.results import Alternative, Segment, Word

_TOKENS_PER_LETTER = 0.6  # Twice the usual. Past that, and a few more, the decoder is repeating itself.
_SPARE_TOKENS = 12


class SecondPass:
    """The stage that replaces a chunk's words with the decoder's."""

    def __init__(self, decoder: AttentionDecoder, settings: DecodingSettings) -> None:
        self._decoder = decoder
        self._verification = CtcVerification(settings)
        self._biasing = biasing_for(settings.vocabulary, decoder.tokenizer)
        self._word_after_cut: Word | None = None

    def __call__(self, chunk: Chunk) -> Chunk:
        if not chunk.wants_decoder:
            return chunk
        state = self._decoder.begin(chunk.encode())
        first_pass_text = " ".join(word.word for word in chunk.words)
        goes_on = chunk.words[-1].start >= chunk.cut_seconds
        most_tokens = round(_SPARE_TOKENS + _TOKENS_PER_LETTER * len(first_pass_text))
        chosen = itertools.islice(greedy_search(state, first_pass_text, self._biasing, goes_on), most_tokens)
        text = self._decoder.tokenizer.decode(token for token, _ in chosen)
        self._decoder.release_memory()
        words = self._following_on(self._verification.words(text, chunk.words, chunk.log_probs))
        self._word_after_cut = next((word for word in words if word.start >= chunk.cut_seconds), None)
        return replace(chunk, words=words, decoder_state=state)

    def _following_on(self, words: list[Word]) -> list[Word]:
        """Only the chunk before can know whether this one's first word takes a capital."""
        foreseen = self._word_after_cut
        if not (words and foreseen and foreseen.written[:1].lower() == words[0].written[:1].lower()):
            return words
        return [replace(words[0], written=foreseen.written[:1] + words[0].written[1:]), *words[1:]]


class SegmentAssembly:
    """The stage in which final words wait until their segment has ended. A segment that gets none is dropped."""

    def __init__(self, settings: DecodingSettings) -> None:
        self._settings = settings
        self._waiting: list[Word] = []

    def __call__(self, chunk: Chunk) -> Chunk:
        self._waiting += [word for word in chunk.words if word.start < chunk.cut_seconds]
        segments = [segment for ending in chunk.endings for segment in self._assemble(ending)]
        return replace(chunk, segments=[*chunk.segments, *segments])

    def _assemble(self, ending: Ending) -> list[Segment]:
        words = [word for word in self._waiting if word.start < ending.limit_seconds]
        del self._waiting[: len(words)]
        if not words:
            return []
        first_pass = ending.segment.alternatives
        final = Alternative(self._settings.vocabulary.spellings.applied(words), score=first_pass[0].score)
        others = [each for each in first_pass if each.text != final.text]
        return [Segment((final, *others)[: self._settings.alternatives])]
