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


def checked(text, said, second_try=""):
    settings, frames = decoding_settings(), spoken(said + " " * 40)
    segmenter = Segmenter.start(settings)
    segmenter.push(frames)
    heard, log_probs = segmenter.end()[0].words, CtcLogProbs.of(frames, 0, 0.02, ENGLISH)
    return CtcVerification(settings).words(text, heard, log_probs, decode_again=lambda stretch, words: second_try)


def written(text, said, **options):
    return " ".join(word.written for word in checked(text, said, **options) if word.written)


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


def test_a_digit_for_which_there_is_no_sound_is_corrected():
    said = "about two million forty thousand people"
    assert (
        written("About 2,440,000 people.", said)
        == written("About 2,040,000 people.", said)
        == "About 2,040,000 people."
    )


@pytest.mark.parametrize("number", ["900-538-8735", "90-538-8735", "9000-538-8735", "90-538-873535"])
def test_digits_that_are_said_one_by_one_are_counted(number):
    said = "call nine zero zero five three eight eight seven three five now"
    assert written(f"Call {number} now.", said) == "Call 900-538-8735 now."


def test_a_word_that_stands_for_several_digits_keeps_them():
    assert (
        written("Call 900-538-8735.", "call nine hundred five three eight eight seven three five")
        == "Call 900-538-8735."
    )


def test_the_decoder_mends_what_sounds_alike():
    assert written("Call Jeff, their doctor.", "call geoff there docter") == "Call Jeff, their doctor."


def test_a_false_start_may_be_left_out_but_no_repeated_digit():
    fluent = "So we had a long talk today."
    assert written(fluent, "so we we had we had a long talk today") == fluent
    said = "dial two two two two and then hang up"
    assert written("Dial two and then hang up.", said).lower() == f"{said}."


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


def test_the_decoder_overrules_the_letters_wherever_both_have_words():
    assert written("Go for it, Ebenezer, now.", "go for a man any zed now") == "Go for it, Ebenezer, now."


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("I was engrossed in it all day.", "i was in grossedinit all day"),
        ("Put it in a cabin, John.", "put itina cab in john"),
        ("They sat on a wagon there.", "they satonawag on there"),
    ],
)
def test_a_word_that_agrees_by_chance_costs_its_neighbours_nothing(text, said):
    assert written(text, said) == text


def test_invented_words_beside_one_agreed_word_still_give_way():
    assert written("Call Jeff, thanks for watching, at ones.", "call jeff at once") == "Call Jeff, at ones."


def test_an_invented_ending_does_not_pass_with_a_mended_word():
    text, said = "He was uncharacteristically inconsiderate", "he was uncharacteristicaly inconsiderat"
    assert written(f"{text} too.", f"{said} too") == f"{text} too."
    assert written(f"{text} he said.", said) == text


def test_a_lone_word_does_not_replace_clear_words_that_it_does_not_fit():
    assert written("The", "two two two") == "Two two two"
    assert written("Goodbye.", "good bye") == "Goodbye."


def test_a_dropped_stretch_is_decoded_again_before_the_letters_stand():
    said = "close it and then call docter geoff at once"
    assert written("Close it.", said, second_try="And then call Dr. Jeff at once.").endswith("Dr. Jeff at once.")
    assert written("Close it.", said).endswith("and then call docter geoff at once")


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
    words = checked(f"It was {figure} then", f"it was {said} then")[2:-1]
    assert "".join(word.word for word in words) == said.replace(" ", "")
    assert [word.written for word in words] == [figure] + [""] * (len(words) - 1)


@given(st.text(max_size=60))
def test_any_text_gives_ordered_words_that_the_alphabet_spells(text):
    words = checked(text, "turn on the light")
    times = [time for word in words for time in (word.start, word.end)]
    assert times == sorted(times) and all(word.word and ENGLISH.can_spell(word.word) for word in words)
