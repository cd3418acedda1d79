"""The logistic regressions that decide for a model whether a sound was speech, and whether a listed sentence was said.

models/recipe/classifiers.py fits them. Each is named for its decision and for the scorers that it reads.
"""

import functools
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from edgestt.errors import ModelError
from edgestt.system.files import data_folder

VERSION = 1
CLASSIFIERS = "classifiers.json"
BIAS = "bias"

Features = Mapping[str, float]


@dataclass(frozen=True)
class Classifier:
    name: str
    weights: Mapping[str, float]

    def probability(self, features: Features) -> float:
        log_odds = self.weights[BIAS] + sum(self.weights.get(name, 0) * value for name, value in features.items())
        return 0.5 + 0.5 * math.tanh(log_odds / 2)


Classifiers = Mapping[str, Classifier]


def compressed(log_prob: float) -> float:
    """Logs go into a classifier in this form, so that no one extreme value decides."""
    return math.copysign(math.log1p(min(abs(log_prob), 1e3)), log_prob)


def read_classifiers(path: Path) -> Classifiers:
    stored = json.loads(path.read_bytes())
    if (version := stored.pop("version")) != VERSION:
        raise ModelError(f"{path.name} has the version {version}, not {VERSION}; upgrade edgestt")
    if not all(BIAS in weights and all(map(math.isfinite, weights.values())) for weights in stored.values()):
        raise ModelError(f"{path.name} is damaged; copy it again")
    return {name: Classifier(name, weights) for name, weights in stored.items()}


@functools.cache
def default_classifiers() -> Classifiers:
    """For a model that has none of its own: those that were fitted for one with the same kinds of scorer."""
    paths = (data_folder("models") / model / CLASSIFIERS for model in ("en-small", "whisper-base", "parakeet"))
    return {name: classifier for path in paths for name, classifier in read_classifiers(path).items()}


def classifiers_in(folder: Path) -> Classifiers:
    """A folder with none for speakers has an unwhitened head, whose one voice en-small's classifier would split."""
    own = read_classifiers(folder / CLASSIFIERS) if (folder / CLASSIFIERS).exists() else {}
    return {**default_classifiers(), **read_classifiers(data_folder("models") / "unwhitened" / CLASSIFIERS), **own}
