"""Where two texts differ."""

import difflib
from collections.abc import Hashable, Sequence
from typing import NamedTuple


class Stretch(NamedTuple):
    """Its places in one sequence, and in the other."""

    own: slice
    other: slice
    is_same: bool


def stretches(own: Sequence[Hashable], other: Sequence[Hashable]) -> list[Stretch]:
    """Both sequences from start to end, in stretches that are the same and that differ, by turns."""
    opcodes = difflib.SequenceMatcher(a=own, b=other, autojunk=False).get_opcodes()
    return [Stretch(slice(a, b), slice(c, d), is_same=kind == "equal") for kind, a, b, c, d in opcodes]


def differences(own: Sequence[Hashable], other: Sequence[Hashable]) -> list[Stretch]:
    return [stretch for stretch in stretches(own, other) if not stretch.is_same]


def similarity(own: str, other: str) -> float:
    """From 0 to 1: the share of their letters that the two have in common, in order."""
    own, other = own.replace(" ", ""), other.replace(" ", "")
    common = sum(len(own[stretch.own]) for stretch in stretches(own, other) if stretch.is_same)
    return 2 * common / (len(own) + len(other)) if own or other else 1.0
