import pytest

from edgestt import Alternative, Segment, Word
from edgestt.decoding.stitching import SentenceContinuity, stitched
from edgestt.text.normalise import normalise


def words(text, start):
    return [
        Word(normalise(each), start + at / 4, start + at / 4 + 0.2, 1, each) for at, each in enumerate(text.split())
    ]


@pytest.mark.parametrize(
    ("text", "start", "expected"),
    [
        ("The old house fell.", 1.0, "the old house fell."),
        ("To the old house fell.", 0.9, "the old house fell."),
        ("Old house fell.", 1.25, "the old house fell."),
    ],
)
def test_at_a_cut_no_word_is_doubled_lost_or_given_a_capital(text, start, expected):
    joined = stitched(words("We went up to", 0), foreseen=words("the old house", 1), words=words(text, start))
    assert " ".join(word.written for word in joined) == expected


def test_a_word_that_is_said_twice_across_a_cut_stays():
    joined = stitched(words("It was very", 0), foreseen=words("very old.", 0.75), words=words("Very old.", 0.75))
    assert [word.written for word in joined] == ["very", "old."]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("We went to the shop and.", "Then we left.", "We went to the shop and then we left."),
        ("We went to the.", "London office.", "We went to the London office."),
        ("We left.", "then it rained.", "We left. Then it rained."),
    ],
)
def test_a_pause_in_mid_sentence_does_not_end_it(first, second, expected):
    continuity = SentenceContinuity()
    segments = [Segment((Alternative(tuple(words(text, start)), 0),)) for text, start in ((first, 0), (second, 4))]
    assert " ".join(continuity(each).written for each in segments) == expected
