"""Clustering, on made-up embeddings."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgestt.families.classifiers import default_classifiers
from edgestt.speakers.clustering import cluster_words
from edgestt.speakers.clusters import Clusters
from edgestt.speakers.embedding import EmbeddingStore, WordEmbeddings

WORD_SECONDS = 0.3
NOISE = 1.17  # As in en-small's embeddings, where a second of one voice has a variance of 53.
SAME_SPEAKER = default_classifiers()["same speaker"]


def conversation(speaker_count, seed, turn_words=15, rounds=4):
    """Each word's embedding and its speaker. A word alone is mostly noise."""
    chance = np.random.default_rng(seed)
    voices = chance.standard_normal((speaker_count, 128)) + 3 * chance.standard_normal(128)  # All share a room.
    speakers = np.repeat(np.tile(np.arange(speaker_count), rounds), turn_words)
    vectors = (voices[speakers] + NOISE * chance.standard_normal((len(speakers), 128))) * WORD_SECONDS
    starts_turn = np.arange(len(speakers)) % turn_words == 0
    seconds = np.full(len(speakers), WORD_SECONDS, np.float32)
    return WordEmbeddings(vectors.astype(np.float16), seconds, starts_turn * 0.3, starts_turn), speakers


def in_order(labels):
    first_seen = list(dict.fromkeys(labels.tolist()))
    return [first_seen.index(label) for label in labels]


@given(st.integers(1, 6), st.integers(0, 1000), st.booleans())
@settings(max_examples=25)
def test_it_finds_the_speakers_with_or_without_their_count(speaker_count, seed, is_counted):
    words, speakers = conversation(speaker_count, seed)
    assert (
        in_order(cluster_words(words, SAME_SPEAKER, count=speaker_count if is_counted else None)) == speakers.tolist()
    )


@given(st.integers(1, 12), st.sampled_from([None, 1, 2, 12]))
def test_a_few_words_never_give_more_speakers_than_asked_for(word_count, count):
    words, _ = conversation(4, seed=0, turn_words=3)
    labels = cluster_words(words[:word_count], SAME_SPEAKER, count)
    assert len(labels) == word_count and len(set(labels)) <= (count or word_count)


def test_the_same_two_voices_are_likelier_two_people_if_they_take_many_turns():
    words, speakers = conversation(2, seed=0, rounds=8)
    one_after_the_other = np.argsort(speakers, kind="stable")
    in_turns = Clusters.of(words, speakers).features()
    in_a_row = Clusters.of(words[one_after_the_other], speakers[one_after_the_other]).features()
    assert in_turns["distance"] == pytest.approx(in_a_row["distance"], abs=1e-3)
    assert SAME_SPEAKER.probability(in_turns) < SAME_SPEAKER.probability(in_a_row) / 10


@given(st.lists(st.integers(1, 119), unique=True))
def test_stored_embeddings_come_back_as_they_were(cuts):
    words, _ = conversation(2, seed=0)
    store = EmbeddingStore()
    for start, stop in itertools.pairwise([0, *sorted(cuts), len(words)]):
        store.add(words[start:stop])
    assert all(map(np.array_equal, vars(store.words()).values(), vars(words).values()))
