"""The verifier's margins, with a fake decoder."""

import pytest

from edgestt import Alternative, Segment, Word
from edgestt.decoding.phrases import verifier
from edgestt.decoding.phrases.segmenter import PhraseSegmenter
from edgestt.decoding.phrases.syntax import PhraseList
from tests.support.ctc import decoding_settings, spoken
from tests.support.decoder import FakeDecoder


def verdict(listed, probabilities, texts):
    """The first of the decoder's `texts` is its free text."""
    grammar = PhraseList.read(listed)(decoding_settings().vocabulary)
    subject = verifier.Verifier(decoding_settings(phrases=grammar), grammar)
    segmenter = PhraseSegmenter.start(subject)
    segmenter.push(probabilities)
    (utterance,) = segmenter.end()
    words = tuple(Word(word.lower().strip("."), 0, 1, 1, word) for word in next(iter(texts)).split())
    matches = subject.verify(utterance, [Segment((Alternative(words, 0),))], FakeDecoder(texts).begin())
    return [each.text for each in matches]


def either(one, other):
    """CTC scores that fit two texts of one length equally."""
    return (spoken(one) + spoken(other)) / 2


@pytest.mark.parametrize(("beyond", "matches"), [(-0.5, ["open the gate"]), (0.5, [])])
def test_the_free_text_may_beat_a_listed_sentence_by_the_margin(beyond, matches):
    texts = {"Open the date.": 0, "Open the gate.": -verifier.MARGIN - beyond}
    assert verdict(["open the gate"], either("open the date", "open the gate"), texts) == matches


@pytest.mark.parametrize(("beyond", "matches"), [(-0.5, ["turn on the fan"]), (0.5, [])])
def test_the_margin_is_narrower_against_an_opposite(beyond, matches):
    texts = {"Turn off the fan.": 0, "Turn on the fan.": -verifier.CONTRAST_MARGIN - beyond}
    scores = 0.51 * spoken("turn on  the fan") + 0.49 * spoken("turn off the fan")
    assert verdict(["turn on the fan"], scores, texts) == matches
