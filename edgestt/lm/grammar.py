"""Sentences with choices in them, compiled into the nodes of core/grammar.h without listing them all."""

import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from edgestt.errors import ConfigError
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import normalise
from edgestt.text.spoken import Speller

MOST_NODES = 3_000_000
_LETTER, _FORK, _MARK, _CALL, _RETURN, _WILDCARD, _END, _DEAD = range(8)


@dataclass(frozen=True, eq=False)
class Series:
    """Its parts in turn. A text is said as it is written, and joins its neighbours unless it has spaces."""

    parts: Sequence["Expression"]


@dataclass(frozen=True, eq=False)
class Choice:
    options: Sequence["Expression"]


@dataclass(frozen=True, eq=False)
class Values:
    """A choice among many plain texts, such as names or numbers."""

    texts: Sequence[str]


@dataclass(frozen=True, eq=False)
class Shared:
    """An expression that is compiled once, however often it is used."""

    body: "Expression"


@dataclass(frozen=True, eq=False)
class Slot:
    """What is said here is reported under a name."""

    name: str
    body: "Expression"


@dataclass(frozen=True, eq=False)
class Wildcard:
    """One word or more of free text."""


Expression = str | Series | Choice | Values | Shared | Slot | Wildcard


@dataclass(frozen=True)
class Mark:
    """What a parse notes on its way: `kind` is one of the names below."""

    kind: str
    text: str = ""


WRITTEN, SLOT_START, SLOT_END, FREE_START, FREE_END, SENTENCE_END = ["written", "slot", "/slot", "free", "/free", "end"]


@dataclass(frozen=True, eq=False)
class Grammar:
    """If it `repeats`, several sentences may be said in one breath. `names` are values that a decoder may not know."""

    alphabet: Alphabet
    nodes: "array.array[int]"
    start: int
    marks: Sequence[Mark]
    has_wildcards: bool
    repeats: bool
    names: frozenset[str] = frozenset()


class GrammarBuilder:
    """Builds from the end backwards: each method takes the node that follows, and returns the first of its own."""

    def __init__(self, alphabet: Alphabet, speller: Speller) -> None:
        self._alphabet = alphabet
        self._speller = speller
        self._nodes = array.array("I")
        self._marks: dict[Mark, int] = {}
        self._entries: dict[Shared, int] = {}
        self._sentences: list[int] = []
        self._has_wildcards = False
        self._dead = self._node(_DEAD)
        self._return = self._node(_RETURN)
        self._end = self._space(self._mark(Mark(SENTENCE_END), self._node(_END)))

    def add(self, sentence: Expression) -> None:
        self._sentences.append(self._compile(sentence, self._end))

    def grammar(self, repeats: bool, names: Iterable[str] = ()) -> Grammar:
        if not self._sentences:
            raise ConfigError("it has no phrases; write one sentence on each line")
        return Grammar(
            alphabet=self._alphabet,
            start=self._any_of(self._sentences),
            nodes=self._nodes,
            marks=list(self._marks),
            has_wildcards=self._has_wildcards,
            repeats=repeats,
            names=frozenset(names),
        )

    def _compile(self, expression: Expression, following: int) -> int:
        match expression:
            case str():
                return self._text(expression, following)
            case Series():
                for part in reversed(expression.parts):
                    following = self._compile(part, following)
                return following
            case Choice():
                return self._any_of([self._compile(option, following) for option in expression.options])
            case Values():
                return self._values(expression.texts, following)
            case Shared():
                if expression not in self._entries:
                    self._entries[expression] = self._compile(expression.body, self._return)
                return self._node(_CALL, self._entries[expression], following)
            case Slot():
                body = self._compile(expression.body, self._mark(Mark(SLOT_END), following))
                return self._mark(Mark(SLOT_START, expression.name), body)
            case Wildcard():
                self._has_wildcards = True
                wildcard = self._node(_WILDCARD, following=self._mark(Mark(FREE_END), following))
                return self._space(self._mark(Mark(FREE_START), wildcard))

    def _text(self, text: str, following: int) -> int:
        if not text:
            return following
        for readings in reversed(self._speller.parts(text)):
            following = self._any_of([self._letters(self._spell(each), following) for each in readings])
        return self._mark(Mark(WRITTEN, text), following)

    def _values(self, texts: Sequence[str], following: int) -> int:
        """As a tree of letters, so that a walker meets one node for all the values that begin alike."""
        entries = []
        for text in dict.fromkeys(texts):
            end = self._mark(Mark(WRITTEN, text), following)
            entries += [(self._spell(f" {reading} "), end) for reading in self._speller.readings(text) if reading]
        return self._tree(entries, depth=0)

    def _tree(self, entries: list[tuple[list[int], int]], depth: int) -> int:
        if len(entries) == 1:
            labels, end = entries[0]
            return self._letters(labels[depth:], end)
        ways = [end for labels, end in entries if len(labels) == depth]
        branches: dict[int, list[tuple[list[int], int]]] = {}
        for labels, end in entries:
            if len(labels) > depth:
                branches.setdefault(labels[depth], []).append((labels, end))
        ways += [self._node(_LETTER, label, self._tree(branch, depth + 1)) for label, branch in branches.items()]
        return self._any_of(ways)

    def _spell(self, piece: str) -> list[int]:
        """A stand-in letter on each side keeps the space or apostrophe there."""
        text = normalise(f"0{piece}0")[1:-1]
        return self._alphabet.spell(text if self._alphabet.space >= 0 else text.replace(" ", ""))

    def _letters(self, labels: list[int], following: int) -> int:
        for label in reversed(labels):
            following = self._node(_LETTER, label, following)
        return following

    def _space(self, following: int) -> int:
        return self._letters(self._spell(" "), following)

    def _any_of(self, starts: list[int]) -> int:
        *others, first = starts or [self._dead]
        for start in reversed(others):
            first = self._node(_FORK, first, start)
        return first

    def _mark(self, mark: Mark, following: int) -> int:
        return self._node(_MARK, self._marks.setdefault(mark, len(self._marks)), following)

    def _node(self, kind: int, value: int = 0, following: int = 0) -> int:
        number = len(self._nodes) // 3
        if number >= MOST_NODES:
            raise ConfigError(f"the list is too large: it passes {MOST_NODES} letters and choices")
        self._nodes.extend((kind, value, following))
        return number
