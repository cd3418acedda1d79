"""The tokens that the decoder may not write: Whisper's own `suppress_tokens`, with two named lists of changes."""

import re
import zlib
from pathlib import Path

import numpy as np

from edgestt.network.reference import HIDDEN
from edgestt.system.sealed import derived_arrays
from edgestt.text.tokenizer import Tokenizer

# Whisper's notes on sounds and speakers, such as "[MUSIC]" and ">>", begin with these, alone or after a space.
_WHISPERS_SYMBOLS = (
    *'"#()*+/:;<=>@[\\]^_`{|}~\u300c\u300d\u300e\u300f',
    *("<<", ">>", "<<<", ">>>", "--", "---", "-(", "-[", "('", '("', "((", "))", "(((", ")))", "[[", "]]", "{{", "}}"),
)
_WHISPERS_OPENINGS = (b" -", b" '")
# Whisper bars these too, but ordinary text needs them: quotations, times, addresses and sums.
_ORDINARY_PUNCTUATION = '"+/:;@\u300c\u300d\u300e\u300f'
# What the decoder turns to when the tokens above are barred.
_OUR_ADDITIONS = (
    re.compile(rb"[][(){}<>*]"),  # A bracket beside another sign.
    re.compile(rb"[\x00-\x1f]"),  # Control characters.
    re.compile(rb"\.\.|--"),  # It repeats them without end.
    re.compile(rb"\xe2\x99|\xf0\x9f"),  # The first bytes of musical signs and of emoji.
)


def suppress_mask(tokenizer: Tokenizer) -> np.ndarray:
    """To be added to the logits. Of the special tokens, only the end of the text is left."""
    kind = f"suppression-{zlib.crc32(b' '.join(tokenizer.pieces)):08x}-{tokenizer.end}-{tokenizer.count}"
    (mask,) = derived_arrays([Path(__file__)], kind, lambda: [_new_mask(tokenizer)])
    return mask


def _new_mask(tokenizer: Tokenizer) -> np.ndarray:
    symbols = [symbol for symbol in _WHISPERS_SYMBOLS if symbol not in _ORDINARY_PUNCTUATION]
    barred = {*_WHISPERS_OPENINGS, *(f"{space}{symbol}".encode() for symbol in symbols for space in ("", " "))}
    addition = re.compile(b"|".join(each.pattern for each in _OUR_ADDITIONS))
    pieces = tokenizer.pieces
    ends = np.cumsum(np.fromiter(map(len, pieces), np.intp, len(pieces)) + 1)
    places = [found.start() for found in addition.finditer(b" ".join(pieces))]  # One search is far quicker than many.
    mask = np.full(tokenizer.count, HIDDEN, np.float32)
    mask[: len(pieces)] = mask[tokenizer.end] = 0
    mask[ends.searchsorted(places, side="right")] = HIDDEN
    mask[[tokenizer.numbers[piece] for piece in barred if piece in tokenizer.numbers]] = HIDDEN
    return mask
