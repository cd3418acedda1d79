import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import ConfigError, Recognizer
from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.decoding.hotwords import HotWordTable, checked_hot_words, parse_hot_words
from edgestt.output.console import printable
from edgestt.system import host
from tests.support.command import edgestt
from tests.support.ctc import ENGLISH, SPELLER, decoding_settings, spoken
from tests.support.data import CLIP, SPEECH, WORDS

DASHWOOD = SPEECH / "dashwood.wav"


@pytest.fixture(scope="module")
def without_the_name(shared, whole_folder):
    return Recognizer(scorer=shared / "coqui/pruned_lm.scorer")


@pytest.mark.parametrize("hot_word", ["Dashwood", "dashwood:90", "John Dashwood"])
@pytest.mark.default_model
def test_it_mends_a_name_that_the_scorer_lacks_and_spares_its_neighbours(without_the_name, hot_word):
    before = without_the_name.transcribe(DASHWOOD).text
    after = without_the_name.transcribe(DASHWOOD, hot_words=[hot_word]).text
    assert "dashwood" not in before and f" {hot_word.partition(':')[0].lower()} had then " in after
    assert after.startswith("and mister ") and after.endswith(before[before.index(" to consider") :])


@pytest.mark.default_model
def test_a_negative_boost_never_promotes_a_word(without_the_name):
    assert "dashwood" not in without_the_name.transcribe(DASHWOOD, hot_words={"dashwood": -1}).text


@pytest.mark.parametrize("passes", ["one_pass", "recognizer"])
def test_a_boost_chooses_between_words_that_sound_alike(request, passes):
    recognizer = request.getfixturevalue(passes)
    assert " JON " in recognizer.transcribe(DASHWOOD, hot_words={"JON": 25}).written
    assert "john" not in recognizer.transcribe(DASHWOOD, hot_words={"john": -50}).text


@pytest.mark.parametrize("hot_word", ["might:100", "kitchen", "made amiable:50", "himalaya:20"])
def test_right_text_stays_right(recognizer, one_pass, hot_word):
    assert [each.transcribe(CLIP, hot_words=[hot_word]).text for each in (recognizer, one_pass)] == [WORDS] * 2


@pytest.mark.parametrize(
    ("clip", "hot_word", "text"),
    [("geoff", "geoff:100", "send a message to geoff today"), ("kaias-lamp", "kaia's lamp:100", "turn on kaia's lamp")],
)
def test_a_large_boost_brings_in_any_spelling(shared, recognizer, clip, hot_word, text):
    found = recognizer.transcribe(shared / f"home/faults/{clip}.flac", live=True, hot_words=[hot_word]).text
    assert found == text


def test_a_time_is_not_taken_for_a_boost():
    assert parse_hot_words(["7:30", "at 7:30:12", "7:3", "b12:20"]) == {"7:30": 8, "at 7:30": 12, "7": 3, "b12": 20}


@pytest.mark.default_model
def test_a_file_of_hot_words(tmp_path):
    (tmp_path / "words").write_text("# Names\r\n- AMIABLE:3\r\n\r\nzigbee\r\n", "utf-16")
    assert " AMIABLE " in edgestt("transcribe", CLIP, "--hot-words", tmp_path / "words", "--style", "written").stdout


@pytest.mark.parametrize(
    ("hot_word", "cause"),
    [
        ("日本", "alphabet"),
        ("a:b", "number"),
        ("a:nan", "boost"),
        ("?", "no letters"),
        (3, "int"),
        ("caf\udce9", "UTF-8"),
    ],
)
def test_a_wrong_hot_word_is_an_error(recognizer, hot_word, cause):
    with pytest.raises(ConfigError, match=cause):
        recognizer.stream(hot_words=[hot_word])


@given(st.text(st.characters() | st.sampled_from("19:. $\x1b"), max_size=30), st.integers(1, 60))
def test_any_hot_word_is_refused_or_safe_to_print(text, repeats):
    with contextlib.suppress(ConfigError):
        hot_words = checked_hot_words(parse_hot_words([text * repeats]), SPELLER, ENGLISH)
        assert printable(hot_words[0].written).encode() == hot_words[0].written.encode()
        assert HotWordTable(hot_words, ends_in_space=True).count == len(set(hot_words[0].readings))


@given(st.dictionaries(st.text("ab", min_size=1, max_size=4), st.integers(-9, 9), min_size=1), st.data())
def test_a_text_gains_exactly_the_boosts_of_its_words(boosts, data):
    words = data.draw(st.lists(st.sampled_from([*boosts, "a", "abab"]), min_size=1, max_size=3))

    def score(hot_words):
        segmenter = Segmenter.start(decoding_settings(hot_words=hot_words))
        segmenter.push(spoken(" ".join(words), doubt=1e-12))
        return segmenter.end()[0].alternatives[0].score

    gain = score(checked_hot_words(boosts, SPELLER, ENGLISH)) - score(())
    assert gain == pytest.approx(sum(boosts.get(word, 0) for word in words), abs=0.01)


def test_names_with_many_readings_take_little_memory():
    before = host.memory_megabytes("VmRSS")
    boosts = {f"{number} St Mary Dr apartment 706": 8 for number in range(1100, 3100)}
    vocabulary = decoding_settings(hot_words=checked_hot_words(boosts, SPELLER, ENGLISH)).vocabulary
    said = "eleven seventy six saint mary drive apartment seven hundred and six"
    ((_, _, found),) = vocabulary.spellings.find(said.split())
    assert vocabulary.bias.hot_words and found.written == "1176 St Mary Dr apartment 706"
    assert host.memory_megabytes("VmRSS") - before < 40
