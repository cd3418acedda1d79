"""Guess a decoder's next tokens from the first pass's words, so that one call can check several."""

import itertools
import math
import re

from edgestt.decoding.tokens.decoder import ROWS, Tokens
from edgestt.text.punctuation import capitalised
from edgestt.text.tokenizer import BytePairs

_LOOK_BACK = 2
_LOOK_AHEAD = 8
_SHORT_LOOK_AHEAD = 3  # For a piece so short that it may match by chance.
_SHORT_BYTES = 4
_SENTENCE_END = (b".", b"?", b"!")


def _usual_case(word: str, tokenizer: BytePairs) -> str:
    """The first pass has no capitals. A name, or "I", is an earlier token with one than without."""
    lower, upper = (tokenizer.numbers.get(f" {each}".encode(), math.inf) for each in (word, word.title()))
    return word.title() if upper < lower else word


class Draft:
    """Offers what comes next in the first pass's text. A `place` counts its tokens that a hypothesis has passed."""

    def __init__(self, first_pass_text: str, tokenizer: BytePairs) -> None:
        self._tokenizer = tokenizer
        text = capitalised(re.sub(r"(?<!\S)[a-z]+", lambda word: _usual_case(word[0], tokenizer), first_pass_text))
        self._guesses = tokenizer.encode(f" {text.strip().rstrip('.')}.")
        self._plain = [tokenizer.pieces[token].lower() for token in self._guesses]

    def words_left(self, place: int) -> int:
        return sum(piece.startswith(b" ") for piece in self._plain[place:-1])

    def is_used_up(self, place: int) -> bool:
        return place >= len(self._plain) - 1

    def place_after(self, place: int, token: int) -> int:
        piece = self._tokenizer.pieces[token].lower()
        ahead = range(place, place + (_LOOK_AHEAD if len(piece) > _SHORT_BYTES else _SHORT_LOOK_AHEAD))
        behind = range(place - 1, place - 1 - _LOOK_BACK, -1)
        for at in itertools.chain(ahead, behind):
            if 0 <= at < len(self._plain) and self._plain[at] == piece and (at == place or piece != b"."):
                return at + 1
        if piece.startswith(b" "):  # Most likely it stands for the word that was heard here.
            place += 1
            while place < len(self._plain) - 1 and not self._plain[place].startswith(b" "):
                place += 1
        return place

    def guesses(self, place: int, written: Tokens) -> list[int]:
        pieces, guesses = self._tokenizer.pieces, self._guesses[place : place + ROWS]
        if guesses and (not written or pieces[written[-1]].endswith(_SENTENCE_END)):
            guesses[0] = self._tokenizer.numbers.get(pieces[guesses[0]].title(), guesses[0])
        return guesses
