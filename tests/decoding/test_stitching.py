import pytest

from edgestt import Word
from edgestt.decoding.stitching import stitched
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
