"""What the verifier proposes and prefers among a home's own sentences, with a fake decoder."""

import pytest

from edgestt import Alternative, Word
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.phrases.evidence import FOOD_SURPRISE
from edgestt.decoding.phrases.proposals import proposals
from edgestt.decoding.phrases.utterance import Utterance
from edgestt.decoding.phrases.verifier import FOOD_BONUS
from edgestt.home.names import Home
from edgestt.home.sentences import home_grammar
from tests.support.ctc import ENGLISH, decoding_settings, spoken
from tests.support.verifier import either, verified


@pytest.fixture(scope="module")
def home():
    return home_grammar(
        Home({"Chores": ["todo"]}, ["Ensuite", "Hallway"], [], []), decoding_settings().vocabulary, None
    )


@pytest.mark.parametrize(
    ("before", "heard", "food", "after", "written"),
    [
        ("add", "rise", "rice", "to my shopping list", "rice"),
        ("add", "beats", "beets", "and some cheese to my shopping list", "beets"),
        ("set a timer for five minutes named", "tee", "tea", "", "tea"),
        ("add", "rise", "rice", "at dawn to my chores list", "rise"),
        ("broadcast", "rise", "rice", "", "rise"),
    ],
)
def test_an_item_or_a_timers_name_is_sooner_a_food(home, before, heard, food, after, written):
    free, other, expected = (f"{before} {word} {after}".strip() for word in (heard, food, written))
    texts = {f"{free.capitalize()}.": 0, f"{other.capitalize()}.": -0.8}
    assert verified(home, either(free, other), texts) == [expected]


def test_a_word_that_is_clearly_no_food_stands(home):
    said = "add soap to my shopping list"
    texts = {f"{said.capitalize()}.": 0, "Add soup to my shopping list.": -FOOD_BONUS}
    assert verified(home, spoken(said), texts) == [said]


def test_a_wildcards_words_are_not_in_doubt_for_a_space(home):
    texts = {"Broadcast somebody is here.": 0}
    assert verified(home, spoken("broadcast some body is here"), texts) == ["broadcast somebody is here"]


def test_a_sentence_near_the_first_passs_words_is_proposed(home):
    heard = "turn on an sweet lights"
    words = tuple(Word(word, 0, 1, 1, word) for word in heard.split())
    log_probs = CtcLogProbs.of(spoken(heard, doubt=1e-2), 0, 0.02, ENGLISH)
    utterance = Utterance((Alternative(words, 0),), log_probs=log_probs, found=[])
    free = [Word(word, 0, 1, 1, word) for word in ["turn", "on", "the", "hall", "way", "lights"]]
    proposed = proposals(utterance, free, home, numbers=(), alternatives=1)
    assert any("ensuite" in each.spoken for each in proposed)


def test_an_item_that_the_decoder_ran_into_the_next_word_is_in_doubt(home):
    texts = {"Add ropesto my shopping list.": 0, "Add ropes to my shopping list.": -3}
    assert verified(home, spoken("add ropes to my shopping list"), texts) == []


@pytest.mark.parametrize(
    ("heard", "food", "is_match"),
    [("leaks", "leeks", True), ("tuner", "tuna", True), ("beads", "beets", False)],
)
def test_a_food_is_not_in_doubt_for_another_spelling_of_its_sounds(home, heard, food, is_match):
    free, said = (f"add {word} to my shopping list" for word in (heard, food))
    texts = {f"{free.capitalize()}.": 0, f"{said.capitalize()}.": -FOOD_SURPRISE - 0.5}
    scores = either(free, said.ljust(len(free)))
    assert verified(home, scores, texts) == [said] * is_match


def test_a_food_stays_in_doubt_if_the_decoder_doubts_its_homophone_too(home):
    free, said, other = (f"add {word} to my shopping list" for word in ("leaks", "leeks", "links"))
    texts = {f"{free.capitalize()}.": 0, f"{other.capitalize()}.": 0.7, f"{said.capitalize()}.": -FOOD_SURPRISE}
    assert verified(home, either(free, said), texts) == []
