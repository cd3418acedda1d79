"""Greedy search, its draft, biasing and rescoring, with a fake decoder."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.decoding.attention.greedy import Coverage
from edgestt.decoding.attention.rescoring import Rescorer
from edgestt.decoding.attention.transcriber import Search, Transcriber
from edgestt.decoding.hotwords import checked_hot_words
from edgestt.decoding.resemblance import HotWordIndex
from tests.support.ctc import ENGLISH, SPELLER, decoding_settings
from tests.support.decoder import FakeDecoder

TEXT = "The cat sat on the mat, and then it slept all day."
SPOKEN = "the cat sat on the mat and then it slept all day"


def search(decoder, first_pass_text, boosts=None, **options):
    vocabulary = decoding_settings(hot_words=checked_hot_words(boosts or {}, SPELLER, ENGLISH)).vocabulary
    transcriber = Transcriber(vocabulary, decoder.tokenizer)
    return transcriber.tokens(Search(decoder.begin(), most_tokens=40, cuts_loops=True, **options), first_pass_text)


def text_of(decoder, *arguments, **options):
    return decoder.tokenizer.decode(token.number for token in search(decoder, *arguments, **options)).strip()


@given(st.lists(st.sampled_from([*SPOKEN.split(), "dog"]), max_size=12))
def test_no_draft_changes_the_text(words):
    assert text_of(FakeDecoder({TEXT: 0}), " ".join(words)).startswith(TEXT)


def test_a_right_draft_checks_several_tokens_in_a_call():
    with_draft, without = FakeDecoder({TEXT: 0}), FakeDecoder({TEXT: 0})
    assert text_of(with_draft, SPOKEN) == text_of(without, "") == TEXT
    assert with_draft.calls <= 5 and without.calls >= 13


def test_the_decoder_may_stop_only_when_its_text_covers_the_speech():
    texts, heard = {"The cat sat.": 0, "The cat sat. On the mat it slept all day.": -3}, SPOKEN
    uncovered = Coverage(leaves_out=lambda text, word_count: not text.endswith("day."))
    assert text_of(FakeDecoder(texts), heard, coverage=uncovered).endswith("all day.")
    assert text_of(FakeDecoder(texts), heard) == "The cat sat."


def test_a_boosted_word_wins_and_keeps_its_own_probability():
    decoder = FakeDecoder({"Call Jeff now.": 0, "Call Geoff now.": -4})
    assert text_of(decoder, "call geoff now", {"Geoff": 3}) == "Call Jeff now."
    token = search(decoder, "call jeff now", {"Geoff": 8})[1]
    assert decoder.tokenizer.decode([token.number]) == " Geoff" and token.log_prob == pytest.approx(-4, abs=0.1)


def test_a_hot_word_neither_inserts_itself_nor_changes_other_words():
    decoder = FakeDecoder({"Call Jeff now.": 0, "Call Jeffrey Jeff now.": -1, "Call Geoffrey later.": -2})
    assert text_of(decoder, "call jeff now", {"Jeffrey": 8}) == "Call Jeff now."
    assert text_of(decoder, "call jeff now", {"Zebra": 100}) == "Call Jeff now."


def test_one_hot_word_is_found_among_thousands():
    names = [f"{first} street {number}" for first in ("oak", "elm") for number in range(1000)] + ["Nanoleaf"]
    index = HotWordIndex(checked_hot_words(dict.fromkeys(names, 8), SPELLER, ENGLISH))
    assert [each.written for each in index.resembling("dim the nano leave panels")] == ["Nanoleaf"]
    assert index.resembling("dim the nanoleaf panels") == []


def test_rescoring_gives_a_texts_probability_whatever_its_case_and_punctuation():
    decoder = FakeDecoder({"Lights on.": math.log(0.75), "Lights off.": math.log(0.25)})
    rescorer = Rescorer(decoder.begin(), names=[])
    scores = [rescorer.score(text) for text in ("lights on", "Lights, off!")]
    assert scores == pytest.approx([math.log(0.75), math.log(0.25)], abs=0.01) and rescorer.score("lights") < -20


def test_rescoring_shares_beginnings_and_stops_below_the_floor():
    decoder = FakeDecoder({TEXT: 0}, other_words="night")
    rescorer = Rescorer(decoder.begin(), names=[])
    assert rescorer.score(f"night {SPOKEN}", floor=-5) < -5 and decoder.calls == 1
    rescorer.score("the cat sat on the mat all day")
    calls = decoder.calls
    rescorer.score("the cat sat on the mat all night")
    assert decoder.calls == calls + 1


def wrong_turn(likelier, before="", after=""):
    """Three texts share a word, so greedy search takes it, though each is less likely than the other text."""
    texts = {f"{before}ten {word} lights{after}": 0 for word in ("on", "of", "or")}
    return FakeDecoder(texts | {f"{before}{likelier} lights{after}": 0.8})


@pytest.mark.parametrize("before", ["", "Now please "])
@pytest.mark.parametrize("likelier", ["turn on", "turn the big", "dim"])
def test_a_wrong_turn_is_mended_anywhere_in_the_text(before, likelier):
    decoder = wrong_turn(likelier, before, after=" for me.")
    assert text_of(decoder, "") == f"{before}{likelier} lights for me."


def test_a_detour_may_not_skip_words():
    texts = {f"We {word} one two three four went home.": 0 for word in ("saw", "met", "had")}
    assert text_of(FakeDecoder(texts | {"They went home.": 0.8}), "").startswith("We")


def test_a_detour_may_not_change_a_figure():
    texts = {f"Room ten {digit} please.": 0 for digit in "123"}
    assert "1" in text_of(FakeDecoder(texts | {"Room then please.": 0.8}), "")


def test_a_detour_keeps_to_a_negative_boost():
    assert text_of(wrong_turn("turn the big"), "", {"big": -50}).startswith("ten")


def test_a_text_without_surprises_costs_no_further_call():
    sure, doubtful = FakeDecoder({TEXT: 0}), FakeDecoder({TEXT: 0, TEXT.replace("cat", "bat"): -0.5})
    assert text_of(sure, SPOKEN) == text_of(doubtful, SPOKEN) == TEXT and sure.calls == doubtful.calls


def test_a_loop_within_a_word_is_cut_even_where_ctc_scores_judge_the_text():
    decoder = FakeDecoder({"Spelled R" + "-R" * 30: 0})
    transcriber = Transcriber(decoding_settings().vocabulary, decoder.tokenizer)
    tokens = transcriber.tokens(Search(decoder.begin(), most_tokens=80), "spelled are")
    assert transcriber.text(tokens).count("R") <= 2


def test_speech_after_a_loop_within_a_word_is_not_lost():
    whole = "Spelled A-R, and then it slept all day."
    decoder = FakeDecoder({"Spelled A" + "-R" * 30: 0, whole: -3})
    uncovered = Coverage(leaves_out=lambda text, word_count: not text.endswith("day."))
    assert text_of(decoder, "spelled a are and then it slept all day", coverage=uncovered) == whole
