"""Open what a user gives to `--scorer`."""

import logging
import mmap
import zlib
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError, naming
from edgestt.lm.scorer import Scorer
from edgestt.lm.trie import MAGIC
from edgestt.system.files import map_file
from edgestt.system.sealed import derived
from edgestt.text.alphabet import Alphabet

_log = logging.getLogger(__name__)


def open_scorer(path: Path, alphabet: Alphabet) -> Scorer:
    """Map a scorer. An ARPA file is compiled into the cache first, once."""
    with naming(path, ModelError):
        data = map_file(path)
        if data[:8] != MAGIC[:8]:
            data = map_file(_compiled_arpa(path, alphabet))
        data.madvise(mmap.MADV_RANDOM)
        return Scorer(np.frombuffer(data, np.uint8), alphabet)


def _compiled_arpa(path: Path, alphabet: Alphabet) -> Path:
    from edgestt.lm.arpa import read_arpa
    from edgestt.lm.writer import Weights, serialise

    def build() -> list[bytes]:
        model = read_arpa(path)
        if lost := [word for word in model.words if word[0] != "<" and not alphabet.can_spell(word)]:
            _log.warning("%s: the alphabet cannot spell %d of its words, such as %r", path, len(lost), lost[0])
        return [serialise(model, alphabet, Weights())]

    compiler = sorted(Path(__file__).parent.glob("*.py"))
    return derived([path, *compiler], f"{zlib.crc32(b'|'.join(alphabet.labels)):08x}.scorer", build)
