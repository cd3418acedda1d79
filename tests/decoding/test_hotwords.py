import pytest

from edgestt import ConfigError, Recognizer
from tests.support.data import CLIP, SPEECH, WORDS

DASHWOOD = SPEECH / "dashwood.wav"


@pytest.mark.parametrize("hot_word", ["Dashwood", "dashwood:90", "John Dashwood"])
def test_it_mends_a_name_that_the_scorer_lacks_and_spares_its_neighbours(shared, hot_word):
    scorer = shared / "coqui/pruned_lm.scorer"
    before = Recognizer(scorer=scorer).transcribe(DASHWOOD).text
    after = Recognizer(scorer=scorer, hot_words=[hot_word]).transcribe(DASHWOOD).text
    assert "dashwood" not in before
    name = "john dashwood" if " " in hot_word else f"{before.split()[2]} dashwood"
    assert after.startswith(f"and mister {name} had then ") and after.endswith(before[before.index(" to consider") :])


def test_a_boost_chooses_between_words_that_sound_alike(recognizer):
    assert "to do for them" in recognizer.transcribe(DASHWOOD).text
    assert " jon " in Recognizer(hot_words={"jon": 25}).transcribe(DASHWOOD).text


@pytest.mark.parametrize("hot_word", ["might:100", "kitchen", "made amiable:50", "himalaya:20"])
def test_right_text_stays_right(hot_word):
    assert Recognizer(hot_words=[hot_word]).transcribe(CLIP).text == WORDS


@pytest.mark.parametrize(
    ("hot_word", "cause"), [("日本", "alphabet"), ("a:b", "number"), ("a:nan", "boost"), ("?", "no letters")]
)
def test_a_wrong_hot_word_is_an_error(hot_word, cause):
    with pytest.raises(ConfigError, match=cause):
        Recognizer(hot_words=[hot_word])
