"""The keyword spotter, on made-up CTC scores."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import ConfigError
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.spotting import Keyword, Spotter
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.decoding.wake import WakeSettings, parse_wake_phrases
from edgestt.decoding.wake_features import scorer_features
from edgestt.pipeline.wake_detector import WORTH_A_LOOK
from edgestt.text.alphabet import Alphabet
from tests.support.ctc import ENGLISH, decoding_settings, spoken
from tests.support.decoder import FakeDecoder

FRAME_SECONDS = 0.02
SMALL = Alphabet.of(["a", "b"])


def keywords(*phrases):
    return parse_wake_phrases(phrases, decoding_settings().vocabulary)


def hits_in(keyword, probabilities, alphabet=ENGLISH, cuts=()):
    spotter, hits = Spotter.start(keyword), []
    for start, stop in itertools.pairwise(sorted({0, *cuts, len(probabilities)})):
        hits += spotter.push(CtcLogProbs.of(probabilities[start:stop], start, FRAME_SECONDS, alphabet))
    return hits + spotter.end()


def best_of_all_paths(labels, probabilities):
    shortfalls = np.log(probabilities / probabilities.max(axis=1, keepdims=True))
    blank, best = probabilities.shape[1] - 1, -np.inf
    for start, stop in itertools.combinations(range(len(probabilities) + 1), 2):
        for path in itertools.product(range(blank + 1), repeat=stop - start):
            if [label for label, _ in itertools.groupby(path) if label != blank] == labels:
                best = max(best, shortfalls[np.arange(start, stop), path].sum())
    return best


@given(st.lists(st.integers(0, 1), min_size=1, max_size=3), st.integers(0, 1000))
def test_the_best_hit_is_the_best_of_all_paths(labels, seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(3), size=6)
    keyword = Keyword("word", text="word", labels=np.array(labels, np.uint32), floor=-1e3)
    (hit,) = hits_in(keyword, probabilities, SMALL)
    assert hit.score == pytest.approx(best_of_all_paths(labels, probabilities), abs=1e-3)


@given(st.lists(st.integers(0, 80), max_size=6))
def test_each_saying_is_found_once_however_the_scores_arrive(cuts):
    (keyword,) = keywords("jarvis")
    hits = hits_in(keyword, spoken("well jarvis said that jarvis is not on a visit"), cuts=cuts)
    assert [(hit.start, hit.score) for hit in hits] == [(pytest.approx(0.2), 0), (pytest.approx(0.88), 0)]


@pytest.mark.parametrize(("text", "is_whole"), [("Jarvis open up.", True), ("Jarvis2", False)])
def test_the_second_look_tells_a_sentences_start_from_a_longer_word(text, is_whole):
    (keyword,) = keywords("jarvis")
    features = scorer_features(keyword, TokenScorer(FakeDecoder({text: 0, "Jarvis.": -3}).begin()))
    assert (features["plain last word ends"] > -0.5) == is_whole


def test_a_higher_sensitivity_needs_a_lower_probability():
    low, usual, high = (WakeSettings(sensitivity=each).least_probability for each in (0, 0.5, 1))
    assert 1 > low > usual > high > WORTH_A_LOOK


def test_a_phrase_may_have_another_spelling_and_figures():
    found = keywords("Niamh=hey neeve", "Robot 2")
    assert [(each.name, each.text) for each in found][:2] == [("Niamh", "hey neeve"), ("Robot 2", "robot two")]


@pytest.mark.parametrize(
    ("phrases", "cause"),
    [
        ([""], "cannot spell"),
        (["\u4f60\u597d"], "cannot spell"),
        ([7], "must be text"),
        (["computer " * 9], "72 letters"),
        (["computer"] * 33, "33 wake phrases"),
    ],
)
def test_a_phrase_that_cannot_be_used_is_named(phrases, cause):
    with pytest.raises(ConfigError, match=cause):
        keywords(*phrases)
