"""Wake phrases as users give them, and when a hit is sure enough to wake.

Scores are natural logs. The limits were fitted on other phrases than those that docs/wake.md reports: 22 names in
synthetic voices, against Common Voice clips in other languages.
"""

import logging
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.ctc.scoring import CTC_WEIGHT
from edgestt.decoding.ctc.spotting import Hit, Keyword
from edgestt.decoding.scoring import TextScorer, text_of
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError

DEFAULT_SENSITIVITY = 0.5
DEFAULT_TIMEOUT_SECONDS = 5.0
MOST_PHRASES = 32
LONGEST_PHRASE = 60  # Letters.
_MOST_READINGS = 4  # Of a phrase with figures.

_CANDIDATE_SHORTFALL = 1.7  # For each letter: a hit that fits worse gets no second look.
_CTC_SHORTFALL = 0.6  # For each letter, where there is no decoder.
_SHORTFALL = 0.77  # For each letter, of both scores together.
_OPENING_LETTERS = 4  # A text's first token is a surprise, however short the text.
_IN_RUNNING_SPEECH = 2.75  # The cost of a hit that does not stand out. People pause before a wake phrase.
_CTC_IN_RUNNING_SPEECH = 5.0
_RUNS_ON = 1.75  # The cost of one that more letters follow at once, as in a longer word.

_FEWEST_LETTERS = 6
_COMMON_LOG10 = -4.0  # Once in so many words is about once in an hour of talk.

_log = logging.getLogger(__name__)

WakePhrases = str | Iterable[str]


@dataclass(frozen=True)
class WakeSettings:
    """With no `keywords`, a stream is always awake."""

    keywords: tuple[Keyword, ...] = ()
    sensitivity: float = DEFAULT_SENSITIVITY
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS

    def __post_init__(self) -> None:
        if not 0 <= self.sensitivity <= 1:
            raise ConfigError(f"the wake sensitivity is {self.sensitivity}; it must lie in 0 to 1")
        if not self.timeout_seconds >= 0:
            raise ConfigError(f"the wake time-out is {self.timeout_seconds} s; it must be 0 or more")

    def accepts_by_ctc(self, hit: Hit, stands_out: bool) -> bool:
        cost = 0.0 if stands_out else _CTC_IN_RUNNING_SPEECH
        return -hit.score <= self._allowance(_CTC_SHORTFALL * len(hit.keyword.labels)) - cost

    def accepts(self, hit: Hit, scorer: TextScorer, stands_out: bool, runs_on: bool) -> bool:
        """The second look. The `scorer` has heard the hit's audio, and a little of what follows.

        It is not told to expect the phrase, since it would then hear that in almost anything.
        """
        allowance = self._allowance(_SHORTFALL * (len(hit.keyword.labels) + _OPENING_LETTERS))
        if not stands_out:
            allowance -= _IN_RUNNING_SPEECH
        if runs_on:
            allowance -= _RUNS_ON
        floor, words = -allowance - CTC_WEIGHT * hit.score, hit.keyword.text.split()
        log_probs = scorer.word_log_probs(text_of(words, words), floor, may_go_on=True)
        return bool(log_probs.sum() >= floor and (not runs_on or log_probs[-1] >= math.log(0.5)))

    def _allowance(self, usual: float) -> float:
        return usual * (1 + self.sensitivity - DEFAULT_SENSITIVITY)


def name_and_sounds(phrase: str) -> tuple[str, str]:
    """A phrase is `NAME`, or `NAME=SOUNDS` with another spelling for how it sounds."""
    name, _, sounds = phrase.partition("=")
    return " ".join(name.split()), sounds.strip()


def parse_wake_phrases(phrases: WakePhrases, vocabulary: Vocabulary) -> tuple[Keyword, ...]:
    given = [phrases] if isinstance(phrases, str) else list(phrases)
    if len(given) > MOST_PHRASES:
        raise ConfigError(f"{len(given)} wake phrases were given; at most {MOST_PHRASES} are supported")
    keywords = []
    for phrase in given:
        if not isinstance(phrase, str):
            raise ConfigError(f"a wake phrase must be text, not {phrase!r}")
        name, sounds = name_and_sounds(phrase)
        if not name or not vocabulary.can_say(sounds or name):
            raise ConfigError(
                f"the model cannot spell the wake phrase {phrase!r}; write how it sounds after it, as in 'Niamh=neeve'"
            )
        for reading in vocabulary.speller.readings(sounds or name)[:_MOST_READINGS]:
            keywords.append(_keyword(name, reading, vocabulary))
    return tuple(keywords)


def _keyword(name: str, reading: str, vocabulary: Vocabulary) -> Keyword:
    labels = np.array([label for word in reading.split() for label in vocabulary.alphabet.spell(word)], np.uint32)
    if len(labels) > LONGEST_PHRASE:
        raise ConfigError(f"the wake phrase {name!r} has {len(labels)} letters; at most {LONGEST_PHRASE} are supported")
    return Keyword(name, text=reading, labels=labels, floor=-_CANDIDATE_SHORTFALL * len(labels))


def warn_of_unsafe(keywords: Iterable[Keyword], vocabulary: Vocabulary) -> None:
    for keyword in keywords:
        if len(keyword.labels) < _FEWEST_LETTERS or len(re.findall("[aeiouy]+", keyword.text)) == 1:
            flaw = "short"
        elif vocabulary.scorer and sum(vocabulary.scorer.trie.scores(keyword.text.split())) > _COMMON_LOG10:
            flaw = "common"
        else:
            continue
        _log.warning("the wake phrase %r is so %s that talk will set it off; add a rarer word", keyword.name, flaw)
