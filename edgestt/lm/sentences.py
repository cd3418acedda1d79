"""A language model from a user's own sentences."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from edgestt.errors import ConfigError
from edgestt.lm.estimate import estimate
from edgestt.lm.ngrams import NgramModel, vocabulary
from edgestt.system.textfile import read_text
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller

_log = logging.getLogger(__name__)


def model_from_texts(paths: Sequence[Path], alphabet: Alphabet, speller: Speller, order: int) -> NgramModel:
    """A sentence ends with its line, or at a full stop. One that the alphabet cannot spell is left out."""
    sentences, left_out = [], []
    for path in paths:
        for number, line in enumerate(read_text(path).splitlines(), 1):
            for sentence in re.split(r"(?<=[.!?])\s+", line):
                try:
                    labels = alphabet.spell(speller.usual_reading(sentence))
                except ConfigError as error:
                    left_out.append(f"{path}, line {number}: {error}")
                else:
                    if labels:
                        sentences.append(alphabet.text(labels))
    if not sentences:
        raise ConfigError(left_out[0] if left_out else f"{paths[0]}: it has no words")
    if left_out:
        _log.warning("left out %d of %d sentences; %s", len(left_out), len(left_out) + len(sentences), left_out[0])
    return estimate(sentences, vocabulary(word for sentence in sentences for word in sentence.split()), order)
