"""Greedy search, its draft, biasing and rescoring, with a fake decoder."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.decoding.attention.biasing import HotWordBiasing
from edgestt.decoding.attention.greedy import greedy_search
from edgestt.decoding.attention.rescoring import Rescorer
from edgestt.decoding.attention.state import log_softmax
from edgestt.decoding.hotwords import checked_hot_words
from tests.support.ctc import ENGLISH, SPELLER, decoding_settings
from tests.support.decoder import FakeDecoder

TEXT = "The cat sat on the mat, and then it slept all day."
SPOKEN = "the cat sat on the mat and then it slept all day"


def search(decoder, first_pass_text, boosts=None, **options):
    vocabulary = decoding_settings(hot_words=checked_hot_words(boosts or {}, SPELLER, ENGLISH)).vocabulary
    biasing = HotWordBiasing(vocabulary, decoder.tokenizer)
    return list(greedy_search(decoder.begin(), first_pass_text, biasing, **options))


def text_of(decoder, *arguments, **options):
    return decoder.tokenizer.decode(token for token, _ in search(decoder, *arguments, **options)).strip()


@given(st.lists(st.sampled_from([*SPOKEN.split(), "dog"]), max_size=12))
def test_no_draft_changes_the_text(words):
    assert text_of(FakeDecoder({TEXT: 0}), " ".join(words)).startswith(TEXT)


def test_a_right_draft_checks_several_tokens_in_a_call():
    with_draft, without = FakeDecoder({TEXT: 0}), FakeDecoder({TEXT: 0})
    assert text_of(with_draft, SPOKEN) == text_of(without, "") == TEXT
    assert with_draft.calls <= 5 and without.calls >= 13


def test_the_decoder_may_not_stop_while_many_words_are_left():
    texts = {"The cat sat.": 0, "The cat sat. On the mat it slept all day.": -3}
    assert text_of(FakeDecoder(texts), "the cat sat on the mat it slept all day").endswith("all day.")
    assert text_of(FakeDecoder(texts), "the cat sat") == "The cat sat."


def test_a_boosted_word_wins_and_keeps_its_own_probability():
    decoder = FakeDecoder({"Call Jeff now.": 0, "Call Geoff now.": -4})
    assert text_of(decoder, "call geoff now", {"Geoff": 3}) == "Call Jeff now."
    token, logits = search(decoder, "call geoff now", {"Geoff": 6})[1]
    assert decoder.tokenizer.decode([token]) == " Geoff" and log_softmax(logits)[token] == pytest.approx(-4, abs=0.1)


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
