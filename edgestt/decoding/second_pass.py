"""The second pass: the decoder rewrites each chunk's words, and those are gathered into segments."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from edgestt.decoding import doubt
from edgestt.decoding.attention.greedy import Coverage
from edgestt.decoding.attention.state import AttentionDecoder, DecoderState
from edgestt.decoding.attention.token import Token
from edgestt.decoding.attention.transcriber import Search, transcriber_for
from edgestt.decoding.chunk import Chunk, Ending
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc_verification import CtcVerification
from edgestt.decoding.settings import DecodingSettings
from edgestt.decoding.stitching import stitched
from edgestt.results import Alternative, Segment, Word

_TOKENS_PER_LETTER = 0.6  # Twice the usual. Past that, and a few more, the decoder is repeating itself.
_SPARE_TOKENS = 12
_MARGIN_SECONDS = 0.4  # Around a stretch that is decoded again.


class SecondPass:
    """The stage that replaces a chunk's words with the decoder's."""

    def __init__(self, decoder: AttentionDecoder, settings: DecodingSettings, on_foreign: Callable[[], None]) -> None:
        self._decoder = decoder
        self._on_foreign = on_foreign
        self._verification = CtcVerification(settings)
        self._transcriber = transcriber_for(settings.vocabulary, decoder.tokenizer)
        self._before_cut: list[Word] = []
        self._after_cut: list[Word] = []

    def __call__(self, chunk: Chunk) -> Chunk:
        if not chunk.wants_decoder:
            self._before_cut, self._after_cut = [], []
            return chunk
        state = self._decoder.begin(chunk.encode())
        if doubt.is_foreign(state, chunk.words):
            self._on_foreign()
        tokens = self._tokens(state, chunk.log_probs, chunk.words, goes_on=chunk.words[-1].start >= chunk.cut_seconds)
        text = self._transcriber.text(tokens)
        if (
            doubt.may_be_noise(chunk.words)
            and doubt.is_guesswork(tokens, text, chunk.words)
            and not doubt.passes_resemble(text, chunk.words)
        ):
            words = []
        else:
            decode_again = functools.partial(self._decode_alone, chunk)
            words = self._verification.words(text, chunk.words, chunk.log_probs, decode_again)
        self._decoder.release_memory()
        words = stitched(self._before_cut, self._after_cut, words)
        self._before_cut = [word for word in words if word.start < chunk.cut_seconds]
        self._after_cut = words[len(self._before_cut) :]
        return replace(chunk, words=words, decoder_state=state)

    def _tokens(
        self, state: DecoderState, log_probs: CtcLogProbs, first_pass: Sequence[Word], goes_on: bool
    ) -> list[Token]:
        first_pass_text = _text(first_pass)
        search = Search(
            state=state,
            most_tokens=round(_SPARE_TOKENS + _TOKENS_PER_LETTER * len(first_pass_text)),
            coverage=Coverage(functools.partial(self._verification.leaves_out, first_pass, log_probs), goes_on),
            cuts_loops=doubt.may_be_noise(first_pass),
        )
        return self._transcriber.tokens(search, first_pass_text)

    def _decode_alone(self, chunk: Chunk, stretch: CtcLogProbs, first_pass: Sequence[Word]) -> str:
        start = max(stretch.start_seconds, first_pass[0].start - _MARGIN_SECONDS)
        stop = min(stretch.stop_seconds, first_pass[-1].end + _MARGIN_SECONDS)
        state = self._decoder.begin(chunk.encode_alone(start, stop))
        return self._transcriber.text(self._tokens(state, stretch, first_pass, goes_on=False))


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.word for word in words)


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
