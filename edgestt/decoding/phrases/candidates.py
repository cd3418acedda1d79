"""Candidates: the listed sentences that an utterance may have been, ranked by all of its scorers together."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from edgestt.decoding.phrases.utterance import Spoken, Utterance
from edgestt.decoding.scoring import Text, TextScorer, forms_of, log_prob, spoken_words, text_of, written_like
from edgestt.lm.grammar import Grammar
from edgestt.lm.nearest import nearest
from edgestt.lm.walker import Sentence, parse
from edgestt.text.alignment import differences
from edgestt.text.spoken import Speller, written_words

MOST_CANDIDATES = 12
SCORE_RANGE = 8.0  # A natural log. A sentence so far below the best is no rival, and its scoring stops.
_WILDCARD_COST = 5.0  # A wildcard fits anything, so a sentence without one is preferred.
_NEAREST_WITH_WILDCARDS = 2
_MOST_WORDINGS = 3  # Of one action, so that they leave room for its rivals.


@dataclass(frozen=True)
class Candidate:
    """One listed sentence or several. `listed` is its text as the list spells it, and `text` as it is scored."""

    sentences: list[Sentence]
    listed: Text
    text: Text
    score: float = 0.0

    @property
    def spoken(self) -> Spoken:
        return spoken_words(self.listed)

    @property
    def free_places(self) -> set[int]:
        """Of its spoken words, those that a wildcard took."""
        return {place for sentence in self.sentences for place in sentence.free_places}

    @property
    def slot_values(self) -> list[str]:
        return [value for sentence in self.sentences for value in sentence.slots.values()]

    def acts_like(self, other: "Candidate") -> bool:
        """A plain phrase list states no meanings. There, only a line's optional words or a word's ending may differ."""
        own_words, other_words = self.spoken, other.spoken
        if "".join(own_words) == "".join(other_words) and len(self.sentences) == len(other.sentences):
            return True  # "Somebody" and "some body" cannot be told apart.
        if [each.written for each in self.sentences] == [each.written for each in other.sentences]:
            return True  # They differ in how a number is said, or in a conjunction.
        meanings, other_meanings = ([each.meanings for each in one.sentences] for one in (self, other))
        if all(meanings) and all(other_meanings):
            return meanings == other_meanings
        if [(each.line, each.slots) for each in self.sentences] != [
            (each.line, each.slots) for each in other.sentences
        ]:
            return False
        return all(
            _is_same_word(own_words[each.own], other_words[each.other]) for each in differences(own_words, other_words)
        )


def _is_same_word(words: Sequence[str], others: Sequence[str]) -> bool:
    shorter, longer = sorted(("".join(words), "".join(others)), key=len)
    return not shorter or (longer.startswith(shorter) and len(longer) - len(shorter) <= 1)


@dataclass(frozen=True)
class Proposer:
    """Unless it `searches_nearby`, only the sentences that were heard or found are candidates, which is quicker."""

    grammar: Grammar
    speller: Speller
    utterance: Utterance
    searches_nearby: bool

    def candidate(self, spoken: Spoken) -> Candidate | None:
        """None unless the words are listed. A wildcard is written as the best pass wrote it."""
        heard = self.utterance.heard[0]
        forms = forms_of(written_like(text_of(spoken, spoken), heard))
        if not (sentences := parse(self.grammar, spoken, forms) if spoken else []):
            return None
        listed_forms: list[str] = []
        for sentence in sentences:
            own = spoken[len(listed_forms) :][: sentence.word_count]
            conjunction, words = own[: sentence.conjunction_words], own[sentence.conjunction_words :]
            listed_forms += [*conjunction, *self._shared_out(sentence.written, words)]
        listed = text_of(spoken, listed_forms)
        return Candidate(sentences, listed, written_like(listed, heard))

    def proposals(self, count: int) -> list[Candidate]:
        texts = dict.fromkeys(self._texts())
        *cheaper, _ = self.utterance.scorers
        for scorer in cheaper:
            scores = {text: scorer.weight * log_prob(scorer, text_of(text, text)) for text in texts}
            floor = max(scores.values(), default=0) - 2 * SCORE_RANGE
            texts = dict.fromkeys(text for text in texts if scores[text] >= floor)
        proposed: list[Candidate] = []
        for candidate in filter(None, map(self.candidate, texts)):
            if sum(map(candidate.acts_like, proposed)) < max(_MOST_WORDINGS, count):
                proposed.append(candidate)
            if len(proposed) == max(MOST_CANDIDATES, count):
                break
        return proposed

    def _texts(self) -> Iterator[Spoken]:
        heard = list(dict.fromkeys(map(spoken_words, self.utterance.heard)))
        yield from (words for words in heard if words and parse(self.grammar, words, words))
        sources = [self.utterance.found]
        if self.searches_nearby:
            sources = [
                *(nearest(self.grammar, words, MOST_CANDIDATES, use_wildcards=False) for words in heard),
                *sources,
            ]
            for words in heard if self.grammar.has_wildcards else ():
                yield from nearest(self.grammar, words, _NEAREST_WITH_WILDCARDS, use_wildcards=True)
        yield from filter(None, itertools.chain.from_iterable(itertools.zip_longest(*sources)))

    def _shared_out(self, text: str, spoken: Spoken) -> list[str]:
        """A written text's form for each of its spoken words."""
        forms, at = [""] * len(spoken), 0
        for written in written_words(text):
            place = min(at, len(spoken) - 1)
            forms[place] = f"{forms[place]} {written}".strip()
            readings = [tuple(reading.split()) for reading in self.speller.readings(written, loose=True)]
            at += max((len(each) for each in readings if each == spoken[at : at + len(each)]), default=len(readings[0]))
        return forms


def joint_log_prob(scorers: Sequence[TextScorer], text: Text, floor: float = -math.inf) -> float:
    total = 0.0
    for scorer in scorers:
        total += scorer.weight * log_prob(scorer, text, (floor - total) / scorer.weight)
        if total < floor:
            break
    return total


def ranked(candidates: Sequence[Candidate], scorers: Sequence[TextScorer], keeps_all: bool) -> list[Candidate]:
    """The best first."""
    scored, floor = [], -math.inf
    for candidate in candidates:
        cost = _WILDCARD_COST if candidate.free_places else 0.0
        score = joint_log_prob(scorers, candidate.text, floor + cost) - cost
        if score > floor:
            scored.append(replace(candidate, score=score))
            floor = floor if keeps_all else max(floor, score - SCORE_RANGE)
    return sorted(scored, key=lambda each: -each.score)
