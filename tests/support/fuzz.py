"""Damage scorers, and decode with whatever still opens. scripts/fuzz-scorers runs this under sanitizers."""

import collections
import sys
import time
from pathlib import Path

import numpy as np

from edgestt import ModelError, core
from edgestt.decoding.ctc.search import NEVER, Bias, Options, Search
from edgestt.lm.estimate import estimate
from edgestt.lm.ngrams import vocabulary
from edgestt.lm.scorer import Scorer
from edgestt.lm.writer import Weights, serialise
from edgestt.text.alphabet import Alphabet
from tests.support.data import SENTENCES, SHARED
from tests.support.networks import LETTERS

ALPHABET = Alphabet.of(LETTERS)


def seeds():
    model = estimate(SENTENCES.values(), vocabulary(" ".join(SENTENCES.values()).split()), 4)
    ours = [serialise(model, ALPHABET, Weights(), quantised) for quantised in (False, True)]
    return ours + [path.read_bytes() for path in sorted(SHARED.glob("coqui/*.scorer")) if "bytes" not in path.name]


def _damaged(seed, chance):
    data = np.frombuffer(seed, np.uint8).copy()
    if chance.random() < 0.1:
        return data[: chance.integers(len(data))].copy()
    for _ in range(chance.choice([1, 3, 20, 200])):
        start = chance.integers(88, 200) if chance.random() < 0.03 else chance.integers(len(data))
        span = data[
            start : start + chance.choice([1, 4, 8, 64, max(1, len(data) // 50)], p=[0.5, 0.2, 0.2, 0.09, 0.01])
        ]
        span[:] = (0, 255, chance.integers(0, 256, len(span)))[chance.integers(3)]
    return data


def try_one(seed, chance):
    """Return "refused" or "decoded"; anything else is a fault."""
    try:
        scorer = Scorer(_damaged(seed, chance), ALPHABET)
    except ModelError:
        return "refused"
    text = f"{SENTENCES['married']} one two yes no"
    scorer.trie.scores(text.split())
    frames = chance.dirichlet(np.full(29, 0.1), 2 * len(text))
    frames[::2][np.arange(len(text)), ALPHABET.spell(text)] += 3
    search = Search(Bias(ALPHABET, scorer), Options(16, False, 1e-3, 20, 40, NEVER, NEVER))
    search.push(frames / frames.sum(axis=1, keepdims=True))
    assert search.fork().best(3, ending=True)
    return "decoded"


if __name__ == "__main__":
    core.LIBRARY = Path(sys.argv[2])
    outcomes, files, generator = collections.Counter(), seeds(), np.random.default_rng()
    deadline = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < deadline:
        outcomes.update(try_one(each, generator) for each in files)
    print(dict(outcomes))
