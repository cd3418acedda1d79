import random

import numpy as np
import pytest

from edgestt import ModelError, Recognizer
from edgestt.families.load import load_model
from edgestt.lm.load import open_scorer
from edgestt.text.alphabet import Alphabet
from tests.support import fuzz
from tests.support.data import SENTENCES


def assert_equals_kenlm(kenlm, path, words):
    trie, oracle = open_scorer(path, fuzz.ALPHABET).trie, kenlm.Model(str(path))
    chance = random.Random(0)
    for sentence in [*SENTENCES.values(), *(" ".join(chance.choices(words, k=8)) for _ in range(300))]:
        expected = [score for score, _, _ in oracle.full_scores(sentence, eos=False)]
        assert trie.scores(sentence.split()) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["pruned_lm", "digits", "yesno"])
def test_scores_of_coquis_scorers_equal_kenlms(kenlm, shared, name):
    words = [*" ".join(SENTENCES.values()).split(), "one", "two", "nine", "yes", "no", "qqq"]
    assert_equals_kenlm(kenlm, shared / f"coqui/{name}.scorer", words)


def test_kenlm_reads_our_own_scorer_alike(kenlm):
    path = load_model("en-small").scorer
    assert path.stat().st_size <= 25e6
    assert_equals_kenlm(kenlm, path, ["turn", "on", "off", "the", "kitchen", "light", "of", "a", "qqq"])


def test_damaged_scorers_are_refused_or_decode():
    chance = np.random.default_rng(0)
    assert {fuzz.try_one(seed, chance) for seed in fuzz.seeds() for _ in range(150)} == {"refused", "decoded"}


def test_a_scorer_for_another_alphabet_is_refused():
    with pytest.raises(ModelError, match="another alphabet"):
        open_scorer(load_model("en-small").scorer, Alphabet.of(" абвгдежзиклмнопрстуфхцчшщэюя"))


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"hello", "neither"), (b"mmap lm http", "cut short")])
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "my.scorer").write_bytes(content)
    with pytest.raises(ModelError, match=f"my.scorer: .*{cause}"):
        Recognizer(scorer=tmp_path / "my.scorer")
