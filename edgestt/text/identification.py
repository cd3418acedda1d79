"""Which language a text is in, for a model that does not say: naive Bayes over runs of three letters.

models/recipe/identification.py counts them. The libraries for this take seconds and 100 MB to load on a board.
"""

import functools
import math
import re

import numpy as np

from edgestt.system.archive import map_archive
from edgestt.system.files import data_folder

BUCKETS = 16_381
STEPS_PER_NAT = 10
_OVERLAP = 3  # Each letter is counted in so many runs.


def trigram_buckets(text: str) -> np.ndarray:
    words = re.findall(r"[^\W\d_]+", text.lower())
    codes = np.frombuffer(f" {' '.join(words)} ".encode("utf-32-le"), "<u4").astype(np.int64)
    return np.asarray((codes[:-2] * 1_000_003 + codes[1:-1] * 1009 + codes[2:]) % BUCKETS)


@functools.cache
def _costs() -> dict[str, np.ndarray]:
    return map_archive(data_folder("models") / "languages.npz")


def language_log_probs(text: str) -> dict[str, float]:
    """Natural logs, but for a term that all share. Where no language was named, English is as likely as all others."""
    buckets = trigram_buckets(text)
    log_probs = {code: -float(costs[buckets].sum()) / STEPS_PER_NAT / _OVERLAP for code, costs in _costs().items()}
    return log_probs | {"en": log_probs["en"] + math.log(len(log_probs))}
