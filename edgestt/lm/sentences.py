"""A language model from a user's own sentences."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from edgestt.errors import ConfigError
from edgestt.lm.estimate import estimate
from edgestt.lm.ngrams import NgramModel, vocabulary
from edgestt.system.memory import require_memory
from edgestt.system.textfile import read_text
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller

# Of memory, for a byte of text.
_BYTES_PER_BYTE = 10
_MORE_FOR_EACH_ORDER = 8

_log = logging.getLogger(__name__)


def model_from_texts(paths: Sequence[Path], alphabet: Alphabet, speller: Speller, order: int) -> NgramModel:
    """A sentence ends with its line, or at a full stop. One that the alphabet cannot spell is left out."""
    megabytes = sum(path.stat().st_size for path in paths) / 1e6 * (_BYTES_PER_BYTE + _MORE_FOR_EACH_ORDER * order)
    require_memory(megabytes, "a scorer of this much text", "give less, or build it on a larger machine and copy it")
    sentences, left_out = [], []
    for path in paths:
        for number, line in enumerate(read_text(path).splitlines(), 1):
            for sentence in re.split(r"(?<=[.!?])\s+", line):
                try:
                    spelled = alphabet.respelled(speller.usual_reading(sentence))
                except ConfigError as error:
                    left_out.append(f"{path}, line {number}: {error}")
                else:
                    if spelled:
                        sentences.append(spelled)
    if not sentences:
        raise ConfigError(left_out[0] if left_out else f"{paths[0]}: it has no words")
    if left_out:
        _log.warning("left out %d of %d sentences; %s", len(left_out), len(left_out) + len(sentences), left_out[0])
    return estimate(sentences, vocabulary(word for sentence in sentences for word in sentence.split()), order)
