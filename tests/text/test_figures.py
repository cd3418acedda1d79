"""Numbers from words to digits, and a text's language."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from edgestt.families.parakeet_sources import LANGUAGES
from edgestt.text.figures import figures_in
from edgestt.text.identification import language_log_probs
from edgestt.text.numerals import in_words
from edgestt.text.spoken import Speller


def written(text, language):
    words = text.split()
    for run, figure in reversed(list(figures_in(words, language))):
        words[run.start : run.stop] = [figure]
    return " ".join(words)


@pytest.mark.parametrize(
    ("language", "said", "expected"),
    [
        ("en", "Wait twenty-five minutes, or one hundred and ten.", "Wait 25 minutes, or 110."),
        ("en", "In nineteen eighty four, twelve thousand and six came.", "In 1984, 12,006 came."),
        ("en", "Ten, eleven, and one more.", "10, 11, and one more."),
        ("de", "Stelle auf zweihundertdreiundvierzig Grad.", "Stelle auf 243 Grad."),
        ("fr", "Quatre-vingt-dix-sept pour cent", "97 pour 100"),
        ("es", "Tiene treinta y una casas y veinte.", "Tiene 31 casas y 20."),
        ("ru", "Таймер на двадцать одну минуту", "Таймер на 21 минуту"),
    ],
)
def test_numbers_from_ten_on_become_figures(language, said, expected):
    assert written(said, language) == expected


@pytest.mark.parametrize(
    "said", ["at ten thirty", "the twenty first", "twelve point five", "twenty million", "a hundred", "often tent"]
)
def test_what_is_no_whole_number_stays_in_words(said):
    assert written(said, "en") == said


@pytest.mark.parametrize("language", LANGUAGES)
@given(st.integers(10, 99) | st.integers(100, 999_999))
@example(number=110)
@example(number=402_000)
@settings(max_examples=15)
def test_both_forms_say_the_same_number(language, number):
    said, speller = in_words(number, language), Speller(language)
    text = written(said, language)
    assert text.replace(",", "").replace("\u202f", "") in ([str(number)] if number < 100 else [str(number), said])
    assert speller.usual_reading(said) in speller.readings(text)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Set a timer for 5 minutes."),
        ("de", "Wie wird das Wetter morgen?"),
        ("fr", "Je voudrais un café, s'il vous plaît."),
        ("nl", "Hoe laat vertrekt de trein?"),
        ("pl", "Która jest teraz godzina?"),
        ("uk", "Скільки зараз часу, підкажіть?"),
    ],
)
def test_a_sentence_tells_its_language(language, text):
    log_probs = language_log_probs(text)
    assert max(log_probs, key=log_probs.get) == language and set(log_probs) == set(LANGUAGES)
