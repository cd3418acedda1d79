"""The typed face of core/grammar.c: walking a grammar letter by letter, and parsing a text with it."""

import ctypes
import re
import weakref
from collections.abc import Sequence
from ctypes import c_int, c_int32, c_uint32, c_void_p
from dataclasses import dataclass, field

import numpy as np

from edgestt import core
from edgestt.errors import ConfigError
from edgestt.lm import grammar as marks
from edgestt.lm.grammar import Grammar, Mark

_MOST_MARKS = 4096


class _Grammar(ctypes.Structure):
    _fields_ = [
        ("nodes", c_void_p),
        ("node_count", c_uint32),
        ("start", c_uint32),
        ("space", c_int32),
        ("repeats", c_uint32),
        ("restart", c_uint32),
    ]


def _labels(grammar: Grammar, words: Sequence[str]) -> np.ndarray:
    closing = " " if grammar.alphabet.space >= 0 else ""
    return np.array(grammar.alphabet.spell("".join(word + closing for word in words)), np.uint32)


class Walker:
    """It serves one thread. The grammar's wildcards stand for any run of the `free_words`."""

    def __init__(self, grammar: Grammar, free_words: Sequence[str] = (), repeats: bool = False) -> None:
        self._grammar = grammar
        self._text = _labels(grammar, free_words)
        self._in_c = _Grammar(
            nodes=grammar.nodes.buffer_info()[0],
            node_count=len(grammar.nodes) // 3,
            start=grammar.start,
            space=grammar.alphabet.space,
            repeats=repeats,
            restart=grammar.restart or 0,
        )
        new = core.function("walker_new", c_void_p, c_void_p, c_void_p, c_uint32)
        self.address = new(ctypes.addressof(self._in_c), self._text.ctypes.data, len(self._text))
        if not self.address:
            raise ConfigError("the phrases have too many ways to begin for the memory that there is; simplify them")
        weakref.finalize(self, core.function("walker_free", None, c_void_p), self.address).atexit = False

    @property
    def ran_out_of_memory(self) -> bool:
        return bool(core.function("walker_ran_out", c_int, c_void_p)(self.address))

    def can_go_on(self, words: Sequence[str]) -> bool:
        labels = _labels(self._grammar, words)
        can_go_on = core.function("walker_can_go_on", c_int, c_void_p, c_void_p, c_uint32)
        return bool(can_go_on(self.address, labels.ctypes.data, len(labels)))

    def marks_of_free_words(self, use_wildcards: bool) -> list[tuple[Mark, int]] | None:
        """The marks on a way that spells the free words, each with the count of words before it."""
        passed = np.empty((_MOST_MARKS, 2), np.uint32)
        parse = core.function("walker_parse", c_int, c_void_p, c_int, c_void_p, c_uint32)
        count = parse(self.address, use_wildcards, passed.ctypes.data, len(passed))
        if count < 0:
            return None
        words_before = np.append(0, np.cumsum(self._text == self._grammar.alphabet.space))
        if self._grammar.alphabet.space < 0:
            words_before[-1] = 1
        return [(self._grammar.marks[mark], int(words_before[position])) for mark, position in passed[:count].tolist()]


@dataclass
class Sentence:
    """A listed sentence, as the list spells it. It covers so many spoken words, and `line` numbers its pattern.

    Of those words, the first `conjunction_words` join it to the sentence before.
    `free_places` number the words that its wildcards took, among all that were parsed.
    Where the grammar states `meanings`, two sentences that have the same ones do the same.
    """

    word_count: int = 0
    conjunction_words: int = 0
    line: int = 0
    intent: str | None = None
    written: str = ""
    slots: dict[str, str] = field(default_factory=dict)
    free_places: list[int] = field(default_factory=list)
    meanings: set[str] = field(default_factory=set)


def parse(grammar: Grammar, spoken: Sequence[str], written: Sequence[str]) -> list[Sentence]:
    """The sentences that the words make, if any. `written` has each word's form, for those that a wildcard takes."""
    for use_wildcards in (False, True) if grammar.has_wildcards else (False,):
        for repeats in (False, True) if grammar.repeats else (False,):
            if passed := Walker(grammar, spoken, repeats).marks_of_free_words(use_wildcards):
                sentences = _sentences(passed, written)
                if sum(sentence.word_count for sentence in sentences) == len(spoken) or not repeats:
                    return sentences
    return []


def _sentences(passed: list[tuple[Mark, int]], written: Sequence[str]) -> list[Sentence]:
    sentences, sentence = [], Sentence()
    open_slots: list[tuple[str, int]] = []
    labels: dict[int, str] = {}  # By the depth of their slots.
    sentence_start = free_start = 0
    slot_meaning = ""
    for mark, words_before in passed:
        match mark.kind:
            case marks.WRITTEN:
                sentence.written += mark.text
            case marks.SLOT_START:
                open_slots.append((mark.text, len(sentence.written)))
            case marks.SLOT_END:
                name, start = open_slots.pop()
                value = _tidy(sentence.written[start:])
                sentence.slots[_unused(name, sentence.slots)] = labels.pop(len(open_slots) + 1, value)
                if sentence.meanings:
                    sentence.meanings.add(f"{name}={slot_meaning or value.lower()}")
                slot_meaning = ""
            case marks.MEANING if open_slots:
                slot_meaning = mark.text
            case marks.MEANING:
                sentence.meanings.add(mark.text)
            case marks.LABEL if open_slots:
                labels[len(open_slots)] = mark.text
            case marks.LABEL:
                sentence.intent = mark.text
            case marks.CONJUNCTION:
                sentence.conjunction_words = words_before - sentence_start
            case marks.FREE_START:
                free_start = words_before
            case marks.FREE_END:
                free_text = " ".join(written[free_start:words_before]).replace('"', "").rstrip(".,?! ")
                sentence.written += free_text
                sentence.free_places += range(free_start, words_before)
            case marks.SENTENCE_END if words_before > sentence_start + sentence.conjunction_words:
                sentence.word_count, sentence.written = words_before - sentence_start, _tidy(sentence.written)
                sentence.line = int(mark.text)
                sentences.append(sentence)
                sentence, sentence_start = Sentence(), words_before
    return sentences


def _unused(name: str, slots: dict[str, str]) -> str:
    """A slot that comes again is called name2, name3 and so on."""
    return next(each for each in (name, *(f"{name}{n}" for n in range(2, len(slots) + 3))) if each not in slots)


def _tidy(text: str) -> str:
    """Close the gaps that optional words leave."""
    closed = re.sub(r" (?=[.,?!;:](\s|$))", "", " ".join(text.split()))
    return re.sub(r",(?=[.,?!])|^, |,$", "", closed)
