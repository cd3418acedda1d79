"""Whether a chunk held speech at all. A decoder writes something for clatter and music too."""

import math

from edgestt.decoding.tokens.search import Hypothesis
from edgestt.families.classifiers import Classifier, Features, compressed
from edgestt.features.logmel import BLOCK_SECONDS


def text_features(best: Hypothesis, seconds: float) -> dict[str, float]:
    """`seconds` is the length of the audio."""
    return {
        "token mean": compressed(sum(best.log_probs) / len(best.log_probs)),
        "tokens": math.log(len(best.tokens)),
        "seconds": math.log(seconds),
        "short": 1 / (1 + seconds**2),
    }


def gate_features(speech_seconds: float, seconds: float) -> dict[str, float]:
    return {"gate": math.log1p(speech_seconds / BLOCK_SECONDS), "gate share": speech_seconds / seconds}


def is_speech(classifier: Classifier, features: Features) -> bool:
    return classifier.probability(features) >= 0.5
