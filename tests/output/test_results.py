import pytest

from edgestt.results import Alternative, Segment, Word


@pytest.mark.parametrize(
    ("confidences", "mean"), [((0.99, 0.991), 0.991), ((0.991, 0.992), 0.992), ((0.1, 0.2, 0.4), 0.233)]
)
def test_a_segments_confidence_rounds_a_half_up(confidences, mean):
    words = tuple(Word("a", 0.0, 1.0, each) for each in confidences)
    assert Segment((Alternative(words, score=0.0),)).confidence == mean
