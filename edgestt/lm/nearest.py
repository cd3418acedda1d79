"""The listed sentences that are spelled most like a text. The work is in core/nearest.c."""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import c_bool, c_float, c_uint32, c_void_p

import numpy as np

from edgestt import core
from edgestt.lm.grammar import Grammar
from edgestt.lm.walker import Walker
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import without_accents

_BEAM_WIDTH = 512  # A home's sentences begin in hundreds of ways, and a misheard first word rules none of them out.
_LONGEST_TEXT = 600  # Labels.
_LIMIT = (3.0, 0.4)  # The largest distance: in all, and for each label of the text.
# Edits cost 1, but for these.
_SPACE_COST = 0.1
_ACCENT_COST = 0.1
_LIKE_SOUND_COST = 0.6
_LIKE_SOUNDS = ("aeiouy", "ckq", "csz", "dt", "bp", "fv", "vw", "mn", "gj")
_ACCENT_BYTE = b"\xc3"  # In UTF-8 it comes before most accented Latin letters.


class _Costs(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("replace", "insert", "drop")),
        ("length", c_uint32),
        ("labels", c_uint32),
    ]


class _Found(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("labels", "lengths", "distances")),
        *((name, c_uint32) for name in ("count", "most", "longest")),
    ]


def _plain_letter(label: bytes) -> str:
    if len(label) == 1 and not label.isascii():
        label = _ACCENT_BYTE + label
    return without_accents(label.decode(errors="replace"))


@functools.lru_cache(maxsize=4)
def _edit_costs(alphabet: Alphabet) -> tuple[np.ndarray, np.ndarray]:
    """Of replacing one label by another, and of adding or dropping one."""
    letters = np.array([_plain_letter(label) for label in alphabet.labels])
    replacing = np.ones((len(letters), len(letters)), np.float32)
    for group in _LIKE_SOUNDS:
        is_member = np.isin(letters, list(group))
        replacing[np.ix_(is_member, is_member)] = _LIKE_SOUND_COST
    is_latin = np.array([letter.isascii() for letter in letters])
    replacing[(letters[:, None] == letters) & is_latin] = _ACCENT_COST
    np.fill_diagonal(replacing, 0)
    cheap = {b" ": _SPACE_COST, b"'": _SPACE_COST, _ACCENT_BYTE: _ACCENT_COST}
    return replacing, np.array([cheap.get(label, 1) for label in alphabet.labels], np.float32)


def nearest(grammar: Grammar, words: Sequence[str], count: int, use_wildcards: bool) -> list[tuple[str, ...]]:
    """The nearest first. A wildcard stands for any run of the words."""
    alphabet = grammar.alphabet
    text = alphabet.spell((" " if alphabet.space >= 0 else "").join([*words, ""]))
    if not 0 < len(text) <= _LONGEST_TEXT:
        return []
    replacing, adding = _edit_costs(alphabet)
    tables = (np.ascontiguousarray(replacing[:, text]), adding, adding[text])
    costs = _Costs(*(table.ctypes.data for table in tables), len(text), len(alphabet.labels))
    limit = _LIMIT[0] + _LIMIT[1] * len(text)
    longest = len(text) + round(2 * limit)
    labels, lengths = np.empty((count, longest), np.uint32), np.empty(count, np.uint32)
    distances = np.empty(count, np.float32)
    found = _Found(labels.ctypes.data, lengths.ctypes.data, distances.ctypes.data, 0, count, longest)
    walker = Walker(grammar, words if use_wildcards else (), grammar.repeats)
    search = core.function("nearest", c_bool, c_void_p, c_void_p, c_uint32, c_float, c_void_p)
    if not search(walker.address, ctypes.addressof(costs), _BEAM_WIDTH, limit, ctypes.addressof(found)):
        raise MemoryError
    return [tuple(alphabet.text(labels[at, : lengths[at]].tolist()).split()) for at in range(found.count)]
