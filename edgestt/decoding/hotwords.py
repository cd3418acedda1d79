"""Hot words: words or runs of words whose score is raised, or lowered, wherever they are heard."""

from collections.abc import Iterable, Mapping

from edgestt.errors import ConfigError, naming
from edgestt.lm.automaton import Automaton, State
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import normalise
from edgestt.text.numerals import is_english, spell_out

HotWords = Mapping[str, float] | Iterable[str]

DEFAULT_BOOST = 8.0
LARGEST_BOOST = 100.0
MOST_HOT_WORDS = 10_000
# Part of a boost is paid letter by letter, to keep the word in the beam. Much more would let the mere
# start of a hot word push the right text out.
_LARGEST_ADVANCE = 6.0


def parse_hot_words(hot_words: HotWords) -> dict[str, float]:
    """Take boosts by word, or texts of the form WORD[:BOOST]."""
    if isinstance(hot_words, Mapping):
        return dict(hot_words)
    boosts = {}
    for text in [hot_words] if isinstance(hot_words, str) else hot_words:
        word, colon, boost = text.rpartition(":")
        try:
            boosts[word if colon else text] = float(boost) if colon else DEFAULT_BOOST
        except ValueError:
            raise ConfigError(f"hot word {text!r}: the boost after the colon must be a number") from None
    return boosts


def hot_word_automaton(boosts: Mapping[str, float], alphabet: Alphabet, byte_mode: bool) -> Automaton:
    """An arc's weight is the advance paid so far, and a final weight is the boost."""
    if len(boosts) > MOST_HOT_WORDS:
        raise ConfigError(f"there are {len(boosts)} hot words; at most {MOST_HOT_WORDS} are supported")
    states = [State()]
    for text, boost in boosts.items():
        with naming(f"hot word {text!r}", ConfigError):
            if not abs(boost) <= LARGEST_BOOST:
                raise ConfigError(f"its boost is {boost}; -{LARGEST_BOOST:g} to {LARGEST_BOOST:g} are supported")
            words = normalise(spell_out(text) if is_english(alphabet) else text)
            if not words:
                raise ConfigError("it has no letters")
            labels = alphabet.spell(words if byte_mode or alphabet.space < 0 else words + " ")
        state = states[0]
        for count, label in enumerate(labels, 1):
            advance = min(max(boost, 0), _LARGEST_ADVANCE) * count / len(labels) if count < len(labels) else 0
            earlier, following = state.arcs.get(label, (0, len(states)))
            if following == len(states):
                states.append(State())
            state.arcs[label] = (max(advance, earlier), following)
            state = states[following]
        state.final = boost
    return Automaton.of(states)
