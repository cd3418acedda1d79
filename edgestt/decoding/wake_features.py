"""What speaks for and against a hit being the wake phrase. A fitted classifier weighs these features."""

import math
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.spotting import Hit, Keyword
from edgestt.decoding.scoring import TextScorer, text_of
from edgestt.families.classifiers import compressed

_LOUDER_DECIBELS = 12.0  # More says no more.


@dataclass(frozen=True)
class Surroundings:
    """People pause before a wake phrase, or raise their voice. If it `runs_on`, more letters follow at once."""

    follows_pause: bool
    louder_decibels: float
    runs_on: bool


def ctc_features(hit: Hit, log_probs: CtcLogProbs, surroundings: Surroundings) -> dict[str, float]:
    letters, own = len(hit.keyword.labels), log_probs.between(hit.start, hit.end)
    heard_letters = np.count_nonzero(~own.is_blank)
    return {
        "letters": math.log(letters),
        "ctc": compressed(hit.score),
        "ctc letter mean": hit.score / letters,
        "ctc sureness": compressed(float(own.scores.max(axis=1).sum())),
        "heard letters": min(1.5, heard_letters / letters),
        "pace": math.log((hit.end - hit.start) / letters),
        "follows pause": float(surroundings.follows_pause),
        "louder": float(np.clip(np.nan_to_num(surroundings.louder_decibels / _LOUDER_DECIBELS), 0, 1)),
        "runs on": float(surroundings.runs_on),
    }


def scorer_features(keyword: Keyword, scorer: TextScorer) -> dict[str, float]:
    """The `scorer` has heard the hit's audio, and a little of what follows.

    A rare name scores badly unless it is expected, and an expected one is heard in much else. So both count.
    """
    words = keyword.text.split()
    features: dict[str, float] = {}
    for name, each in (("plain", scorer), ("expected", scorer.expecting([keyword.text.title()]))):
        *by_word, ending = np.maximum(each.word_log_probs(text_of(words, words), may_go_on=True), -1e3).tolist()
        features |= {
            name: compressed(sum(by_word)),
            f"{name} letter mean": max(-5.0, sum(by_word) / len(keyword.labels)),
            f"{name} last word ends": compressed(ending),
        }
    return features
