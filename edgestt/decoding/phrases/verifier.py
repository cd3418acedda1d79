"""The verifier decides which listed sentence was said, if any: by the CTC scores alone, or with the decoder."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.attention.rescoring import Rescorer
from edgestt.decoding.attention.state import DecoderState
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.phrases.candidates import MOST_CANDIDATES, Candidate, PhraseSearch, candidate_of
from edgestt.decoding.settings import DecodingSettings
from edgestt.lm.grammar import Grammar
from edgestt.lm.walker import Walker
from edgestt.results import Segment, Word
from edgestt.text.contrasts import differ_in_meaning, is_number, opposites

# All are natural logs. How much worse than the likeliest labels a sentence may fit: in all, and for each letter.
SENTENCE_SHORTFALL = (8.0, 0.4)
WORD_SHORTFALL = (5.0, 1.0)
CLEAR_SHORTFALL = 1.5  # With so little, and opposites so much worse, the decoder need not be asked.
CLEAR_LEAD = 6.0
# Both passes are apt to take "fifty" for "fifteen" together, so a number must be the clear winner.
NUMBER_HANDICAP = 2.5
CTC_WEIGHT = 0.2  # Beside the decoder's score.
MARGIN = 8.0  # By which the free text may beat a listed sentence.
NAME_MARGIN = 11.0  # The same, for one with a name that the decoder may never have met.
CONTRAST_MARGIN = 3.0  # The same, where the free text is the opposite or has another number.
FREE_TEXT_BONUS = 3.0  # It was written with no names in the prompt, and those flatter the others.
FREE_TEXT_COST = 5.0  # A wildcard fits anything, so a sentence without one is preferred.
_NEAREST = 3


@dataclass(frozen=True, kw_only=True)
class Utterance(Segment):
    """A segment that is still to be verified, with the sentences that the constrained search `found` in it.

    Where the free search had no words, it borrows those of the best sentence.
    """

    log_probs: CtcLogProbs
    found: list[tuple[str, ...]]
    has_free_words: bool = True


@dataclass(frozen=True)
class Verifier:
    settings: DecodingSettings
    grammar: Grammar

    def clear_match(self, utterance: Utterance) -> list[Segment]:
        """The best sentence, if the CTC scores leave no doubt."""
        for best in self._candidates(utterance, utterance.found[:1], free=()):
            if best.alignment.shortfalls().sum() <= CLEAR_SHORTFALL and _lead(best) >= CLEAR_LEAD:
                return self._matches([best])
        return []

    def verify(
        self, utterance: Utterance, free: Sequence[Segment], decoder_state: DecoderState | None = None
    ) -> list[Segment]:
        """The listed sentences that were said. With none, the `free` text stands, if the vocabulary allows that."""
        free_words = free[0].words if free else ()
        if decoder_state:
            accepted = self._by_decoder(utterance, free_words, decoder_state)
        else:
            accepted = self._by_ctc(utterance, free_words)
        if accepted:
            return self._matches(accepted)
        if self.settings.vocabulary.fall_back and (decoder_state or utterance.has_free_words):
            return [Segment(each.alternatives, matched=False) for each in free]
        return []

    def is_complete(self, utterance: Utterance) -> bool:
        """Whether a listed sentence has been said, and no other begins with it."""
        for best in self._by_ctc(utterance, utterance.words)[:1]:
            last = best.spoken[-best.sentences[-1].word_count :]
            return not best.has_free_text and not Walker(self.grammar, free_words=last[:1]).can_go_on(last)
        return False

    def _by_ctc(self, utterance: Utterance, free: Sequence[Word]) -> list[Candidate]:
        """The candidates that fit word by word, the best first."""
        texts = utterance.found + (self._nearest(free) if self.grammar.has_wildcards else [])
        fitting = [each for each in self._candidates(utterance, texts, free) if _fits(each) and _lead(each) >= 0]
        return sorted(fitting, key=lambda each: each.alignment.log_prob - _free_text_cost(each), reverse=True)

    def _by_decoder(self, utterance: Utterance, free: Sequence[Word], state: DecoderState) -> list[Candidate]:
        """The candidates that the decoder's own text, `free`, does not beat by much; the best first."""
        spoken = tuple(word.word for word in free)
        are_agreed = utterance.found[:1] == [spoken] and self.settings.alternatives == 1
        texts = [spoken] if are_agreed else [spoken, *self._nearest(free), *utterance.found]
        candidates = [each for each in self._candidates(utterance, texts, free) if _lead(each) >= 0]
        if all(each.spoken == spoken for each in candidates):
            return candidates
        rescorer = Rescorer(state, names=self._names(candidates))
        free_score = rescorer.score(" ".join(word.written for word in free))
        free_log_prob = utterance.log_probs.log_prob(spoken)
        scored = []
        for candidate in candidates:
            log_prob = candidate.alignment.log_prob
            floor = free_score + CTC_WEIGHT * (free_log_prob - log_prob) - self._margin(spoken, candidate)
            if candidate.spoken == spoken:
                score = free_score + FREE_TEXT_BONUS
            else:
                score = rescorer.score(self._text(candidate, free), floor)
            if score >= floor:
                scored.append((score + CTC_WEIGHT * log_prob - _free_text_cost(candidate), candidate))
        return [candidate for _, candidate in sorted(scored, key=lambda pair: pair[0], reverse=True)]

    def _matches(self, accepted: list[Candidate]) -> list[Segment]:
        speller = self.settings.vocabulary.speller
        best, *others = (each.segments(speller) for each in accepted[: self.settings.alternatives])
        if len(best) > 1:
            return best
        score = best[0].alternatives[0].score
        rivals = [each[0].alternatives[0] for each in others if len(each) == 1]
        ranked = sorted((replace(each, score=min(each.score, score)) for each in rivals), key=lambda each: -each.score)
        return [replace(best[0], alternatives=(*best[0].alternatives, *ranked))]

    def _candidates(
        self, utterance: Utterance, texts: Sequence[tuple[str, ...]], free: Sequence[Word]
    ) -> list[Candidate]:
        candidates = (candidate_of(text, free, utterance.log_probs, self.grammar) for text in dict.fromkeys(texts))
        return [each for each in candidates if each][: max(MOST_CANDIDATES + _NEAREST, self.settings.alternatives)]

    def _nearest(self, free: Sequence[Word]) -> list[tuple[str, ...]]:
        spoken = [word.word for word in free]
        search = PhraseSearch.start(self.grammar, self.settings.beam_width, free_words=spoken)
        search.push_text(spoken)
        return search.best(_NEAREST)

    def _margin(self, free: Sequence[str], candidate: Candidate) -> float:
        if _contrasts(free, candidate.spoken):
            return CONTRAST_MARGIN
        return NAME_MARGIN if self._names([candidate]) else MARGIN

    def _names(self, candidates: list[Candidate]) -> list[str]:
        values = (value for each in candidates for sentence in each.sentences for value in sentence.slots.values())
        return [value for value in dict.fromkeys(values) if value in self.grammar.names]

    def _text(self, candidate: Candidate, free: Sequence[Word]) -> str:
        """As the list spells it; but as the decoder does where the two agree, so that mere spelling costs nothing."""
        segments = candidate.segments(self.settings.vocabulary.speller)
        listed = _written_words([word for each in segments for word in each.words])
        theirs = dict(_written_words(free))
        return " ".join(theirs.get(spoken, written) for spoken, written in listed)


