"""The second pass: the decoder rewrites each chunk's words, and those are gathered into segments."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from edgestt.decoding.attention import notes
from edgestt.decoding.attention.state import AttentionDecoder, DecoderState
from edgestt.decoding.chunk import Chunk, Ending
from edgestt.decoding.disputes import Disputes
from edgestt.decoding.readings import Unit, spoken_words, text_of_units, units_of
from edgestt.decoding.scoring import forms_of
from edgestt.decoding.settings import DecodingSettings
from edgestt.decoding.stitching import stitched
from edgestt.decoding.tokens import speech
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.decoding.tokens.search import BEAM_WIDTH, Coverage, Hypothesis, TokenBeamSearch
from edgestt.families.classifiers import compressed
from edgestt.features.logmel import BLOCK_SECONDS, SAMPLE_RATE
from edgestt.features.voice_detector import VoiceDetector
from edgestt.results import Alternative, Segment, Word
from edgestt.text.punctuation import capitalised

_TOKENS_PER_LETTER = 0.6  # Twice the usual. Past that, and a few more, the decoder is repeating itself.
_SPARE_TOKENS = 12
_SHORTEST_RUN_SECONDS = 1.2  # That the gate cuts. A shorter one is a whole recording, which somebody cut.
_WORDS_PAST_CUT = 2  # The stitching reads so many. One alone may only have been forced there by the alignment.
_FEWEST_FOREIGN_WORDS = 6
_FOREIGN_CONFIDENCE = 0.75  # Speech of which the first pass is surer is English.


class SecondPass:
    """The stage that replaces a chunk's words with the decoder's, and times those by the CTC scores."""

    def __init__(self, decoder: AttentionDecoder, settings: DecodingSettings, on_foreign: Callable[[], None]) -> None:
        self._decoder = decoder
        self._settings = settings
        self._vocabulary = settings.vocabulary
        self._on_foreign = on_foreign
        self._before_cut: list[Word] = []
        self._after_cut: list[Word] = []

    def __call__(self, chunk: Chunk) -> Chunk:
        if not chunk.wants_decoder:
            self._before_cut, self._after_cut = [], []
            return chunk
        state = self._expecting_hot_words(self._decoder.begin(chunk.encode()), chunk.words)
        if (opening := self._settings.opening) and chunk.log_probs.start_seconds < opening.end_seconds:
            state = replace(state, opening=TokenScorer(state).tokens_of(opening.text))
        words = stitched(self._before_cut, self._after_cut, self._words(chunk, state))
        self._decoder.release_memory()
        self._before_cut = [word for word in words if word.start < chunk.cut_seconds]
        self._after_cut = words[len(self._before_cut) :]
        return replace(chunk, words=words, scorer=TokenScorer(state))

    def _words(self, chunk: Chunk, state: DecoderState) -> list[Word]:
        goes_on = any(word.start >= chunk.cut_seconds for word in chunk.words)
        best = self._search(state, chunk, goes_on)
        text = state.tokenizer.decode(best.tokens)
        units = self._units(capitalised(text) if state.opening else text)
        if _may_be_foreign(chunk.words) and notes.is_foreign(state):
            self._on_foreign()
        if not units or not self._is_speech(chunk, state, best, units):
            return []
        disputes = Disputes(self._vocabulary, chunk.log_probs, TokenScorer(state), goes_on)
        units = disputes.settled(units, chunk.words) if chunk.words else units
        alignment = chunk.log_probs.align(spoken_words(units))
        if alignment is None:
            return list(chunk.words)
        forms = forms_of(text_of_units(units))
        return [replace(word, written=form) for word, form in zip(alignment.words(), forms, strict=True)]

    def _is_speech(self, chunk: Chunk, state: DecoderState, best: Hypothesis, units: list[Unit]) -> bool:
        log_probs, spoken = chunk.log_probs, spoken_words(units)
        samples = chunk.audio.between(log_probs.start_seconds, log_probs.stop_seconds)
        likeliest = float(log_probs.scores.max(axis=1).sum())
        silence, own = log_probs.log_prob([]), log_probs.log_prob(spoken)
        features = notes.speech_features(state) | speech.text_features(
            best, log_probs.stop_seconds - log_probs.start_seconds
        )
        features |= {
            "ctc, not silence": compressed(likeliest - silence),
            "ctc text, not silence": compressed(own - silence),
            "gate peak": compressed(max((odds for _, odds in VoiceDetector(SAMPLE_RATE).push(samples)), default=0)),
            "first pass confidence": _confidence(chunk.words),
            "cut tight": max(0.0, 1 - chunk.audio.whole_blocks * BLOCK_SECONDS / _SHORTEST_RUN_SECONDS),
        }
        return speech.is_speech(self._settings.classifiers["speech: ctc, attention"], features)

    def _search(self, state: DecoderState, chunk: Chunk, goes_on: bool) -> Hypothesis:
        log_probs, first_pass = chunk.log_probs, chunk.words

        def leaves_out(text: str, word_count: int) -> bool:
            spoken, last_words = spoken_words(self._units(text)), [word.word for word in first_pass[-word_count:]]
            return log_probs.log_prob([*spoken, *last_words]) > log_probs.log_prob(spoken)

        def passes_cut(text: str) -> bool:
            """The draft can run out before that: speech that the first pass missed looks like a pause to cut at."""
            if not (alignment := log_probs.align(spoken_words(self._units(text)))):
                return True
            return sum(word.start >= chunk.cut_seconds for word in alignment.words()) >= _WORDS_PAST_CUT

        coverage = Coverage(leaves_out, passes_cut if goes_on else None)
        draft = " ".join(word.written for word in first_pass if word.written)
        width = 1 if self._vocabulary.phrases else BEAM_WIDTH  # The verifier tries rivals of its own.
        search = TokenBeamSearch(state, self._vocabulary.hot_word_trie, draft, coverage, width)
        return search.best(most_tokens=math.ceil(_SPARE_TOKENS + _TOKENS_PER_LETTER * len(draft)))

    def _expecting_hot_words(self, state: DecoderState, first_pass: Sequence[Word]) -> DecoderState:
        """Those that the first pass heard, or heard a rare word of.

        A word of one token is familiar already, and in a prompt it starts loops.
        """

        def is_rare(text: str) -> bool:
            return min(len(state.tokenizer.encode(f" {each}")) for each in (text, text.title())) > 1

        spellings, spoken = self._vocabulary.spellings, [word.word for word in first_pass]
        heard = [hot_word for _, _, hot_word in spellings.find(spoken)]
        heard += [
            each for word in spoken if spellings.holding(word) and is_rare(word) for each in spellings.holding(word)
        ]
        names = dict.fromkeys(hot_word.written for hot_word in heard if hot_word.boost > 0)
        return state.expecting(list(filter(is_rare, names)))

    def _units(self, text: str) -> list[Unit]:
        return units_of(text, self._vocabulary.speller, self._vocabulary.alphabet)


def _confidence(words: Sequence[Word]) -> float:
    return sum(word.confidence for word in words) / max(1, len(words))


def _may_be_foreign(first_pass: Sequence[Word]) -> bool:
    return len(first_pass) >= _FEWEST_FOREIGN_WORDS and _confidence(first_pass) < _FOREIGN_CONFIDENCE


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
        others = [each for each in first_pass if each.words and each.text != final.text]
        return [Segment((final, *others)[: self._settings.alternatives])]
