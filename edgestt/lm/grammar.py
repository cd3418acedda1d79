"""A compiled phrase list: the nodes of core/grammar.h, and the marks on them."""

import array
from collections.abc import Sequence
from dataclasses import dataclass

from edgestt.text.alphabet import Alphabet


@dataclass(frozen=True)
class Mark:
    """What a parse notes on its way: `kind` is one of the names below."""

    kind: str
    text: str = ""


WRITTEN, SLOT_START, SLOT_END, FREE_START, FREE_END, SENTENCE_END = ["written", "slot", "/slot", "free", "/free", "end"]
MEANING, LABEL, CONJUNCTION = ["meaning", "label", "conjunction"]


@dataclass(frozen=True, eq=False)
class Grammar:
    """With a `restart`, several sentences may be said in one breath, and the later ones begin at that node.

    `names` are values that a decoder may not know. If it `is_home`, then whoever gets the free text will act on any
    listed sentence in it.
    """

    alphabet: Alphabet
    nodes: "array.array[int]"
    start: int
    marks: Sequence[Mark]
    has_wildcards: bool
    restart: int | None = None
    names: frozenset[str] = frozenset()
    is_home: bool = False

    @property
    def repeats(self) -> bool:
        return self.restart is not None