def _fits(candidate: Candidate) -> bool:
    shortfalls = candidate.alignment.shortfalls()
    lengths = np.array([len(tokens) for tokens in candidate.alignment.word_tokens])
    each_fits = (shortfalls <= WORD_SHORTFALL[0] + WORD_SHORTFALL[1] * lengths).all()
    return bool(each_fits and shortfalls.sum() <= SENTENCE_SHORTFALL[0] + SENTENCE_SHORTFALL[1] * lengths.sum())


def _lead(candidate: Candidate) -> float:
    """How much better it fits than any sentence that has one of its words turned into the opposite."""
    words, log_probs = candidate.spoken, candidate.alignment.log_probs
    rivals = [
        log_probs.log_prob([*words[:at], other, *words[at + 1 :]]) + (NUMBER_HANDICAP if is_number(word) else 0)
        for at, word in enumerate(words)
        for other in opposites(word)
        if log_probs.alphabet.can_spell(other)
    ]
    return candidate.alignment.log_prob - max(rivals, default=-math.inf)


def _written_words(words: Sequence[Word]) -> list[tuple[str, str]]:
    """Each written word, after the spoken words that it stands for."""
    pairs: list[tuple[str, str]] = []
    for word in words:
        if word.written or not pairs:
            pairs.append((word.word, word.written))
        else:
            pairs[-1] = (f"{pairs[-1][0]} {word.word}", pairs[-1][1])
    return pairs


def _free_text_cost(candidate: Candidate) -> float:
    return FREE_TEXT_COST if candidate.has_free_text else 0.0


def _contrasts(some: Sequence[str], others: Sequence[str]) -> bool:
    changes = difflib.SequenceMatcher(a=some, b=others, autojunk=False).get_opcodes()
    return any(differ_in_meaning(some[a:b], others[c:d]) for kind, a, b, c, d in changes if kind != "equal")
