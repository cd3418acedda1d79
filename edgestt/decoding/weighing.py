"""How likely a decoder finds a given text, whatever its capitals and punctuation."""

import math
import re
from collections.abc import Sequence

import numpy as np

from edgestt.decoding.reading import ROWS, Reading

_MOST_NAMES = 4
_PUNCTUATION = (b",", b".", b"?", b"!", b"-")


class Scales:
    """Weighs texts for one passage. Those that begin alike share the work. `names` go into the prompt."""

    def __init__(self, reading: Reading, names: Sequence[str]) -> None:
        self._tokens = tokens = reading.programs.tokens
        self._most_tokens = reading.programs.most_tokens
        self._punctuation = [tokens.numbers[piece] for piece in _PUNCTUATION]
        self._opening = [*tokens.naming(names[:_MOST_NAMES]), *reading.opening]
        self._read: dict[tuple[int, ...], tuple[np.ndarray, Reading]] = {(): (np.empty(0), reading)}

    def weigh(self, text: str, floor: float = -math.inf) -> float:
        """A natural log. The work stops once that is below the `floor`."""
        plain = " ".join(re.sub(r"[,.?!;:](?!\S)", "", text).split())
        own = self._tokens.encode(f" {plain[0].upper()}{plain[1:]}") if plain else []
        tokens, total = (*self._opening, *own), 0.0
        if len(tokens) > self._most_tokens:
            return -math.inf
        for count in range(len(self._opening), len(tokens)):
            total += self._share(self._powers(tokens, count), tokens[count])
            if total < floor:
                return total
        powers = self._powers(tokens, len(tokens))
        return total + _log(powers[[self._tokens.end, *self._punctuation]].sum() / powers.sum())

    def _share(self, powers: np.ndarray, token: int) -> float:
        piece, numbers = self._tokens.pieces[token], self._tokens.numbers
        alike = {numbers[each] for each in (piece, piece.lower(), piece.title(), piece.upper()) if each in numbers}
        others = [each for each in self._punctuation if each != token]
        return _log(powers[list(alike)].sum() / max(powers.sum() - powers[others].sum(), powers[list(alike)].sum()))

    def _powers(self, tokens: tuple[int, ...], count: int) -> np.ndarray:
        """In proportion to the probabilities of what follows the first `count` tokens."""
        call, row = divmod(count - 1, ROWS)
        scores = self._after(tokens[: (call + 1) * ROWS])[0][row]
        return np.asarray(np.exp(scores - scores.max()), np.float64)

    def _after(self, tokens: tuple[int, ...]) -> tuple[np.ndarray, Reading]:
        if tokens not in self._read:
            start = (len(tokens) - 1) // ROWS * ROWS
            self._read[tokens] = self._after(tokens[:start])[1].read(list(tokens[start:]))
        return self._read[tokens]


def _log(share: float) -> float:
    return math.log(share) if share > 0 else -math.inf
