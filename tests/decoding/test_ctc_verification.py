import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.decoding.ctc_verification import CtcVerification
from edgestt.text.alphabet import Alphabet
from tests.support.ctc import ENGLISH, decoding_settings, spoken


def checked(text, said):
    settings, frames = decoding_settings(), spoken(said + " " * 40)
    segmenter = Segmenter.start(settings)
    segmenter.push(frames)
    heard = segmenter.end()[0].words
    return CtcVerification(settings).words(text, heard, CtcLogProbs.of(frames, 0, 0.02, ENGLISH))


def written(text, said):
    return " ".join(word.written for word in checked(text, said) if word.written)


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


def test_the_decoder_mends_what_sounds_alike():
    assert written("Call Jeff, their doctor.", "call geoff there docter") == "Call Jeff, their doctor."


@pytest.mark.parametrize(
    "text",
    [
        "Close the kitchen window now. Close the kitchen window now.",
        "Close the kitchen window now. Thanks for watching!",
        "Close now.",
    ],
)
def test_repeated_invented_and_dropped_stretches_give_way_to_the_letters(text):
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
    ],
)
def test_a_figure_is_read_as_it_was_said(figure, said):
    words = checked(f"It was {figure} then", f"it was {said} then")[2:-1]
    assert "".join(word.word for word in words) == said.replace(" ", "")
    assert [word.written for word in words] == [figure] + [""] * (len(words) - 1)


@given(st.text(max_size=60))
def test_any_text_gives_ordered_words_that_the_alphabet_spells(text):
    words = checked(text, "turn on the light")
    times = [time for word in words for time in (word.start, word.end)]
    assert times == sorted(times) and all(word.word and ENGLISH.can_spell(word.word) for word in words)
