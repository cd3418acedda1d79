"""The verifier decides which listed sentence was said, if any: by the CTC scores alone, or with the decoder."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.attention.rescoring import Rescorer
from edgestt.decoding.attention.state import DecoderState
from edgestt.decoding.phrases import evidence
from edgestt.decoding.phrases.candidates import Candidate, candidates_of, differences, spoken_words, written_like
from edgestt.decoding.phrases.evidence import Evidence
from edgestt.decoding.phrases.foods import homophones_of_food, names_food
from edgestt.decoding.phrases.negation import leaves_out_a_negation, negations_of
from edgestt.decoding.phrases.proposals import NEAREST_WITH_WILDCARDS, proposals
from edgestt.decoding.phrases.rivals import RivalScorer, with_like_numbers
from edgestt.decoding.phrases.utterance import Utterance
from edgestt.decoding.settings import DecodingSettings
from edgestt.lm.grammar import Grammar
from edgestt.lm.nearest import nearest
from edgestt.lm.walker import Walker, parse
from edgestt.results import Segment, Word
from edgestt.text.numerals import number_words

# All are natural logs. With the CTC scores alone: how much worse than the likeliest labels a sentence may fit, in all
# and for each letter; by how much it must beat its rivals; and by how much the free text's words may beat its own.
SENTENCE_SHORTFALL = (8.0, 0.4)
WORD_SHORTFALL = (5.0, 1.0)
CTC_LEAD = 1.0
CTC_OBJECTION = 5.0
CLEAR_SHORTFALL = 1.5  # With so little, and rivals so much worse, the decoder need not be asked.
CLEAR_LEAD = 8.0
CTC_WEIGHT = 0.3  # Beside the decoder's score.
FREE_TEXT_BONUS = 2.0  # It was written with no names in the prompt, and those flatter the others.
FREE_TEXT_COST = 5.0  # A wildcard fits anything, so a sentence without one is preferred.
FOOD_BONUS = 6.0  # For a wildcard that is often a food, and is one.
_CTC_NUMBER_LEAD = 1.5  # More, over a like number.
_OPENING_LETTERS = 8  # A text's first token is a surprise, however short the text.


@dataclass(frozen=True)
class _Scored:
    candidate: Candidate
    text: str
    decoder_log_prob: float
    score: float


@dataclass(frozen=True)
class Verifier:
    settings: DecodingSettings
    grammar: Grammar

    @property
    def _numbers(self) -> dict[str, int]:
        return number_words(self.settings.vocabulary.speller.language)

    def clear_match(self, utterance: Utterance) -> list[Segment]:
        """The best sentence, if the CTC scores leave no doubt."""
        for best in candidates_of(utterance.found[:1], (), utterance.log_probs, self.grammar):
            if best.alignment.shortfalls().sum() <= CLEAR_SHORTFALL and self._leads(best, utterance, CLEAR_LEAD):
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
        spoken = spoken_words(free_words)
        if self.grammar.is_matched_again and parse(self.grammar, spoken, spoken):
            return []  # The doubtful command would be carried out after all.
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
        spoken, texts = spoken_words(free), utterance.found[: max(2, self.settings.alternatives)]
        if self.grammar.has_wildcards:
            texts = [*texts, spoken, *nearest(self.grammar, spoken, NEAREST_WITH_WILDCARDS, use_wildcards=True)]
        agreed = spoken if utterance.has_free_words and spoken in utterance.found else None  # By both searches.
        fitting = [
            each
            for each in candidates_of(texts, free, utterance.log_probs, self.grammar)
            if each.spoken == agreed or _fits(each)
        ]
        fitting.sort(key=lambda each: each.alignment.log_prob - _free_text_cost(each), reverse=True)
        for best in fitting[:1]:
            objection = evidence.objection(best, spoken, only_left_out=bool(self._names([best])))
            if objection <= CTC_OBJECTION and self._leads(best, utterance, CTC_LEAD):
                return fitting
        return []

    def _leads(self, best: Candidate, utterance: Utterance, lead: float) -> bool:
        """Whether the CTC scores put it so far ahead of every sentence that does something else."""
        floor = best.alignment.log_prob - lead
        like_numbers = with_like_numbers(best.spoken, self._numbers)
        if any(utterance.log_probs.log_prob(text) > floor - _CTC_NUMBER_LEAD for text in like_numbers):
            return False
        close = [text for text in utterance.found if text != best.spoken and utterance.log_probs.log_prob(text) > floor]
        return all(best.acts_like(each) for each in candidates_of(close, (), utterance.log_probs, self.grammar))

    def _by_decoder(self, utterance: Utterance, free: Sequence[Word], state: DecoderState) -> list[Candidate]:
        """The candidates that both passes together find likely, the best first; or none, if that one is in doubt."""
        spoken = spoken_words(free)
        if utterance.found[:1] == [spoken] and self.settings.alternatives == 1:
            for agreed in candidates_of([spoken], free, utterance.log_probs, self.grammar):
                if _fits(agreed) and self._leads(agreed, utterance, CLEAR_LEAD):
                    return [agreed]
        candidates = proposals(utterance, free, self.grammar, self._numbers, self.settings.alternatives)
        if not candidates:
            return []
        rescorer = Rescorer(state, names=self._names(candidates))
        weight = _ctc_weight(utterance)
        free_text = " ".join(word.written for word in free)
        free_log_prob = rescorer.score(free_text)
        free_score = free_log_prob + weight * utterance.log_probs.log_prob(spoken)

        scored: list[_Scored] = []
        floor = free_score - evidence.WIDE_MARGIN - FREE_TEXT_COST - evidence.SLOT_LEAD
        for candidate in candidates:
            others = weight * candidate.alignment.log_prob - _free_text_cost(candidate)
            if names_food(candidate):
                others += FOOD_BONUS
            if candidate.letters == "".join(spoken):
                text, log_prob = free_text, free_log_prob
                others += FREE_TEXT_BONUS
            else:
                text = self._text(candidate, free)
                log_prob = rescorer.score(text, floor - others)
            if log_prob + others >= floor:
                scored.append(_Scored(candidate, text, log_prob, log_prob + others))
                if self.settings.alternatives == 1:
                    floor = max(floor, scored[-1].score - evidence.SLOT_LEAD)
        scored.sort(key=lambda each: -each.score)
        if not scored:
            return []
        rivals = RivalScorer(rescorer, weight, self._numbers, self.settings.vocabulary.scorer)
        found = self._evidence(scored, utterance, free, free_score, rivals)
        best = scored[0].candidate
        if self.grammar.is_matched_again:
            negations = negations_of(self.settings.vocabulary.speller.language)
            is_enough = found.is_enough_in_a_home() and not rivals.loses_to_a_negation(best, negations)
        else:
            heard = [spoken, spoken_words(utterance.words)] if utterance.has_free_words else [spoken]
            is_enough = (
                found.is_enough_for_a_list()
                and rivals.beats_substitutions(best, heard)
                and not rivals.leaves_out_an_opening(best, heard)
            )
        return [each.candidate for each in scored] if is_enough else []

    def _evidence(
        self,
        scored: list[_Scored],
        utterance: Utterance,
        free_words: Sequence[Word],
        free_score: float,
        rivals: RivalScorer,
    ) -> Evidence:
        best, *others = scored
        free = spoken_words(free_words)
        candidate = best.candidate
        names = [word for name in self._spoken_names(candidate) for word in name]
        spellings = [candidate, *self._sure_homophones(scored, free_words, rivals.rescorer)]
        rival_scores = [each.score for each in others if not any(map(each.candidate.acts_like, spellings))]
        first_pass = spoken_words(utterance.words) if utterance.has_free_words else ()
        has_scores, letter_count = utterance.has_real_scores, len(candidate.letters.encode())
        changed = [word for own, _ in differences(candidate.spoken, free) for word in own]
        return Evidence(
            deficit=free_score - best.score - _free_text_cost(candidate),
            lm_deficit=rivals.lm_deficit(free, candidate),
            lead=best.score - max(rival_scores, default=-math.inf),
            number_lead=rivals.number_lead(candidate),
            wildcard_surprise=min(self._wildcard_surprise(each, free_words, rivals.rescorer) for each in spellings),
            unexplained=self._unexplained(candidate, utterance, free),
            letter_shortfall=candidate.alignment.inner_shortfall() / letter_count if has_scores else 0.0,
            letter_surprise=-best.decoder_log_prob / (letter_count + _OPENING_LETTERS),
            changed_letters=len("".join(changed).encode()),
            listed_words=len(candidate.listed_words),
            is_unheard=not set(candidate.listed_words) & {*free, *first_pass},
            is_taken_for_noise=not free,
            has_wildcard=candidate.has_free_text,
            names_food=names_food(candidate),
            has_unheard_name=bool(set(changed) & set(names)),
            has_misspelled_name=evidence.has_misspelled_name(candidate, free, names),
            sounds_alike=evidence.sounds_alike(candidate, free),
            differs_slightly=evidence.differs_slightly(candidate, free),
            is_first_pass_text=has_scores and candidate.spoken == first_pass,
            passes_agree=has_scores and evidence.passes_agree(candidate, free, spoken_words(utterance.words)),
        )

    def _sure_homophones(self, scored: list[_Scored], free: Sequence[Word], rescorer: Rescorer) -> list[Candidate]:
        """Where the decoder is sure of "leaks", it has heard the sounds of "leeks", and only the prior can choose."""
        best, *others = (each.candidate for each in scored)
        return [
            homophone
            for homophone in homophones_of_food(best, others)
            if self._wildcard_surprise(homophone, free, rescorer) <= evidence.WILDCARD_SURPRISE
        ]

    def _wildcard_surprise(self, candidate: Candidate, free: Sequence[Word], rescorer: Rescorer) -> float:
        if not candidate.has_free_text:
            return 0.0
        own_text = self._text(candidate, free)  # The free text may have the same letters in other words.
        return max(evidence.wildcard_surprise(rescorer.word_log_probs(own_text, part)) for part in candidate.free_texts)

    def _unexplained(self, candidate: Candidate, utterance: Utterance, free: Sequence[str]) -> float:
        """How strongly the words that it leaves out speak against it."""
        if leaves_out_a_negation(candidate.spoken, free, self.settings.vocabulary.speller.language):
            return math.inf
        if not utterance.has_real_scores:
            return -math.inf
        if evidence.leaves_out_an_edge(candidate, free, spoken_words(utterance.words)):
            return math.inf
        return evidence.objection(candidate, free, only_left_out=True)

    def _matches(self, accepted: list[Candidate]) -> list[Segment]:
        speller = self.settings.vocabulary.speller
        best, *others = (each.segments(speller) for each in accepted[: self.settings.alternatives])
        if len(best) > 1:
            return best
        score = best[0].alternatives[0].score
        rivals = [each[0].alternatives[0] for each in others if len(each) == 1]
        ranked = sorted((replace(each, score=min(each.score, score)) for each in rivals), key=lambda each: -each.score)
        return [replace(best[0], alternatives=(*best[0].alternatives, *ranked))]

    def _names(self, candidates: list[Candidate]) -> list[str]:
        values = (value for each in candidates for sentence in each.sentences for value in sentence.slots.values())
        return [value for value in dict.fromkeys(values) if value in self.grammar.names]

    def _spoken_names(self, candidate: Candidate) -> list[list[str]]:
        speller, alphabet = self.settings.vocabulary.speller, self.grammar.alphabet
        return [alphabet.respelled(speller.usual_reading(name)).split() for name in self._names([candidate])]

    def _text(self, candidate: Candidate, free: Sequence[Word]) -> str:
        """As the list spells it; but as the decoder does where the two agree, so that mere spelling costs nothing.

        A name that the decoder heard only in part stays as the prompt has it: "garden Gate" is like neither spelling.
        """
        listed = [word.written for each in candidate.segments(self.settings.vocabulary.speller) for word in each.words]
        heard = set(spoken_words(free))
        unheard = {word for name in self._spoken_names(candidate) if not heard.issuperset(name) for word in name}
        forms = written_like(candidate.spoken, own_forms=listed, model=free)
        for place, word in enumerate(candidate.spoken):
            if word in unheard:
                forms[place] = listed[place]
        return " ".join(filter(None, forms))


def _fits(candidate: Candidate) -> bool:
    shortfalls = candidate.alignment.shortfalls()
    lengths = np.array([len(tokens) for tokens in candidate.alignment.word_tokens])
    each_fits = (shortfalls <= WORD_SHORTFALL[0] + WORD_SHORTFALL[1] * lengths).all()
    return bool(each_fits and shortfalls.sum() <= SENTENCE_SHORTFALL[0] + SENTENCE_SHORTFALL[1] * lengths.sum())


def _ctc_weight(utterance: Utterance) -> float:
    return CTC_WEIGHT if utterance.has_real_scores else 0.0


def _free_text_cost(candidate: Candidate) -> float:
    return FREE_TEXT_COST if candidate.has_free_text else 0.0
