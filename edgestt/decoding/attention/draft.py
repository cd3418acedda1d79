"""Guess a decoder's next tokens from the first pass's words, so that one call can check several."""

import re

from edgestt.text.tokenizer import Tokenizer

_LOOK_BACK = 2
_LOOK_AHEAD = 8
_SHORT_LOOK_AHEAD = 3  # For a piece so short that it may match by chance.
_SHORT_BYTES = 4
_SENTENCE_END = (b".", b"?", b"!")


class Draft:
    """Follows what the decoder writes, and offers what comes next in the first pass's text."""

    def __init__(self, first_pass_text: str, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        text = re.sub(r"\bi\b", "I", first_pass_text)
        self._guesses = [*tokenizer.encode(f" {text.strip().rstrip('.')}."), tokenizer.end]
        self._plain = [tokenizer.pieces[token].lower() for token in self._guesses[:-1]]
        self._next = 0
        self._begins_sentence = True

    @property
    def is_used_up(self) -> bool:
        return self._next >= len(self._plain) - 1

    @property
    def words_left(self) -> int:
        return sum(piece.startswith(b" ") for piece in self._plain[self._next :])

    def opens_with(self, token: int) -> bool:
        return token != self._tokenizer.end and self._plain[0] == self._tokenizer.pieces[token].lower()

    def follow(self, token: int) -> None:
        piece = self._tokenizer.pieces[token].lower()
        self._begins_sentence = piece.endswith(_SENTENCE_END)
        ahead = range(self._next, self._next + (_LOOK_AHEAD if len(piece) > _SHORT_BYTES else _SHORT_LOOK_AHEAD))
        behind = range(self._next - 1, self._next - 1 - _LOOK_BACK, -1)
        for at in (*ahead, *behind):
            if 0 <= at < len(self._plain) and self._plain[at] == piece and (at == self._next or piece != b"."):
                self._next = at + 1
                return
        if piece.startswith(b" "):  # Most likely it stands for the word that was heard here.
            self._next += 1
            while self._next < len(self._plain) - 1 and not self._plain[self._next].startswith(b" "):
                self._next += 1

    def guess(self, count: int) -> list[int]:
        """Always so many, since a change of shape is dear."""
        guesses = self._guesses[self._next : self._next + count]
        if guesses and self._begins_sentence and guesses[0] != self._tokenizer.end:
            piece = self._tokenizer.pieces[guesses[0]]
            guesses[0] = self._tokenizer.numbers.get(piece.title(), guesses[0])
        return guesses + [self._tokenizer.end] * (count - len(guesses))
