"""What speaks for and against the best candidate. A fitted classifier weighs these features.

A sentence that was said loses a little in several places, and a near miss loses much in one. So the most telling are
its local rivals: the sentence with one stretch put as a pass heard it, whether that is listed or not.
"""

import math
from collections.abc import Callable, Iterator, Sequence

from edgestt.decoding.phrases.candidates import SCORE_RANGE, Candidate, joint_log_prob
from edgestt.decoding.scoring import Text, TextScorer, letters_of
from edgestt.families.classifiers import compressed
from edgestt.text.alignment import differences

_OPENING_LETTERS = 8  # A text's first word is a surprise, however short the text.


def _rival_gains(
    best: Candidate, heard: Sequence[Text], scorers: Sequence[TextScorer], is_harmless: Callable[[Text], bool]
) -> Iterator[float]:
    """For each rival that beats the candidate: by how much, for each letter that it replaces and the spaces around."""
    own_score = joint_log_prob(scorers, best.text)
    for free in heard:
        for stretch in differences([word.spoken for word in best.text], [word.spoken for word in free]):
            own, theirs = best.text[stretch.own], free[stretch.other]
            text = best.text[: stretch.own.start] + theirs + best.text[stretch.own.stop :]
            if letters_of(own) != letters_of(theirs):
                log_ratio = joint_log_prob(scorers, text, floor=own_score) - own_score
                if log_ratio > 0 and not is_harmless(text):
                    yield log_ratio / (len(letters_of(own).encode()) + 2)


def _fit(best: Candidate, scorer: TextScorer, free_places: set[int]) -> dict[str, float]:
    *by_word, rest = scorer.word_log_probs(best.text).tolist()
    lengths = [len(letters_of([word]).encode()) for word in best.text]
    word_of_place = [at for at, word in enumerate(best.text) for _ in word.spoken]
    log_probs = {
        "letter mean": (sum(by_word) + rest) / (sum(lengths) + _OPENING_LETTERS),
        "weakest letter mean": min(log / (length + 1) for log, length in zip(by_word, lengths, strict=True)),
        "weakest wildcard word": min((by_word[word_of_place[place]] for place in free_places), default=0),
        "rest": rest,
    }
    return {f"{scorer.kind} {name}": compressed(log) for name, log in log_probs.items()}


def match_features(
    ranked: Sequence[Candidate],
    heard: Sequence[Text],
    scorers: Sequence[TextScorer],
    is_harmless: Callable[[Text], bool],
    choice_count: int,
    is_home: bool,
) -> dict[str, float]:
    """For the first candidate. A text `is_harmless` if it is listed too, and does the same.

    A phrase list offered `choice_count` sentences like it. The more, the likelier that what was said is among them.
    Only in a home must a wildcard's words be right too, since Home Assistant acts on them.
    """
    best, *others = ranked
    gain = max(_rival_gains(best, heard, scorers, is_harmless), default=0)
    free_places = best.free_places if is_home else set()
    listed_margin = best.score - max((each.score for each in others if not each.acts_like(best)), default=-math.inf)
    features = {
        "rival gain per letter": compressed(gain),
        "listed margin": compressed(min(listed_margin, SCORE_RANGE)),
        "listed choices": math.log(choice_count),
        "has wildcard": float(bool(free_places)),
        "letters": math.log(len(letters_of(best.text).encode())),
    }
    for scorer in scorers:
        features |= _fit(best, scorer, free_places)
    return features
