"""The verifier with its shipped weights, perfect CTC scores and a fake decoder."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.decoding.phrases.segmenter import PhraseSegmenter
from edgestt.decoding.phrases.syntax import PhraseList
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.decoding.scoring import text_of, written_like
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.lm.nearest import nearest
from tests.support.ctc import decoding_settings, spoken
from tests.support.decoder import FakeDecoder

SCORERS = ["ctc", "attention", "both"]


def grammar_of(listed):
    return PhraseList.read(listed)(decoding_settings().vocabulary)


def matches(listed, probabilities, texts, scorers="both", **settings):
    """The first of the decoder's `texts` is its free text."""
    grammar = grammar_of(listed)
    verifier = Verifier(replace(decoding_settings(phrases=grammar), **settings), grammar)
    segmenter = PhraseSegmenter.start(verifier)
    segmenter.push(probabilities)
    utterance = segmenter.end()[0].utterance()
    forms = next(iter(texts)).split()
    heard, decoder = text_of([form.lower().strip(".") for form in forms], forms), FakeDecoder(texts).begin()
    if scorers == "attention":
        utterance = replace(utterance, heard=[heard], scorers=[TokenScorer(decoder)], found=())
    elif scorers == "both":
        both = [*utterance.scorers, TokenScorer(decoder)]
        utterance = replace(utterance, heard=[heard, *utterance.heard], scorers=both)
    return verifier.verify(utterance, free=[])


def clearly_said(said, listed, **options):
    return matches(listed, spoken(said), {f"{said.capitalize()}.": 0}, **options)


def either(likelier, other):
    """CTC scores that fit two texts of one length almost equally."""
    return 0.501 * spoken(likelier) + 0.499 * spoken(other)


@pytest.mark.parametrize("scorers", SCORERS)
@pytest.mark.parametrize(
    ("said", "is_match"),
    [
        ("turn on the porch light", True),
        ("turn off the porch light", False),
        ("never turn on the porch light", False),
        ("turn on the porch light tomorrow", False),
        ("turn on the light", False),
    ],
)
def test_one_wrong_missing_or_extra_word_is_no_match(said, is_match, scorers):
    found = clearly_said(said, ["turn on the porch light"], scorers=scorers)
    assert [each.text for each in found] == [said] * is_match


def test_a_slight_doubt_of_one_pass_is_outweighed():
    texts = {"Open the garden date.": 0, "Open the garden gate.": -0.3}
    found = matches(["open the garden gate"], spoken("open the garden gate"), texts)
    assert [each.text for each in found] == ["open the garden gate"]


def test_a_toss_up_between_listed_sentences_is_no_match():
    texts = {"Open the gate.": 0, "Open the gale.": -0.05}
    assert matches(["open the (gate|gale)"], either("open the gate", "open the gale"), texts) == []
    assert len(matches(["open the (gate|gale)"], spoken("open the gate"), {"Open the gate.": 0})) == 1


def test_a_toss_up_between_wordings_of_one_line_is_a_match():
    texts = {"Open the gates now.": 0, "Open the gate now.": -0.05}
    assert len(matches(["open the (gate|gates) now"], either("open the gates now", "open the gate  now"), texts)) == 1


@given(st.floats(0, 6), st.floats(0, 1))
def test_a_match_has_at_least_the_confidence_asked_for(rival_gain, wanted):
    arguments = ["open the gate"], either("open the date", "open the gate")
    texts = {"Open the date.": 0, "Open the gate.": -rival_gain}
    (any_match,) = matches(*arguments, texts, match_confidence=0)
    if abs(any_match.match_confidence - wanted) > 0.001:
        assert len(matches(*arguments, texts, match_confidence=wanted)) == (any_match.match_confidence > wanted)


def test_the_confidence_falls_as_a_rival_gains():
    scores, confidences = either("open the date", "open the gate"), []
    for gain in (0.5, 2, 4, 6):
        texts = {"Open the date.": 0, "Open the gate.": -gain}
        confidences += [each.match_confidence for each in matches(["open the gate"], scores, texts, match_confidence=0)]
    assert len(set(confidences)) == 4 and confidences == sorted(confidences, reverse=True)


def test_a_leading_star_is_a_wildcard():
    (match,) = clearly_said("milk is on the list", ["* is on the list"])
    assert list(match.slots.values()) == ["Milk"]


def test_words_that_the_decoder_heard_too_are_scored_as_it_wrote_them():
    words = ["to", "forty", "five", "percent"]
    text = written_like(text_of(words, ["To", "45", "", "%"]), model=text_of(words, ["to", "45%.", "", ""]))
    assert [word.written for word in text] == ["to", "45%."]


def test_the_right_sentence_is_proposed_among_many_beginnings():
    openings = "|".join(f"t{first}{second}" for first in "abcdefghijklmnop" for second in "abcdefghijklmnop")
    grammar = grammar_of([f"({openings}) the lamp", "add sixteen minutes"])
    found = nearest(grammar, ["that's", "sixteen", "minutes"], count=1, use_wildcards=False)
    assert found == [("add", "sixteen", "minutes")]


def test_sentences_are_proposed_by_edit_distance():
    grammar = grammar_of(["(ferme|ouvre) les rideaux du (bureau|salon)"])
    found = nearest(grammar, ["cerme", "les", "rideau", "du", "bureau"], count=2, use_wildcards=False)
    assert [" ".join(words) for words in found] == ["ferme les rideaux du bureau", "ouvre les rideaux du bureau"]
    assert nearest(grammar, ["something", "else"], count=2, use_wildcards=False) == []
