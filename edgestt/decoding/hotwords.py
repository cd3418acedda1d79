"""Hot words: words or runs of words whose score is raised, or lowered, wherever they are heard."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from edgestt.errors import ConfigError, check_types, naming
from edgestt.lm.automaton import Automaton, State
from edgestt.system.textfile import read_text, without_remarks
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller

HotWords = Mapping[str, float] | Iterable[str]

DEFAULT_BOOST = 8.0
LARGEST_BOOST = 100.0
MOST_HOT_WORDS = 10_000
# Part of a boost is paid letter by letter, to keep the word in the beam. Much more would let the mere
# start of a hot word push the right text out.
_LARGEST_ADVANCE = 6.0
_ENDS_IN_A_TIME = re.compile(r"(^|\s)[0-9]{1,2}:[0-5][0-9]( ?[ap]\.?m\.?)?$", re.IGNORECASE)


@dataclass(frozen=True)
class HotWord:
    """A hot word as the user wrote it, and the ways to say it."""

    written: str
    readings: tuple[str, ...]
    boost: float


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
    hot_words = []
    for text, boost in boosts.items():
        with naming(f"hot word {text!r}", ConfigError):
            if boost is None or not abs(boost) <= LARGEST_BOOST:
                raise ConfigError(f"its boost is {boost}; -{LARGEST_BOOST:g} to {LARGEST_BOOST:g} are supported")
            readings = speller.readings(text)
            if not readings[0]:
                raise ConfigError("it has no letters")
            spelled = tuple(alphabet.respelled(reading) for reading in readings)
        hot_words.append(HotWord(written=" ".join(text.split()), readings=spelled, boost=boost))
    return tuple(hot_words)


def hot_word_automaton(hot_words: Sequence[HotWord], alphabet: Alphabet, byte_mode: bool) -> Automaton:
    """An arc's weight is the advance paid so far, and a final weight is the boost."""
    closing = "" if byte_mode or alphabet.space < 0 else " "
    states = [State()]
    for hot_word in hot_words:
        for reading in hot_word.readings:
            _add_path(states, alphabet.spell(reading + closing), hot_word.boost)
    return Automaton.of(states)


def _add_path(states: list[State], labels: list[int], boost: float) -> None:
    state = states[0]
    whole_advance = min(max(boost, 0), _LARGEST_ADVANCE)
    for count, label in enumerate(labels, 1):
        advance = whole_advance * count / len(labels) if count < len(labels) else 0
        earlier, following = state.arcs.get(label, (0, len(states)))
        if following == len(states):
            states.append(State())
        state.arcs[label] = (max(advance, earlier), following)
        state = states[following]
    state.final = boost
