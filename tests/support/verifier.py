"""The verifier with a fake decoder."""

from edgestt import Alternative, Segment, Word
from edgestt.decoding.phrases.segmenter import PhraseSegmenter
from edgestt.decoding.phrases.verifier import Verifier
from tests.support.ctc import decoding_settings, spoken
from tests.support.decoder import FakeDecoder


def verified(grammar, probabilities, texts, scorer=None):
    """The first of the decoder's `texts` is its free text."""
    verifier = Verifier(decoding_settings(phrases=grammar, scorer=scorer), grammar)
    segmenter = PhraseSegmenter.start(verifier)
    segmenter.push(probabilities)
    (utterance,) = segmenter.end()
    words = tuple(Word(word.lower().strip("."), 0, 1, 1, word) for word in next(iter(texts)).split())
    matches = verifier.verify(utterance, [Segment((Alternative(words, 0),))], FakeDecoder(texts).begin())
    return [each.text for each in matches]


def either(likelier, other):
    """CTC scores that fit two texts of one length almost equally."""
    return 0.501 * spoken(likelier) + 0.499 * spoken(other)
