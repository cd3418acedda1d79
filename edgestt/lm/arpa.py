"""Read an ARPA language model, plain or gzipped."""

import array
import gzip
import itertools
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError
from edgestt.lm.ngrams import IMPOSSIBLE, START, NgramModel, vocabulary
from edgestt.lm.trie import HIGHEST_ORDER
from edgestt.system.memory import require_memory

MOST_NGRAMS = 50_000_000
_NGRAM_BYTES = 150  # Of memory, while it is compiled.
_WORD_BYTES = 700
_LONGEST_LINE = 4096
_PREAMBLE_LINES = 1000


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open("rb") as file:
            opener = gzip.open if file.read(2) == b"\x1f\x8b" else open
        with opener(path, "rt", encoding="utf-8-sig") as text:
            for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
                if line.strip():
                    yield number, line.strip()
    except UnicodeDecodeError as error:
        raise ModelError("it is neither a scorer nor an ARPA file in UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"it cannot be read ({error})") from error


def read_arpa(path: Path) -> NgramModel:
    """A model whose words are all in capitals is put in lower case."""
    lines = _lines(path)
    if "\\data\\" not in (line for _, line in itertools.islice(lines, _PREAMBLE_LINES)):
        raise ModelError("it is neither a scorer nor an ARPA file; make a scorer from text with `edgestt scorer build`")
    counts, heading = [], ""
    for _, heading in lines:
        if not (count := re.fullmatch(r"ngram\s+[0-9]+\s*=\s*([0-9]{1,18})", heading)):
            break
        counts.append(int(count[1]))
    if not 0 < len(counts) <= HIGHEST_ORDER or sum(counts) > MOST_NGRAMS:
        raise ModelError(f"it has {counts} n-grams; up to {HIGHEST_ORDER} orders and {MOST_NGRAMS} are supported")
    megabytes = (_NGRAM_BYTES * sum(counts) + _WORD_BYTES * counts[0]) / 1e6
    require_memory(megabytes, f"compiling the {sum(counts)} n-grams of {path}", "prune it, or use a larger machine")

    numbers: dict[str, int] = {}
    tables = []
    for order, expected in enumerate(counts, 1):
        if heading != f"\\{order}-grams:":
            raise ModelError(f"expected \\{order}-grams:, found {heading[:40]!r}; it is cut short or damaged")
        tables.append(_read_order(lines, order, expected, numbers))
        _, heading = next(lines, (0, ""))
    if heading != "\\end\\":
        raise ModelError(f"expected \\end\\, found {heading[:40]!r}; it is cut short or its counts are wrong")

    capitals = not any(word != word.upper() for word in numbers if word[0] != "<")
    spellings = [word.lower() if capitals or word[0] == "<" else word for word in numbers]
    words = vocabulary(spellings)
    renumbered = np.array([words[word] for word in spellings], np.int32)
    if len(tables) == 1:  # A trie needs two levels.
        tables.append((np.zeros((0, 2), np.int32), np.zeros(0), np.zeros(0)))
    model = NgramModel.of(words, [(renumbered[ngrams], *weights) for ngrams, *weights in tables])  # type: ignore[misc]
    model.levels[0].probabilities[words[START]] = IMPOSSIBLE
    return model


def _read_order(
    lines: Iterator[tuple[int, str]], order: int, count: int, numbers: dict[str, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    words, weights = array.array("i"), array.array("f")
    for number, line in itertools.islice(lines, count):
        fields = re.split(r"[ \t]+", line)
        try:
            pair = max(float(fields[0]), IMPOSSIBLE), float(fields[order + 1]) if len(fields) > order + 1 else 0.0
            if len(fields) - order not in (1, 2) or not pair[0] <= 0 or not math.isfinite(pair[1]):
                raise ValueError
            if order == 1:
                numbers.setdefault(fields[1], len(numbers))
            words.extend([numbers[word] for word in fields[1 : order + 1]])
        except (ValueError, KeyError):
            raise ModelError(f"line {number} is not a {order}-gram of known words: {line[:60]!r}") from None
        weights.extend(pair)
    return np.array(words, np.int32).reshape(-1, order), np.array(weights[::2]), np.array(weights[1::2])
