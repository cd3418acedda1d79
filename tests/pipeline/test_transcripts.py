"""Transcripts that can be handed on: figures, hot words that are not said, and no lost or invented sentence."""

import logging
import random
import re

import pytest

import edgestt
from edgestt.text.numerals import digit_by_digit, in_words
from tests.support.data import RATE, SENTENCES, samples
from tests.support.voices import flite

_UNSAID = "two Tom Ann for hi no on Bob he Al ten may Will off Eve one Sue the Nanoleaf Kitchen"
UNSAID = _UNSAID.split()


def figures():
    """Sentences, each with the digits that it must come out with."""
    chance = random.Random(0)
    for _ in range(8):
        dollars, cents = chance.randrange(1000, 99_000), chance.randrange(11, 99)
        yield (
            f"The bill came to {in_words(dollars, 'en')} dollars and {in_words(cents, 'en')} cents",
            f"{dollars}{cents}",
        )
        people = chance.randrange(100_000, 9_000_000)
        yield f"About {in_words(people, 'en')} people live there", str(people)
    for _ in range(7):
        groups = [str(chance.randrange(200, 999)), str(chance.randrange(200, 999)), str(chance.randrange(1000, 9999))]
        yield f"Call me on {', '.join(digit_by_digit(each, 'en') for each in groups)}", "".join(groups)
        host = chance.randrange(11, 99)
        yield f"The address is one ninety two dot one sixty eight dot one dot {in_words(host, 'en')}", f"1921681{host}"


def test_long_figures_are_written_in_digits(recognizer, needs):
    needs("flite")
    found = [(recognizer.transcribe(flite(text), sample_rate=RATE).written, digits) for text, digits in figures()]
    assert len(found) == 30 and [text for text, digits in found if re.sub(r"\D", "", text) != digits] == []


def test_a_hot_word_that_is_not_said_changes_nothing(recognizer):
    for name, unsaid in (("amiable", UNSAID[::2]), ("young-man", UNSAID[1::2])):
        plain = recognizer.transcribe(samples(name), sample_rate=RATE).written
        for word in unsaid:
            text = recognizer.transcribe(samples(name), sample_rate=RATE, hot_words=[word]).written
            assert text == plain or word.lower() in SENTENCES[name].split(), word


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("long-figure", {}, r"The invoice came to \$12,450\.75\."),
        ("hot-word-loop", {"live": True, "hot_words": ["two"]}, "He hoped there would be stew for dinner, .*"),
        ("repeated-digits", {"live": True}, r"(?i)four,? four,? four\.?|4\W*4\W*4\.?"),
        ("quotation-marks", {}, 'She looked up and said, "I will never go back .*'),
        ("kitchen", {}, ""),
        ("kitchen", {"live": True}, ""),
    ],
)
def test_known_faults_of_the_default_model(recognizer, shared, name, options, expected):
    assert re.fullmatch(expected, recognizer.transcribe(shared / "faults" / f"{name}.flac", **options).written)


@pytest.mark.default_model
def test_another_language_is_pointed_out_once_for_each_recording(shared, caplog):
    recognizer = edgestt.Recognizer()
    with caplog.at_level(logging.WARNING):
        recognizer.transcribe(shared / "speech" / "conversation" / "tst00.flac")
        assert not caplog.messages
        for _ in range(2):
            recognizer.transcribe(shared / "faults" / "skipped-sentences.opus")
    assert len(caplog.messages) == 2 and "--model parakeet" in caplog.messages[0]


def test_only_a_multilingual_model_translates(recognizer):
    with pytest.raises(edgestt.ConfigError, match="en-small cannot translate"):
        recognizer.stream(translate=True)
