import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller
from tests.support.networks import LETTERS

ENGLISH = Speller("en", Alphabet.of(LETTERS))


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("1999", "nineteen ninety nine"),
        ("$1.50", "one dollar fifty"),
        ("$5 million", "five million dollars"),
        ("21%", "twenty one percent"),
        ("-3.25", "minus three point two five"),
        ("the 22nd", "the twenty second"),
        ("At 7:05", "at seven oh five"),
        ("007", "zero zero seven"),
        ("Mr. Brown", "mister brown"),
        ("the 1980s", "the nineteen eighties"),
    ],
)
def test_the_usual_reading(written, spoken):
    assert ENGLISH.usual_reading(written) == spoken


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("1999", "one thousand nine hundred and ninety nine"),
        ("$1.50", "a dollar and fifty cents"),
        ("9am", "nine a m"),
        ("730", "seven thirty"),
        ("example.com", "example dot com"),
    ],
)
def test_other_readings(written, spoken):
    assert spoken in ENGLISH.readings(written, loose=True)


def test_numbers_follow_the_models_language():
    assert Speller("de").usual_reading("21 Grad") == "einundzwanzig grad"


@given(st.text("0123456789$£%°:.,- /stndamp", max_size=24), st.booleans())
def test_no_reading_keeps_a_digit(text, loose):
    assert not any(letter.isdigit() for reading in ENGLISH.readings(text, loose) for letter in reading)
