"""The search, its draft, the hot words' bias and the scorer, with a fake decoder."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.decoding.bias import BiasState, HotWordTrie
from edgestt.decoding.hotwords import checked_hot_words
from edgestt.decoding.scoring import log_prob, text_of
from edgestt.decoding.tokens.decoder import NextTokens
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.decoding.tokens.search import Coverage, TokenBeamSearch
from tests.support.ctc import ENGLISH, SPELLER
from tests.support.decoder import FakeDecoder

TEXT = "The cat sat on the mat, and then it slept all day."
SPOKEN = "the cat sat on the mat and then it slept all day"


def trie(boosts):
    return HotWordTrie(checked_hot_words(boosts, SPELLER, ENGLISH))


def best(decoder, draft="", boosts=None, **options):
    return TokenBeamSearch(decoder.begin(), trie(boosts or {}), draft, **options).best(most_tokens=80)


def written(decoder, *arguments, **options):
    return decoder.tokenizer.decode(best(decoder, *arguments, **options).tokens).strip()


def score(scorer, words, **options):
    return log_prob(scorer, text_of(words.split(), words.split()), **options)


@given(st.lists(st.sampled_from([*SPOKEN.split(), "dog"]), max_size=12))
def test_no_draft_changes_the_text(words):
    assert written(FakeDecoder({TEXT: 0}), " ".join(words)) == TEXT


def test_a_right_draft_checks_several_tokens_in_a_call():
    with_draft, without = FakeDecoder({TEXT: 0}), FakeDecoder({TEXT: 0})
    assert written(with_draft, SPOKEN) == written(without) == TEXT
    assert with_draft.calls <= 5 and without.calls >= 13


def test_the_decoder_may_stop_only_when_its_text_covers_the_speech():
    texts = {"The cat sat.": 0, "The cat sat. On the mat it slept all day.": -3}
    uncovered = Coverage(leaves_out=lambda text, word_count: not text.endswith("day."))
    assert written(FakeDecoder(texts), SPOKEN, coverage=uncovered).endswith("all day.")
    assert written(FakeDecoder(texts), SPOKEN) == "The cat sat."


def test_at_a_cut_it_goes_on_past_the_draft_until_the_text_has_passed_the_cut():
    at_once, later = (Coverage(passes_cut=lambda text, word=word: word in text) for word in ("cat", "slept"))
    assert written(FakeDecoder({TEXT: 0}), "the cat sat", coverage=at_once) == "The cat sat"
    assert written(FakeDecoder({TEXT: 0}), "the cat sat", coverage=later).endswith("it slept")


@pytest.mark.parametrize("before", ["", "Now please "])
@pytest.mark.parametrize("likelier", ["Turn on", "Turn the big"])
def test_the_beam_mends_a_wrong_turn(before, likelier):
    """Three texts share a word, so greedy search takes it, though each is less likely than the other text."""
    texts = {f"{before}Ten {word} lights.": 0 for word in ("on", "of", "or")} | {f"{before}{likelier} lights.": 0.8}
    assert written(FakeDecoder(texts), width=1).startswith(f"{before}Ten")
    assert written(FakeDecoder(texts)) == f"{before}{likelier} lights."


def test_a_text_without_surprises_costs_no_further_call():
    sure, doubtful = FakeDecoder({TEXT: 0}), FakeDecoder({TEXT: 0, TEXT.replace("cat", "bat"): -0.5})
    assert written(sure, SPOKEN) == written(doubtful, SPOKEN) == TEXT and sure.calls == doubtful.calls


def test_a_loop_is_cut_where_it_begins():
    assert written(FakeDecoder({"Spelled R" + "-R" * 30: 0})) in ("Spelled R-", "Spelled R-R", "Spelled R")


def test_a_boosted_word_wins_and_keeps_its_own_probability():
    decoder = FakeDecoder({"Call Jeff now.": 0, "Call Geoff now.": -4})
    assert written(decoder, boosts={"Geoff": 3}) == "Call Jeff now."
    found = best(decoder, boosts={"Geoff": 8})
    assert decoder.tokenizer.decode(found.tokens[1:2]) == " Geoff" and found.log_probs[1] == pytest.approx(-4, abs=0.1)


def test_a_negative_boost_bars_a_word_and_an_unlikely_hot_word_changes_nothing():
    decoder = FakeDecoder({"Call Jeff now.": 0, "Call Geoff now.": -1})
    assert written(decoder, boosts={"Jeff": -50}) == "Call Geoff now."
    assert written(decoder, boosts={"Zebra": 100}) == "Call Jeff now."


@given(st.sets(st.integers(1, 21)))
@pytest.mark.parametrize(("text", "bonus"), [(" dim Nanoleaf panels.", 8), (" dim Nanoleafs", 0), (" a nanole af", 0)])
def test_only_a_whole_hot_word_earns_its_bonus_however_it_is_split(text, bonus, cuts):
    hot_words, state = trie({"Nanoleaf": 8, "Nano Pi": 8}), BiasState()
    edges = sorted({0, len(text), *(cut for cut in cuts if cut < len(text))})
    edges = sorted({*edges, *(at for at, letter in enumerate(text) if letter in " .")})  # As any tokenizer cuts.
    for start, stop in zip(edges, [*edges[1:], len(text)], strict=True):
        state = hot_words.after(state, text[start:stop].encode())
    assert state.bonus == bonus


def test_a_text_is_scored_whatever_its_case_and_punctuation():
    scorer = TokenScorer(FakeDecoder({"Lights on.": math.log(0.75), "Lights off.": math.log(0.25)}).begin())
    scores = [score(scorer, text) for text in ("lights on", "Lights, off!")]
    assert scores == pytest.approx([math.log(0.75), math.log(0.25)], abs=0.01)
    assert score(scorer, "lights") < -15 and score(scorer, "lights", may_go_on=True) == pytest.approx(0, abs=0.01)


def test_scoring_shares_beginnings_and_stops_below_the_floor():
    decoder = FakeDecoder({TEXT: 0}, other_words="night")
    scorer = TokenScorer(decoder.begin())
    assert score(scorer, f"night {SPOKEN}", floor=-5) < -5 and decoder.calls == 1
    score(scorer, "the cat sat on the mat all day")
    calls = decoder.calls
    score(scorer, "the cat sat on the mat all night")
    assert decoder.calls == calls + 1


@given(st.integers(0, 1000), st.integers(1, 300), st.sampled_from([0.5, 4, 30]))
def test_the_likely_tokens_are_those_of_a_plain_softmax(seed, count, spread):
    chance = np.random.default_rng(seed)
    logits, is_allowed = (spread * chance.standard_normal(count)).astype(np.float32), chance.random(count) < 0.8
    following = NextTokens.of(logits, count - 1, is_allowed)
    log_probs = logits - np.logaddexp.reduce(logits)
    kept = sorted({*np.flatnonzero(logits > logits.max() - 16).tolist(), count - 1})
    assert following.tokens.tolist() == kept and following.log_probs == pytest.approx(log_probs[kept], abs=1e-3)
    allowed = [token for token in kept if is_allowed[token]]
    assert following.likeliest(32) == sorted(allowed, key=lambda token: -logits[token])[:32]
    assert following.allowed_log_prob == pytest.approx(
        max(-16, np.logaddexp.reduce([-99, *log_probs[allowed]])), abs=1e-3
    )
