import pytest

from edgestt.evaluate.metrics import closest_reading, edit_distance
from edgestt.text.spoken import Speller


def test_edit_distance_counts_each_kind_of_error():
    pairs = [("kitten", "sitting"), ("", "abc"), ("abc", ""), ("ab", "ba")]
    assert [edit_distance(*pair) for pair in pairs] == [3, 3, 3, 2]


@pytest.mark.parametrize(
    "found",
    [
        "mister li paid one dollar fifty in nineteen ninety nine",
        "mr li paid a dollar and fifty cents in one thousand nine hundred ninety nine",
    ],
)
def test_any_right_reading_of_a_reference_counts(found):
    assert closest_reading("Mr. Li paid $1.50 in 1999.", found, Speller("en")) == found


def test_a_wrong_number_stays_wrong():
    assert closest_reading("Wait 15 minutes", "wait fifty minutes", Speller("en")) == "wait fifteen minutes"
