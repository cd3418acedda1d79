"""The transducer's lattice, search and scorer, with made-up networks."""

import functools
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.decoding.bias import HotWordTrie
from edgestt.decoding.hotwords import checked_hot_words
from edgestt.decoding.scoring import WrittenWord, log_prob
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.decoding.tokens.search import TokenBeamSearch
from edgestt.decoding.transducer.lattice import Lattice, TransducerState
from edgestt.network.reference import softmax
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller
from edgestt.text.tokenizer import BytePairs

WORDS = [" call", " Call", " Jeff", " \u0414\u0436\u0435\u0444\u0444", " ten", " ", "1", "0", ".", *"CJacefltn"]
BLANK = len(WORDS)


class FakeNetworks:
    """A frame is its own number, and a prediction the tokens so far."""

    durations = (0, 1, 2)
    tokenizer = BytePairs(tuple(word.encode() for word in WORDS), end=BLANK)

    def __init__(self, logits):
        self.logits = logits

    def predict(self, token, state):
        tokens = () if state is None else (*state, token)
        return tokens, tokens

    def joint(self, frames, tokens):
        return np.array([self.logits(frame, tokens) for frame in frames], np.float32)


def begin(logits, frame_count):
    return TransducerState(Lattice(FakeNetworks(logits), np.arange(frame_count), np.ones(BLANK + 1, bool)))


def saying(*frames):
    """Each frame has some words' logits, and takes one frame. Without any, it is blank."""

    def logits(frame, tokens):
        row = np.full(BLANK + 4, -30.0)
        for word, logit in frames[frame].items():
            row[WORDS.index(word)] = logit
        row[BLANK], row[-2] = -20 if frames[frame] else 0, 0
        return row

    return begin(logits, len(frames))


def best(state, boosts=None):
    hot_words = HotWordTrie(checked_hot_words(boosts or {}, Speller("en"), Alphabet.of_bytes()))
    return TokenBeamSearch(state, hot_words).best(state.most_tokens).tokens


@given(st.integers(0, 2**32), st.integers(1, 5), st.lists(st.integers(0, 2), max_size=3).map(tuple))
def test_a_texts_probability_is_the_sum_over_all_its_alignments(seed, frame_count, text):
    def logits(frame, tokens):
        row = np.random.default_rng([seed, frame, *tokens, len(tokens)]).normal(size=BLANK + 4)
        return row + np.isin(np.arange(len(row)), [0, 1, 2, BLANK]) * 3

    @functools.cache
    def total(frame, count):
        if frame >= frame_count:
            return float(count == len(text))
        by_token, by_duration = map(softmax, np.split(logits(frame, text[:count]), [BLANK + 1]))
        return sum(
            share * by_token[BLANK] * total(frame + max(1, duration), count)
            + (share * by_token[text[count]] * total(frame + duration, count + 1) if count < len(text) else 0)
            for duration, share in enumerate(by_duration)
        )

    state = begin(logits, frame_count)
    found = sum(state.next_after(text[:at]).log_prob(token) for at, token in enumerate([*text, BLANK]))
    assert found == pytest.approx(math.log(total(0, 0)), abs=0.05)


def test_tokens_have_the_times_of_their_frames():
    state = saying({}, {}, {" Call": 0}, {}, {}, {}, {}, {" Jeff": 0}, {})
    assert state.tokenizer.decode(best(state)) == " Call Jeff" and state.spans(best(state)) == [(2, 3), (7, 8)]


def test_a_word_that_is_said_again_and_again_is_no_loop():
    assert len(best(saying(*[{" ten": 0}] * 30))) == 30


def test_blanks_alone_give_no_text_and_a_token_that_never_moves_on_ends():
    assert best(saying({}, {}, {})) == ()
    stuck = begin(lambda frame, tokens: 30 * np.isin(np.arange(BLANK + 4), [4, BLANK + 1]), frame_count=3)
    assert 3 <= len(best(stuck)) <= 35


def test_a_hot_word_in_another_script_wins_by_its_boost():
    state = saying({" Call": 0}, {" Jeff": 0, WORDS[3]: -4})
    assert [state.tokenizer.decode(best(state, boosts))[5:] for boosts in ({}, {WORDS[3].strip(): 8})] == WORDS[2:4]


@pytest.mark.parametrize("number", [[" ten"], [" ", "1", "0"]])
def test_a_text_is_scored_whatever_its_capitals_marks_and_figures(number):
    scorer = TokenScorer(saying(*({word: 0} for word in itertools.chain([" Call"], number, ["."]))))
    call, ten = WrittenWord("call", ("call",)), WrittenWord("10", ("ten",))
    assert log_prob(scorer, (call, ten)) == pytest.approx(0, abs=0.01)
    assert log_prob(scorer, (call,)) < -10 and log_prob(scorer, (call, WrittenWord("Jeff", ("jeff",)))) < -10
