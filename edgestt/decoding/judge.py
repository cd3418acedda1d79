"""Decide which listed sentence was said, if any: by the letters alone, or with the decoder."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgestt.decoding.alignment import Letters
from edgestt.decoding.proposals import MOST_PROPOSALS, PhraseSearch, Proposal, propose
from edgestt.decoding.reading import Reading
from edgestt.decoding.segments import SearchSettings
from edgestt.decoding.weighing import Scales
from edgestt.results import Segment, Word
from edgestt.text.contrasts import differ_in_meaning, is_number, opposites

# All are natural logs. How much worse than the likeliest labels a sentence may fit: in all, and for each letter.
SENTENCE_SHORTFALL = (8.0, 0.4)
WORD_SHORTFALL = (5.0, 1.0)
CLEAR_SHORTFALL = 1.5  # With so little, and opposites so much worse, the decoder need not be asked.
CLEAR_LEAD = 6.0
# Both passes are apt to take "fifty" for "fifteen" together, so a number must be the clear winner.
NUMBER_HANDICAP = 2.5
LETTERS_WEIGHT = 0.2  # Beside the decoder's score.
MARGIN = 8.0  # By which the free reading may beat a listed sentence.
NAME_MARGIN = 11.0  # The same, for one with a name that the decoder may never have met.
CONTRAST_MARGIN = 3.0  # The same, where the free reading is the opposite or has another number.
OWN_READING_BONUS = 3.0  # It was written with no names in the prompt, and those flatter the others.
FREE_TEXT_COST = 5.0  # A wildcard fits anything, so a sentence without one is preferred.
_NEAREST = 3


@dataclass(frozen=True)
class Judge:
    """One utterance: its letters, and the sentences that the search among the phrases found in them."""

    settings: SearchSettings
    letters: Letters
    found: list[tuple[str, ...]]

    def clear_match(self) -> Proposal | None:
        """The best sentence, if the letters leave no doubt."""
        for best in self._proposals(self.found[:1], free=()):
            if best.placed.shortfalls().sum() <= CLEAR_SHORTFALL and self._lead(best) >= CLEAR_LEAD:
                return best
        return None

    def by_letters(self, free: Sequence[Word]) -> list[Proposal]:
        """Those that fit word by word, the best first."""
        has_wildcards = self.settings.vocabulary.phrases and self.settings.vocabulary.phrases.has_wildcards
        proposals = self._proposals(self.found + (self._nearest(free) if has_wildcards else []), free)
        fitting = [each for each in proposals if self._fits(each) and self._lead(each) >= 0]
        return sorted(fitting, key=lambda each: each.placed.fit - _free_text_cost(each), reverse=True)

    def by_decoder(self, free: Sequence[Word], reading: Reading) -> list[Proposal]:
        """Those that the decoder's own reading, `free`, does not beat by much; the best first."""
        spoken = tuple(word.word for word in free)
        are_agreed = self.found[:1] == [spoken] and self.settings.alternatives == 1
        texts = [spoken] if are_agreed else [spoken, *self._nearest(free), *self.found]
        proposals = [each for each in self._proposals(texts, free) if self._lead(each) >= 0]
        if all(each.spoken == spoken for each in proposals):
            return proposals
        scales = Scales(reading, names=self._names(proposals))
        own_weight, own_fit = scales.weigh(" ".join(word.written for word in free)), self.letters.fit(spoken)
        scored = []
        for proposal in proposals:
            floor = own_weight + LETTERS_WEIGHT * (own_fit - proposal.placed.fit) - self._margin(spoken, proposal)
            weight = (
                own_weight + OWN_READING_BONUS
                if proposal.spoken == spoken
                else scales.weigh(self._text(proposal, free), floor)
            )
            if weight >= floor:
                scored.append((weight + LETTERS_WEIGHT * proposal.placed.fit - _free_text_cost(proposal), proposal))
        return [proposal for _, proposal in sorted(scored, key=lambda pair: pair[0], reverse=True)]

    def segments(self, proposals: list[Proposal], free: list[Segment], audio_seconds: float) -> list[Segment]:
        """The verdict. With no proposal, the `free` segments stand if the vocabulary allows that."""
        if not proposals:
            return [replace(each, matched=False) for each in free] if self.settings.vocabulary.fall_back else []
        best, *others = (
            each.segments(self.settings, audio_seconds) for each in proposals[: self.settings.alternatives]
        )
        if len(best) > 1:
            return best
        score = best[0].alternatives[0].score
        rivals = [each[0].alternatives[0] for each in others if len(each) == 1]
        ranked = sorted((replace(each, score=min(each.score, score)) for each in rivals), key=lambda each: -each.score)
        return [replace(best[0], alternatives=(*best[0].alternatives, *ranked))]

    def _proposals(self, texts: Sequence[tuple[str, ...]], free: Sequence[Word]) -> list[Proposal]:
        proposals = (propose(text, free, self.letters, self.settings) for text in dict.fromkeys(texts))
        return [each for each in proposals if each][: max(MOST_PROPOSALS + _NEAREST, self.settings.alternatives)]

    def _nearest(self, free: Sequence[Word]) -> list[tuple[str, ...]]:
        spoken = [word.word for word in free]
        search = PhraseSearch(self.settings, free_words=spoken)
        search.push_text(spoken)
        return search.best(_NEAREST)

    def _fits(self, proposal: Proposal) -> bool:
        shortfalls, lengths = proposal.placed.shortfalls(), [len(word) for word in proposal.placed.words]
        each_fits = (
            lost <= WORD_SHORTFALL[0] + WORD_SHORTFALL[1] * n for lost, n in zip(shortfalls, lengths, strict=True)
        )
        return all(each_fits) and bool(shortfalls.sum() <= SENTENCE_SHORTFALL[0] + SENTENCE_SHORTFALL[1] * sum(lengths))

    def _lead(self, proposal: Proposal) -> float:
        """How much better it fits than any sentence that has one of its words turned into the opposite."""
        words, alphabet = proposal.spoken, self.letters.alphabet
        rivals = [
            self.letters.fit([*words[:at], other, *words[at + 1 :]]) + (NUMBER_HANDICAP if is_number(word) else 0)
            for at, word in enumerate(words)
            for other in opposites(word)
            if alphabet.can_spell(other)
        ]
        return proposal.placed.fit - max(rivals, default=-math.inf)

    def _margin(self, free: Sequence[str], proposal: Proposal) -> float:
        if _contrasts(free, proposal.spoken):
            return CONTRAST_MARGIN
        return NAME_MARGIN if self._names([proposal]) else MARGIN

    def _names(self, proposals: list[Proposal]) -> list[str]:
        assert self.settings.vocabulary.phrases
        values = (value for each in proposals for sentence in each.sentences for value in sentence.slots.values())
        return [value for value in dict.fromkeys(values) if value in self.settings.vocabulary.phrases.names]

    def _text(self, proposal: Proposal, free: Sequence[Word]) -> str:
        """As the list spells it; but as the decoder does where the two agree, so that mere spelling costs nothing."""
        listed = _written_words([word for each in proposal.segments(self.settings, math.inf) for word in each.words])
        theirs = dict(_written_words(free))
        return " ".join(theirs.get(spoken, written) for spoken, written in listed)


def _written_words(words: Sequence[Word]) -> list[tuple[str, str]]:
    """Each written word, after the spoken words that it stands for."""
    pairs: list[tuple[str, str]] = []
    for word in words:
        if word.written or not pairs:
            pairs.append((word.word, word.written))
        else:
            pairs[-1] = (f"{pairs[-1][0]} {word.word}", pairs[-1][1])
    return pairs


def _free_text_cost(proposal: Proposal) -> float:
    return FREE_TEXT_COST if proposal.has_free_text else 0.0


def _contrasts(some: Sequence[str], others: Sequence[str]) -> bool:
    changes = difflib.SequenceMatcher(a=some, b=others, autojunk=False).get_opcodes()
    return any(differ_in_meaning(some[a:b], others[c:d]) for kind, a, b, c, d in changes if kind != "equal")
