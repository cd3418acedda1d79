"""Wake phrases as users give them, and their settings."""

import logging
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.ctc.spotting import Keyword
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError

DEFAULT_SENSITIVITY = 0.5
DEFAULT_TIMEOUT_SECONDS = 5.0
MOST_PHRASES = 32
LONGEST_PHRASE = 60  # Letters.
_MOST_READINGS = 4  # Of a phrase with figures.

_HIT_LETTER_MEAN = -2.0  # A natural log. What fits the CTC scores worse is no hit.
_SENSITIVITY_LOG_ODDS = 8.0  # From the lowest sensitivity to the highest.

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
    follow_up_seconds: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.sensitivity <= 1:
            raise ConfigError(f"the wake sensitivity is {self.sensitivity}; it must lie in 0 to 1")
        if not self.timeout_seconds >= 0:
            raise ConfigError(f"the wake time-out is {self.timeout_seconds} s; it must be 0 or more")
        if not self.follow_up_seconds >= 0:
            raise ConfigError(f"the follow-up time is {self.follow_up_seconds} s; it must be 0 or more")

    @property
    def least_probability(self) -> float:
        """That a hit needs."""
        return 1 / (1 + math.exp(_SENSITIVITY_LOG_ODDS * (self.sensitivity - DEFAULT_SENSITIVITY)))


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
    return Keyword(name, text=reading, labels=labels, floor=_HIT_LETTER_MEAN * len(labels))


def warn_of_unsafe(keywords: Iterable[Keyword], vocabulary: Vocabulary) -> None:
    for keyword in keywords:
        if len(keyword.labels) < _FEWEST_LETTERS or len(re.findall("[aeiouy]+", keyword.text)) == 1:
            flaw = "short"
        elif vocabulary.scorer and sum(vocabulary.scorer.trie.scores(keyword.text.split())) > _COMMON_LOG10:
            flaw = "common"
        else:
            continue
        _log.warning("the wake phrase %r is so %s that talk will set it off; add a rarer word", keyword.name, flaw)
