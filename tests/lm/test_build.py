import gzip
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import EdgeSTTError, ModelError
from edgestt.lm.estimate import estimate
from edgestt.lm.load import open_scorer
from edgestt.lm.ngrams import vocabulary
from edgestt.lm.scorer import Scorer
from edgestt.lm.writer import Weights, serialise
from edgestt.system import memory
from tests.support.command import edgestt
from tests.support.data import SENTENCES, SPEECH
from tests.support.fuzz import ALPHABET

WORDS = ["on", "off", "up"]
# "on off up" stands without "off up", as in a pruned model.
ARPA = """\\data\\
ngram 1=6
ngram 2=6
ngram 3=2

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.4
-0.9\t</s>
-0.5\ton\t-0.3
-0.6\toff\t-0.2
-0.7\tup\t-0.1

\\2-grams:
-0.2\t<s> on\t-0.15
-0.3\ton off\t-0.25
-0.4\tup on
-0.6\tup up
-0.7\toff on
-0.8\t<s> up

\\3-grams:
-0.1\t<s> on off
-0.05\ton off up

\\end\\
"""
SENTENCE = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6)


@given(st.lists(SENTENCE.map(" ".join), min_size=1, max_size=30), st.integers(2, 5), SENTENCE)
def test_an_estimated_models_probabilities_add_up_to_one(sentences, order, history):
    data = serialise(estimate(sentences, vocabulary(WORDS), order), ALPHABET, Weights())
    trie = Scorer(np.frombuffer(data, np.uint8), ALPHABET).trie
    assert sum(10 ** trie.scores([*history, word])[-1] for word in [*WORDS, "</s>", "<unk>"]) == pytest.approx(
        1, abs=1e-4
    )


@pytest.mark.parametrize("saved", [str.encode, lambda text: gzip.compress(text.replace("\n", "\r\n").encode())])
def test_an_arpa_file_scores_as_in_kenlm(kenlm, tmp_path, saved):
    (tmp_path / "plain.arpa").write_text(ARPA)
    (tmp_path / "model").write_bytes(saved(ARPA))
    trie, oracle = open_scorer(tmp_path / "model", ALPHABET).trie, kenlm.Model(str(tmp_path / "plain.arpa"))
    for words in np.random.default_rng(0).choice([*WORDS, "other"], (200, 6)).tolist():
        expected = [score for score, _, _ in oracle.full_scores(" ".join(words), eos=False)]
        assert trie.scores(words) == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, len(ARPA) - 2))
def test_an_arpa_file_that_is_cut_short_is_refused(tmp_path_factory, length):
    path = tmp_path_factory.getbasetemp() / f"{length}.arpa"
    path.write_text(ARPA[:length])
    with pytest.raises(ModelError, match=path.name):
        open_scorer(path, ALPHABET)


@pytest.mark.parametrize("flags", [(), ("--closed-vocabulary",)])
def test_a_scorer_from_the_users_sentences_makes_them_right(tmp_path, flags):
    (tmp_path / "mine.txt").write_text("\r\n".join(f"{each.title()}." for each in SENTENCES.values()), "utf-8-sig")
    built = edgestt("scorer", "build", tmp_path / "mine.txt", *flags)
    scorer = built.stdout.strip()
    assert "mishear all other speech" in built.stderr
    assert edgestt("transcribe", SPEECH / "dashwood.wav", "--scorer", scorer).stdout.strip() == SENTENCES["dashwood"]
    assert (
        "also an input"
        in edgestt("scorer", "build", tmp_path / "mine.txt", "-o", tmp_path / "mine.txt", status=1).stderr
    )


def test_what_the_memory_cannot_hold_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "free_megabytes", lambda: 600)
    (tmp_path / "large.arpa").write_text("\\data\\\nngram 1=9\nngram 2=5000000\n\\1-grams:\n")
    with pytest.raises(EdgeSTTError, match=r"about 750 MB .* 480 MB can be spared"):
        open_scorer(tmp_path / "large.arpa", ALPHABET)


def test_keys_past_32_bits():
    words = ["".join(letters) for letters in itertools.product("abcdefghijklmnopq", repeat=4)][:70_000]
    model = estimate([" ".join(words[at : at + 10]) for at in range(0, len(words), 10)], vocabulary(words), 3)
    trie = Scorer(np.frombuffer(serialise(model, ALPHABET, Weights()), np.uint8), ALPHABET).trie
    assert all(trie.scores(words[at : at + 3])[-1] > -0.5 for at in range(0, len(words), 700))
