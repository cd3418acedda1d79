"""Whether a chunk held speech at all. A decoder writes something for clatter and music too."""

import math
import statistics

from edgestt.decoding.attention.search import Hypothesis
from edgestt.decoding.attention.state import DecoderState
from edgestt.families.classifiers import Classifier, Features, compressed

# If it were let, an English Whisper would note "(speaking in foreign language)". Unclear English gives that -7 or less.
_FOREIGN_NOTE = " (speaking"
_FOREIGN_LOG_PROB = -6.5


def decoder_features(state: DecoderState, best: Hypothesis, seconds: float) -> dict[str, float]:
    """`seconds` is the length of the audio."""
    return {
        "no speech": compressed(state.before_text().raw_log_prob(state.tokenizer.no_speech)),
        "text, not a note": compressed(state.next_after(()).allowed_log_prob),
        "token mean": compressed(statistics.fmean(best.log_probs)),
        "tokens": math.log(len(best.tokens)),
        "seconds": math.log(seconds),
        "short": 1 / (1 + seconds**2),
    }


def is_speech(classifier: Classifier, features: Features) -> bool:
    return classifier.probability(features) >= 0.5


def is_foreign(state: DecoderState) -> bool:
    total, note = 0.0, tuple(state.tokenizer.encode(_FOREIGN_NOTE))
    for count, token in enumerate(note):
        total += state.next_after(note[:count], note[count:]).raw_log_prob(token)
        if total < _FOREIGN_LOG_PROB:
            return False
    return True
