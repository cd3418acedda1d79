"""A phrase list: sentences with (alternative|parts) and [optional] ones, compiled without listing them all."""

import math
import os
import re
from collections.abc import Iterable
from pathlib import Path

from edgestt.errors import ConfigError, naming
from edgestt.lm.automaton import Automaton, State
from edgestt.system.textfile import read_text
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import normalise
from edgestt.text.spoken import Speller

Phrases = str | os.PathLike[str] | Iterable[str]

MOST_STATES = 500_000
_CLOSERS = {"(": ")", "[": "]"}
_MARKS = {*"()[]|"}
_LIST_MARK = re.compile(r"\s*(?:[0-9]+[.)]|[-*\u2022])\s+")
_FREE = -1  # The label of an edge that reads nothing.


class _Grammar:
    """A nondeterministic automaton. Node 0 begins every sentence, and node 1 ends it, after a closing space."""

    def __init__(self, alphabet: Alphabet, speller: Speller) -> None:
        self._alphabet = alphabet
        self._speller = speller
        self._edges: list[list[tuple[int, int]]] = [[], []]

    def _follow(self, node: int, label: int) -> int:
        if len(self._edges) >= 2 * MOST_STATES:
            raise ConfigError(f"the list is too large: it passes {2 * MOST_STATES} letters")
        self._edges[node].append((label, len(self._edges)))
        self._edges.append([])
        return len(self._edges) - 1

    def _join(self, ends: list[int]) -> int:
        joint = self._follow(ends[0], _FREE)
        for end in ends[1:]:
            self._edges[end].append((_FREE, joint))
        return joint

    def add(self, line: str) -> None:
        if slot := re.search(r"[{<][^{}<>]*[}>]", line):
            raise ConfigError(f"{slot[0]} is not understood; list the choices as (this|that)")
        in_words = "".join(each[0] if len(each) == 1 else f" ({'|'.join(each)}) " for each in self._speller.parts(line))
        pieces = re.split(r"([()\[\]|])", in_words)
        node = 0
        groups: list[tuple[str, int, list[int]]] = [("", node, [])]  # The opener, its node, its finished choices.
        for position, piece in enumerate(pieces):
            opener, start, ends = groups[-1]
            if piece in _CLOSERS:
                groups.append((piece, node, []))
            elif piece == "|":
                ends.append(node)
                node = start
            elif piece in _MARKS:
                if piece != _CLOSERS.get(opener):
                    raise ConfigError(f"this {piece} closes nothing")
                if opener == "[":
                    ends.append(start)
                node = self._join([node, *ends])
                groups.pop()
            else:
                for label in self._spell(piece, position > 0, position < len(pieces) - 1):
                    node = self._follow(node, label)
        if len(groups) > 1:
            raise ConfigError(f"a {groups[-1][0]} is never closed")
        self._edges[self._join([node, *groups[0][2]])].append((self._alphabet.space, 1))

    def _spell(self, piece: str, joined_left: bool, joined_right: bool) -> list[int]:
        """A stand-in letter on a side that touches a bracket keeps the space or apostrophe there."""
        left = "0" if joined_left else ""
        right = "0" if joined_right else ""
        text = normalise(left + piece + right).removeprefix(left).removesuffix(right)
        return self._alphabet.spell(text if self._alphabet.space >= 0 else text.replace(" ", ""))

    def _reach(self, nodes: Iterable[int], between_words: bool) -> frozenset[int]:
        """All that needs no further label. Between words, a space is no label either."""
        free = {_FREE, self._alphabet.space} if between_words else {_FREE}
        found, waiting = set(), list(nodes)
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += [target for label, target in self._edges[node] if label in free]
        return frozenset(found)

    def determinise(self) -> Automaton:
        queue = [(self._reach([0], True), True)]
        numbers = {queue[0]: 0}
        states: list[State] = []
        for nodes, between_words in queue:
            targets: dict[int, list[int]] = {}
            for label, target in (edge for node in nodes for edge in self._edges[node]):
                if label != _FREE and not (between_words and label == self._alphabet.space):
                    targets.setdefault(label, []).append(target)
            state = State(0 if 1 in nodes and states else math.inf)
            for label, following in targets.items():
                key = (self._reach(following, label == self._alphabet.space), label == self._alphabet.space)
                if key not in numbers:
                    numbers[key] = len(queue)
                    queue.append(key)
                state.arcs[label] = (0, numbers[key])
            states.append(state)
            if len(queue) > MOST_STATES:
                raise ConfigError(f"the list is too large: it passes {MOST_STATES} states")
        if len(states) == 1:
            raise ConfigError("it has no phrases; write one sentence on each line")
        return Automaton.of(states)


def phrase_automaton(phrases: Phrases, alphabet: Alphabet, speller: Speller) -> Automaton:
    """`phrases` is a file, or its lines."""
    if isinstance(phrases, str | os.PathLike):
        name, lines = os.fspath(phrases), read_text(Path(phrases)).splitlines()
    else:
        name, lines = "the phrase list", list(phrases)
    grammar = _Grammar(alphabet, speller)
    for number, line in enumerate(lines, 1):
        sentence = re.sub(r"(^|\s)#(?![0-9]).*", "", line)
        with naming(f"{name}, line {number}", ConfigError):
            grammar.add(sentence[mark.end() :] if (mark := _LIST_MARK.match(sentence)) else sentence)
    with naming(name, ConfigError):
        return grammar.determinise()
