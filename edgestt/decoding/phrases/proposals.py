"""Which listed sentences are worth the decoder's time."""

import itertools
from collections.abc import Collection, Sequence

from edgestt.decoding.phrases.candidates import Candidate, candidates_of, differences, spoken_words
from edgestt.decoding.phrases.foods import with_like_foods
from edgestt.decoding.phrases.utterance import Utterance
from edgestt.lm.grammar import Grammar
from edgestt.lm.nearest import nearest
from edgestt.results import Word

NEAREST_WITH_WILDCARDS = 2
_NEAREST = 12
_NEAREST_TO_FIRST_PASS = 4
_HOPELESS = 30.0  # A natural log. A sentence whose CTC score is so far below the best one's is not rescored.
_MOST_RESCORED = 10
_MOST_WORDINGS = 3  # Of one action, so that they leave room for its rivals.


def proposals(
    utterance: Utterance, free: Sequence[Word], grammar: Grammar, numbers: Collection[str], alternatives: int
) -> list[Candidate]:
    """From both passes in turn. One of the language's `numbers` stands where the two agree on it."""
    spoken = spoken_words(free)
    agreed_numbers = set(numbers) & {*spoken} & {*spoken_words(utterance.words)}
    most_wordings = max(_MOST_WORDINGS, alternatives)
    proposed: list[Candidate] = []
    for candidate in candidates_of(_texts(utterance, spoken, grammar), free, utterance.log_probs, grammar):
        if not _changes(agreed_numbers, spoken, candidate) and sum(map(candidate.acts_like, proposed)) < most_wordings:
            proposed.append(candidate)
        if len(proposed) == max(_MOST_RESCORED, alternatives):
            break
    return proposed


def _texts(utterance: Utterance, free: tuple[str, ...], grammar: Grammar) -> list[tuple[str, ...]]:
    near = nearest(grammar, free, _NEAREST, use_wildcards=False)
    found = utterance.found if free in near else _found_by_first_pass(utterance, free, grammar)
    texts = [text for pair in itertools.zip_longest(near, found) for text in pair if text]
    if grammar.has_wildcards:
        texts = _with_wildcards(utterance, free, grammar) + texts
    if utterance.has_real_scores and texts:
        log_probs = {text: utterance.log_probs.log_prob(text) for text in texts}
        floor = max(log_probs.values()) - _HOPELESS
        texts = [text for text in texts if log_probs[text] >= floor]
    return [free, *texts]


def _found_by_first_pass(utterance: Utterance, free: tuple[str, ...], grammar: Grammar) -> list[tuple[str, ...]]:
    """The constrained search may prune a name that is not spelled as it sounds.

    So the sentences nearest to the free search's words join those that it found. The likeliest comes first.
    """
    first_pass = spoken_words(utterance.words)
    if not utterance.has_real_scores or first_pass == free or first_pass in utterance.found:
        return utterance.found
    near = nearest(grammar, first_pass, _NEAREST_TO_FIRST_PASS, use_wildcards=False)
    return sorted(dict.fromkeys([*utterance.found, *near]), key=utterance.log_probs.log_prob, reverse=True)


def _with_wildcards(utterance: Utterance, free: tuple[str, ...], grammar: Grammar) -> list[tuple[str, ...]]:
    """Filled by each pass. So where the two hear another text in a wildcard, the best must beat the other."""
    texts = nearest(grammar, free, NEAREST_WITH_WILDCARDS, use_wildcards=True)
    for nearest_one in candidates_of(texts[:1], (), utterance.log_probs, grammar):
        texts += with_like_foods(nearest_one)
    first_pass = spoken_words(utterance.words)
    if utterance.has_free_words and utterance.has_real_scores and first_pass != free:
        texts += nearest(grammar, first_pass, 1, use_wildcards=True)
    return texts


def _changes(numbers: set[str], free: Sequence[str], candidate: Candidate) -> bool:
    """Whether it drops one of the numbers, or has another word in its place."""
    if candidate.letters == "".join(free):
        return False
    return any(numbers & set(theirs) - set(own) for own, theirs in differences(candidate.spoken, free))
