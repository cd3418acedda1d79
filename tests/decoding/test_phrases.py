import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import ConfigError, Recognizer
from edgestt.decoding.phrases import phrase_automaton
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller
from tests.support.data import CLIP, SPEECH, WORDS
from tests.support.networks import LETTERS

ALPHABET = Alphabet.of(LETTERS)


def sentences(phrases):
    automaton = phrase_automaton(phrases, ALPHABET, Speller("en", ALPHABET))

    def walk(state, text):
        final, first, count, _ = automaton.states[state].item()
        yield from [text.strip()] * math.isfinite(final)
        for label, _, _, following in automaton.arcs[first : first + count].tolist():
            yield from walk(following, text + LETTERS[label - 1])

    return set(walk(automaton.start, ""))


def joined(pair):
    (left, lefts), (right, rights) = pair
    return f"{left} {right}", {f"{a} {b}".strip() for a in lefts for b in rights}


GRAMMARS = st.recursive(
    st.sampled_from(["on", "one", "off", "it's"]).map(lambda word: (word, {word})),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map(joined),
        st.tuples(inner, inner).map(lambda pair: (f"({pair[0][0]}|{pair[1][0]})", pair[0][1] | pair[1][1])),
        inner.map(lambda each: (f"[{each[0]}]", each[1] | {""})),
    ),
    max_leaves=7,
)


@given(GRAMMARS)
def test_a_line_allows_exactly_its_expansions(grammar):
    assert sentences([grammar[0]]) == grammar[1] - {""}


def test_a_file_as_people_type_it(tmp_path):
    typed = "\ufeffTurn ON the light[s]!\r\n\r\n# timers\r\n- Set it to 21%.\r\nWhat\u2019s  the caf\u00e9?\r\nAt 7:30"
    (tmp_path / "list").write_bytes(typed.encode())
    lights = {"turn on the light", "turn on the lights"}
    assert sentences(tmp_path / "list") == lights | {
        "set it to twenty one percent",
        "what's the cafe",
        "at seven thirty",
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [("(a|b", "line 2.*never closed"), ("a]", "closes nothing"), ("да", "alphabet"), ("{room}", "choices")],
)
def test_a_wrong_line_is_named(line, cause):
    with pytest.raises(ConfigError, match=cause):
        sentences(["fine", line])


def test_only_listed_speech_matches():
    recognizer = Recognizer(
        phrases=["(He|She) might [even] have been made (amiable|angry) himself.", "he was a young man"]
    )
    assert recognizer.transcribe(CLIP).text == WORDS
    assert [recognizer.transcribe(SPEECH / f"{name}.wav").text for name in ("young-man", "married")] == ["", ""]
