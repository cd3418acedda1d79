"""Hot words: words or runs of words whose score is raised, or lowered, wherever they are heard."""

import ctypes
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import numpy as np

from edgestt import core
from edgestt.errors import ConfigError, check_types, naming
from edgestt.system.textfile import read_text, without_remarks
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import check_well_formed, without_controls
from edgestt.text.spoken import Speller

HotWords = Mapping[str, float] | Iterable[str]

DEFAULT_BOOST = 8.0
LARGEST_BOOST = 100.0
MOST_HOT_WORDS = 10_000
MOST_LETTERS = 24_000_000  # In all their readings. Each takes about four bytes.
_ENDS_IN_A_TIME = re.compile(r"(^|\s)[0-9]{1,2}:[0-5][0-9]( ?[ap]\.?m\.?)?$", re.IGNORECASE)


@dataclass(frozen=True, eq=False, slots=True)
class HotWord:
    """A hot word as the user wrote it, and the ways to say it."""

    written: str
    readings: tuple[str, ...]
    boost: float

    @property
    def letters(self) -> int:
        return sum(map(len, self.readings))


def parse_hot_words(hot_words: HotWords) -> dict[str, float]:
    """Take boosts by word, or texts of the form WORD[:BOOST]. In "7:30" the colon belongs to the time."""
    if isinstance(hot_words, Mapping):
        for word, boost in hot_words.items():
            check_types(str, hot_word=word)
            check_types(Real, boost=boost)
        return dict(hot_words)
    boosts = {}
    for text in [hot_words] if isinstance(hot_words, str) else hot_words:
        check_types(str, hot_word=text)
        if "=" in text:
            raise ConfigError(f"hot word {text!r}: to have one thing written for another, use --replace")
        word, colon, boost = text.rpartition(":")
        if not colon or _ENDS_IN_A_TIME.search(text):
            boosts[text] = DEFAULT_BOOST
            continue
        try:
            boosts[word] = float(boost)
        except ValueError:
            raise ConfigError(f"hot word {text!r}: the boost after the colon must be a number") from None
    return boosts


def read_hot_words(path: Path) -> dict[str, float]:
    """A file with one WORD[:BOOST] to a line."""
    boosts: dict[str, float] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if text := without_remarks(line).strip():
            with naming(f"{path}, line {number}", ConfigError):
                boosts |= parse_hot_words([text])
    return boosts


def checked_hot_words(boosts: Mapping[str, float], speller: Speller, alphabet: Alphabet) -> tuple[HotWord, ...]:
    if len(boosts) > MOST_HOT_WORDS:
        raise ConfigError(f"there are {len(boosts)} hot words; at most {MOST_HOT_WORDS} are supported")
    hot_words, letters = [], 0
    for text, boost in boosts.items():
        with naming(f"hot word {text!r:.80}", ConfigError):
            hot_words.append(_checked(text, boost, speller, alphabet))
        letters += hot_words[-1].letters
        if letters > MOST_LETTERS:
            raise ConfigError(f"the ways to say the hot words pass {MOST_LETTERS} letters; give fewer or shorter ones")
    return tuple(hot_words)


def _checked(text: str, boost: float | None, speller: Speller, alphabet: Alphabet) -> HotWord:
    check_well_formed(text)
    if boost is None or not abs(boost) <= LARGEST_BOOST:
        raise ConfigError(f"its boost is {boost}; -{LARGEST_BOOST:g} to {LARGEST_BOOST:g} are supported")
    readings = speller.readings(text)
    if not readings[0]:
        raise ConfigError("it has no letters")
    if not alphabet.is_plain("".join(readings)):
        readings = [alphabet.respelled(reading) for reading in readings]
    written = sys.intern(" ".join(without_controls(text).split()))  # It is often its own reading too.
    return HotWord(written, tuple(map(sys.intern, readings)), boost)


class HotWordTable(ctypes.Structure):
    """Every way to say the hot words, in the layout of core/hotwords.h. Where words end in a space, so does each."""

    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("texts", "starts", "boosts", "advances")),
        ("count", ctypes.c_uint32),
    ]

    def __init__(self, hot_words: Sequence[HotWord], ends_in_space: bool) -> None:
        boost_of = {reading: hot_word.boost for hot_word in hot_words for reading in hot_word.readings}
        readings = sorted(boost_of)
        ending = " \0" if ends_in_space else "\0"
        texts = np.frombuffer(ending.join([*readings, ""]).encode(), np.uint8)
        starts = np.cumsum([0, *(len(reading.encode()) + len(ending) for reading in readings)], dtype=np.uint32)
        boosts = np.array([boost_of[reading] for reading in readings], np.float32)
        self._arrays = (texts, starts, boosts, np.zeros(len(texts), np.uint8))
        super().__init__(*(array.ctypes.data for array in self._arrays), len(readings))
        core.function("hot_words_set_advances", None, ctypes.c_void_p)(ctypes.addressof(self))
