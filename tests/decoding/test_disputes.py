"""Where the passes differ: with perfect CTC scores, and a decoder that knows a few texts."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.disputes import Disputes
from edgestt.decoding.readings import spoken_words, units_of
from edgestt.text.alphabet import Alphabet
from tests.support.ctc import ENGLISH, SPELLER, decoding_settings, spoken
from tests.support.decoder import WordCounter


def settled(text, said, surprise=3.0):
    """To the decoder, each word that its own `text` lacks is such a `surprise`."""
    log_probs = CtcLogProbs.of(spoken(said + " " * 40, doubt=1e-3), 0, 0.02, ENGLISH)
    decoder = WordCounter(text, surprise)
    disputes = Disputes(decoding_settings().vocabulary, log_probs, decoder)
    return disputes.settled(units_of(text, SPELLER, ENGLISH), log_probs.align(said.split()).words())


def written(text, said, **options):
    return " ".join(unit.written for unit in settled(text, said, **options))


@given(st.integers(0, 2**32), st.integers(1, 6), st.text("ab", max_size=4))
def test_an_alignment_is_the_best_of_all_paths(seed, length, word):
    alphabet, frames = Alphabet.of("ab"), np.random.default_rng(seed).dirichlet(np.ones(3), length) + 1e-4
    scores = [
        np.log(frames[np.arange(length), path]).sum()
        for path in itertools.product(range(3), repeat=length)
        if alphabet.text([label for label, _ in itertools.groupby(path) if label != 2]) == word
    ]
    assert CtcLogProbs.of(frames, 0, 0.02, alphabet).log_prob([word]) == pytest.approx(
        max(scores, default=-math.inf), abs=1e-3
    )


@pytest.mark.parametrize(
    ("text", "said", "right"),
    [
        ("About 2,440,000 people.", "about two million forty thousand people", "About 2,040,000 people."),
        ("Call 90-538 now.", "call nine zero zero five three eight now", "Call 900-538 now."),
        ("Call 9000-538 now.", "call nine zero zero five three eight now", "Call 900-538 now."),
        ("Call 900-538 now.", "call nine hundred five three eight now", "Call 900-538 now."),
    ],
)
def test_a_figure_has_the_digits_that_were_said(text, said, right):
    assert written(text, said) == right


def test_the_decoder_mends_what_sounds_alike():
    assert written("Call Jeff, their doctor.", "call geoff there docter", surprise=10) == "Call Jeff, their doctor."


@pytest.mark.parametrize(
    "text",
    [
        "Close the kitchen window now. Close the kitchen window now.",
        "Close the kitchen window now. Thanks for watching!",
        "Close now.",
    ],
)
def test_repeated_invented_and_dropped_stretches_give_way_to_the_first_pass(text):
    assert written(text, "close the kitchen window now") == "Close the kitchen window now."


@pytest.mark.parametrize(
    ("figure", "said"),
    [
        ("1999", "nineteen ninety nine"),
        ("1999", "one thousand nine hundred and ninety nine"),
        ("$1.50", "a dollar fifty"),
        ("9am", "nine a m"),
        ("Dr.", "drive"),
        ("222", "two two two"),
        ("192.168.1.20", "one ninety two dot one sixty eight dot one dot twenty"),
        ("415-555-0134", "four one five five five five oh one three four"),
    ],
)
def test_a_figure_is_read_as_it_was_said(figure, said):
    (unit,) = settled(f"It was {figure} then", f"it was {said} then")[2:-1]
    assert (unit.written, "".join(unit.spoken)) == (figure, said.replace(" ", ""))


def test_a_word_that_the_alphabet_cannot_spell_keeps_its_written_form():
    assert written("Call Łukasz in 東京.", "call lukasz in") == "Call Łukasz in 東京."


@given(st.text(max_size=60))
def test_whatever_the_decoder_writes_what_was_plainly_said_stays(text):
    words = spoken_words(settled(f"{text} turn on the light", "turn on the light"))
    assert words[-4:] == ["turn", "on", "the", "light"] and all(map(ENGLISH.can_spell, words))
