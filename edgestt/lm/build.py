"""Scorers from what users have: their own sentences, or an ARPA file."""

import logging
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from edgestt.errors import ConfigError
from edgestt.lm.arpa import read_arpa
from edgestt.lm.estimate import estimate
from edgestt.lm.ngrams import NgramModel, vocabulary
from edgestt.lm.writer import Weights, serialise
from edgestt.system.sealed import derived
from edgestt.system.textfile import read_text
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import normalise
from edgestt.text.numerals import is_english, spell_out

_log = logging.getLogger(__name__)


def compiled_arpa(path: Path, alphabet: Alphabet) -> Path:
    def build() -> list[bytes]:
        model = read_arpa(path)
        if lost := [word for word in model.words if word[0] != "<" and not alphabet.can_spell(word)]:
            _log.warning("%s: the alphabet cannot spell %d of its words, such as %r", path, len(lost), lost[0])
        return [serialise(model, alphabet, Weights())]

    return derived(path, f"{zlib.crc32(b'|'.join(alphabet.labels)):08x}.1.scorer", build)


def model_from_texts(paths: Sequence[Path], alphabet: Alphabet, order: int) -> NgramModel:
    """A sentence ends with its line, or at a full stop. One that the alphabet cannot spell is left out."""
    english, sentences, left_out = is_english(alphabet), [], []
    for path in paths:
        for number, line in enumerate(read_text(path).splitlines(), 1):
            for sentence in re.split(r"(?<=[.!?])\s+", line):
                try:
                    labels = alphabet.spell(normalise(spell_out(sentence) if english else sentence))
                except ConfigError as error:
                    left_out.append(f"{path}, line {number}: {error}")
                else:
                    sentences += [alphabet.text(labels)] if labels else []
    if not sentences:
        raise ConfigError(left_out[0] if left_out else f"{paths[0]}: it has no words")
    if left_out:
        _log.warning("left out %d of %d sentences; %s", len(left_out), len(left_out) + len(sentences), left_out[0])
    return estimate(sentences, vocabulary(word for sentence in sentences for word in sentence.split()), order)
