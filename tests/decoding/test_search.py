import collections
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.decoding.ctc.search import NEVER, Bias, Options, Search
from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.families.load import load_model
from edgestt.lm.estimate import estimate
from edgestt.lm.load import open_scorer
from edgestt.lm.ngrams import vocabulary
from edgestt.lm.scorer import Scorer
from edgestt.lm.writer import Weights, serialise
from edgestt.text.alphabet import Alphabet
from tests.support.ctc import ENGLISH, decoding_settings, spoken

TINY = Alphabet.of(" ab")
TINY_MODEL = estimate(["a b ab", "ab a", "b b ba"], vocabulary(["a", "b", "ab", "ba"]), 3)
TINY_SCORER = Scorer(np.frombuffer(serialise(TINY_MODEL, TINY, Weights(0.8, 0.5, math.inf)), np.uint8), TINY)


def every_text(frames):
    totals = collections.Counter()
    for path in itertools.product(range(4), repeat=len(frames)):
        text = TINY.text([label for label, _ in itertools.groupby(path) if label != 3])
        totals[" ".join(text.split())] += math.prod(frames[np.arange(len(path)), path].tolist())
    return {text: math.log(total) for text, total in totals.items()}


def decode(frames, alphabet=ENGLISH, scorer=None, width=32):
    segmenter = Segmenter.start(decoding_settings(alphabet, width, scorer=scorer))
    segmenter.push(frames)
    return [word for segment in segmenter.current(ending=True) for word in segment.words]


@given(seed=st.integers(0, 2**32), length=st.integers(1, 6), scorer=st.sampled_from([None, TINY_SCORER]))
def test_it_equals_exhaustive_enumeration(seed, length, scorer):
    frames = np.random.default_rng(seed).dirichlet(np.ones(4), length).astype(np.float32)
    expected = every_text(frames)
    if scorer:
        expected = {
            text: score + 0.8 * math.log(10) * sum(scorer.trie.scores(text.split())) + 0.5 * len(text.split())
            for text, score in expected.items()
            if set(text.split()) <= set(TINY_MODEL.words)
        }
    search = Search(Bias(TINY, scorer), Options(2000, False, 0, 600, NEVER, NEVER, NEVER))
    search.push(frames)
    found = [each for each in search.best(2000, ending=True) if each.score > -900]
    assert {TINY.text(each.tokens["label"].tolist()).strip(): each.score for each in found} == pytest.approx(
        expected, abs=1e-3
    )


@given(st.integers(0, 2**32))
def test_a_beam_of_one_is_the_greedy_path(seed):
    frames = np.random.default_rng(seed).dirichlet(np.full(29, 0.2), 200)
    labels = [label for label, _ in itertools.groupby(frames.argmax(axis=1)) if label != 28]
    assert [word.word for word in decode(frames, width=1)] == ENGLISH.text(labels).split()


def test_settling_a_long_stream_keeps_its_words_and_times():
    words = decode(spoken("one two " * 2000, doubt=1e-3))
    assert [word.word for word in words] == ["one", "two"] * 2000
    assert (words[-1].start, words[-1].end) == pytest.approx((15_996 * 0.04, 15_998 * 0.04 + 0.02))


def test_an_unknown_word_is_spelled_as_heard_and_not_glued():
    text = "please call zorblat about the kwyjibo today"
    words = decode(spoken(text), scorer=open_scorer(load_model("en-small").scorer, ENGLISH))
    assert " ".join(word.word for word in words) == text


def test_a_coqui_scorer_mends_a_doubtful_letter(shared):
    frames = 0.6 * spoken("he was a good mon") + 0.4 * spoken("he was a good man")
    assert decode(frames)[-1].word == "mon"
    assert decode(frames, scorer=open_scorer(shared / "coqui/pruned_lm.scorer", ENGLISH))[-1].word == "man"


def test_a_byte_mode_scorer(shared):
    alphabet = Alphabet(tuple(bytes([value]) for value in range(1, 256)))
    scorer = open_scorer(shared / "coqui/pruned_lm.bytes.scorer", alphabet)
    frames = 0.6 * spoken("somethinq", alphabet, 1e-8) + 0.4 * spoken("something", alphabet, 1e-8)
    assert scorer.byte_mode and [word.word for word in decode(frames, alphabet, scorer)] == ["something"]
