"""Sentences with choices in them, compiled into the nodes of core/grammar.h without listing them all."""

import array
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from edgestt.errors import ConfigError
from edgestt.lm.grammar import (
    CONJUNCTION,
    FREE_END,
    FREE_START,
    LABEL,
    MEANING,
    SENTENCE_END,
    SLOT_END,
    SLOT_START,
    WRITTEN,
    Grammar,
    Mark,
)
from edgestt.text.alphabet import Alphabet
from edgestt.text.conjunctions import CONJUNCTIONS
from edgestt.text.normalise import check_well_formed, normalise, without_controls
from edgestt.text.spoken import Speller
from edgestt.text.thousands import Thousands

MOST_NODES = 3_000_000
_LETTER, _FORK, _MARK, _CALL, _RETURN, _WILDCARD, _END, _DEAD = range(8)
_WORTH_SHARING = 16  # Numbers in one thousand.

_Path = tuple[list[int], int]  # Labels, and the node that follows them.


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
class Numbers:
    """A choice among whole numbers, which are written in digits."""

    values: range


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


@dataclass(frozen=True, eq=False)
class Meaning:
    """It is not said. It tells what the sentence does, or within a slot what its value is, however that is worded."""

    text: str


@dataclass(frozen=True, eq=False)
class Label:
    """It is not said. It is what a match reports: its intent, or within a slot its value."""

    text: str


Expression = str | Series | Choice | Values | Numbers | Shared | Slot | Wildcard | Meaning | Label


def _shared_length(one: list[int], other: list[int]) -> int:
    for length, (label, other_label) in enumerate(zip(one, other, strict=False)):
        if label != other_label:
            return length
    return min(len(one), len(other))


class GrammarBuilder:
    """Builds from the end backwards: each method takes the node that follows, and returns the first of its own."""

    def __init__(self, alphabet: Alphabet, speller: Speller) -> None:
        self._alphabet = alphabet
        self._speller = speller
        self._nodes = array.array("I")
        self._marks: dict[Mark, int] = {}
        self._entries: dict[Shared, int] = {}
        self._unfilled_calls: list[tuple[int, Shared]] = []
        self._ranges: dict[range, int] = {}
        self._endings: dict[tuple[str, ...], int] = {}
        self._thousands = Thousands(speller)
        self._sentences: list[int] = []
        self._has_wildcards = False
        self._dead = self._node(_DEAD)
        self._return = self._node(_RETURN)
        self._end = self._node(_END)

    def add(self, sentence: Expression) -> None:
        end = self._space(self._mark(Mark(SENTENCE_END, str(len(self._sentences))), self._end))
        self._sentences.append(self._compile(sentence, end))
        while self._unfilled_calls:  # Not by recursion, since lists may nest deeply through their names.
            call, shared = self._unfilled_calls.pop()
            if shared not in self._entries:
                self._entries[shared] = self._compile(shared.body, self._return)
            self._nodes[3 * call + 1] = self._entries[shared]

    def grammar(self, repeats: bool) -> Grammar:
        if not self._sentences:
            raise ConfigError("it has no phrases; write one sentence on each line")
        start = self._any_of(self._sentences)
        restart = self._with_conjunction(start) if repeats else None
        return Grammar(
            alphabet=self._alphabet,
            start=start,
            nodes=self._nodes,
            marks=list(self._marks),
            has_wildcards=self._has_wildcards,
            restart=restart,
        )

    def _with_conjunction(self, start: int) -> int:
        """It may stand between two sentences, and belongs to neither."""
        words = filter(self._alphabet.can_spell_somehow, CONJUNCTIONS.get(self._speller.language or "en", ()))
        end = self._mark(Mark(CONJUNCTION), start)
        return self._any_of([start, *(self._letters(self._spell(f"{each} "), end) for each in words)])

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
            case Numbers():
                return self._node(_CALL, self._numbers(expression.values), following)
            case Shared():
                call = self._node(_CALL, self._dead, following)
                self._unfilled_calls.append((call, expression))
                return call
            case Slot():
                body = self._compile(expression.body, self._mark(Mark(SLOT_END), following))
                return self._mark(Mark(SLOT_START, expression.name), body)
            case Meaning():
                return self._mark(Mark(MEANING, expression.text), following)
            case Label():
                return self._mark(Mark(LABEL, without_controls(expression.text)), following)
            case Wildcard():
                self._has_wildcards = True
                wildcard = self._node(_WILDCARD, following=self._mark(Mark(FREE_END), following))
                return self._space(self._mark(Mark(FREE_START), wildcard))

    def _text(self, text: str, following: int) -> int:
        if not text:
            return following
        check_well_formed(text)
        for readings in reversed(self._speller.parts(text)):
            following = self._any_of([self._letters(self._spell(each), following) for each in readings])
        return self._written(text, following)

    def _values(self, texts: Sequence[str], following: int) -> int:
        return self._trie([path for text in dict.fromkeys(texts) for path in self._paths(text, following)])

    def _paths(self, text: str, following: int) -> list[_Path]:
        check_well_formed(text)
        end = self._written(text, following)
        return [(self._spell(f" {reading} "), end) for reading in self._speller.readings(text) if reading]

    def _numbers(self, values: range) -> int:
        """Where the language allows, every thousand calls the same trie for its last three digits."""
        if values not in self._ranges:
            paths = []
            for thousands, group in itertools.groupby(map(str, values), key=lambda digits: digits[:-3]):
                texts = list(group)
                endings = tuple(text[-3:] for text in texts if text[-3:] != "000")
                if len(texts) >= _WORTH_SHARING and (beginning := self._thousands.beginning(thousands)):
                    call = self._node(_CALL, self._ending_trie(endings), self._return)
                    paths.append((self._spell(f" {beginning}"), self._written(thousands, call)))
                    texts = [text for text in texts if text[-3:] == "000"]
                paths += [path for text in texts for path in self._paths(text, self._return)]
            self._ranges[values] = self._trie(paths)
        return self._ranges[values]

    def _ending_trie(self, endings: tuple[str, ...]) -> int:
        if endings not in self._endings:
            paths = []
            for digits in endings:
                end = self._written(digits, self._return)
                paths += [(self._spell(f"{reading} "), end) for reading in self._thousands.endings(digits)]
            self._endings[endings] = self._trie(paths)
        return self._endings[endings]

    def _trie(self, paths: list[_Path]) -> int:
        """A walker then meets one node for all the paths that begin alike.

        The paths are taken in sorted order. `ways[n]` holds the ways on from the first n labels of the last one.
        """
        last: list[int] = []
        ways: list[list[int]] = [[]]

        def close_down_to(depth: int) -> None:
            while len(ways) > depth + 1:
                following = self._any_of(ways.pop())
                ways[-1].append(self._node(_LETTER, last[len(ways) - 1], following))

        for labels, end in sorted(paths):
            close_down_to(_shared_length(last, labels))
            ways += [[] for _ in range(len(labels) + 1 - len(ways))]
            ways[-1].append(end)
            last = labels
        close_down_to(0)
        return self._any_of(ways[0])

    def _written(self, text: str, following: int) -> int:
        return self._mark(Mark(WRITTEN, without_controls(text)), following)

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
