"""The syntax of a phrase list. docs/decoding.md describes it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError, check_types, naming
from edgestt.lm.builder import (
    Choice,
    Expression,
    GrammarBuilder,
    Label,
    Numbers,
    Series,
    Shared,
    Slot,
    Values,
    Wildcard,
)
from edgestt.lm.grammar import Grammar
from edgestt.system.textfile import read_text, without_remarks
from edgestt.text.normalise import check_well_formed

MOST_NUMBERS = 10_001
_DEEPEST = 100
_MOST_EXPANDED_LISTS = 20_000
_REFERENCE = re.compile(r"\{(\w+)\}")
_CLOSERS = {"(": ")", "[": "]"}
_DEFINITION = re.compile(r"\s*\{(\w+)\}\s*=(.*)")
_RANGE = re.compile(r"(-?[0-9]{1,9})\s?\.\.\s?(-?[0-9]{1,9})(?:,([1-9][0-9]{0,8})(?=\s*[)|\]]|\s*$))?")
_WILDCARD = r"(?<![^\s(|\[])\*(?![^\s)|\].,?!])"
_ARROW = r"[-\u2013\u2014]+>"
_SYNTAX = re.compile(rf"{_ARROW}[^|()\[\]{{}}]*|[()\[\]|]|\{{\w+\}}|{_RANGE.pattern}|{_WILDCARD}")
_UNKNOWN = re.compile(r"[{<][^{}<>]*[}>]|[{}<>]|\$[^\W\d]\w*|[0-9]\.\.(?!\.)|(?<!\.)\.\.[0-9]")
_ARROW_USE = "-> is not understood there; write `SENTENCE -> NAME`, or in a named list `words -> value | ...`"


@dataclass(frozen=True)
class PhraseList:
    """Its lines, and what to call it in messages."""

    name: str
    lines: tuple[str, ...]

    @classmethod
    def read(cls, phrases: str | os.PathLike[str] | Iterable[str]) -> "PhraseList":
        """From a file, or from its lines."""
        if isinstance(phrases, str | os.PathLike):
            return cls(os.fspath(phrases), tuple(read_text(Path(phrases)).splitlines()))
        lines = tuple(phrases)
        for line in lines:
            check_types(str, phrase=line)
        return cls("the phrase list", lines)

    def __call__(self, vocabulary: Vocabulary) -> Grammar:
        """Compile it for the vocabulary's alphabet and language."""
        builder = GrammarBuilder(vocabulary.alphabet, vocabulary.speller)
        add_phrases(builder, self, lists={})
        with naming(self.name, ConfigError):
            return builder.grammar(repeats=vocabulary.alphabet.space >= 0)


def add_phrases(builder: GrammarBuilder, phrases: PhraseList, lists: Mapping[str, Expression]) -> None:
    """A named list may be defined after the sentences that use it, but before any list that does."""
    known, sentences = dict(lists), []
    sizes = dict.fromkeys(lists, 1)
    has_starred_list = _has_starred_list(phrases.lines)
    for number, line in enumerate(phrases.lines, 1):
        text = without_remarks(line, bullets="-\u2022*" if has_starred_list else "-\u2022")
        if definition := _DEFINITION.match(text):
            list_name, values = definition.groups()
            with naming(f"{phrases.name}, line {number}", ConfigError):
                known[list_name] = _named_list(list_name, values, known)
                sizes[list_name] = _expanded_size(values, sizes)
        elif text.strip():
            sentences.append((number, text))
    for number, text in sentences:
        with naming(f"{phrases.name}, line {number}", ConfigError):
            sentence, intent = _with_intent(text)
            expression = _Line(f" {sentence} ", known, names_slots=True).expression()
            _expanded_size(sentence, sizes)
            builder.add(Series([Label(intent), expression]))


def _with_intent(line: str) -> tuple[str, str]:
    sentence, *names = re.split(_ARROW, line)
    if not names:
        return line, line.strip()
    if len(names) > 1 or _SYNTAX.search(names[0]):
        raise ConfigError(_ARROW_USE)
    return sentence, _label(sentence, names[0])


def _label(words: str, label: str) -> str:
    if not (words.strip() and label.strip()) or re.search(_ARROW, label):
        raise ConfigError(_ARROW_USE)
    check_well_formed(label)
    return label.strip()


def _has_starred_list(lines: Iterable[str]) -> bool:
    """A star is a bullet if several sentences have one and none lacks it, or if a capital follows each.

    Otherwise it is a wildcard.
    """
    texts = [without_remarks(line, bullets="-").strip() for line in lines]
    sentences = [text for text in texts if text and not _DEFINITION.match(text.removeprefix("*"))]
    starred = [text[1:].lstrip() for text in sentences if re.match(r"\*\s", text)]
    return len(starred) == len(sentences) > 1 or all(text[:1].isupper() for text in starred)


def _expanded_size(text: str, sizes: Mapping[str, int]) -> int:
    """How many lists a line holds, with itself, once all are written out. Names can double that on every line."""
    size = 1 + sum(sizes[name] for name in _REFERENCE.findall(text))
    if size > _MOST_EXPANDED_LISTS:
        raise ConfigError(f"through its names it holds more than {_MOST_EXPANDED_LISTS} lists; use fewer")
    return size


def _named_list(name: str, text: str, known: Mapping[str, Expression]) -> Expression:
    if name in known:
        raise ConfigError(f"{{{name}}} is defined twice")
    if not text.strip():
        raise ConfigError(f"{{{name}}} is empty; write its values as this | that")
    if len(known) >= _DEEPEST and _REFERENCE.search(text):
        raise ConfigError(f"only the first {_DEEPEST} lists may use others")
    values = [value.strip() for value in text.split("|")]
    if all(values) and not any(_SYNTAX.search(value) or _UNKNOWN.search(value) for value in values):
        return Shared(Values(values))
    return Shared(_Line(text, known, names_slots=False).expression())


def numbers(first: int, last: int, step: int = 1) -> Numbers:
    count = max(0, (last - first) // step + 1) if step > 0 else 0
    if not 0 < count <= MOST_NUMBERS:
        raise ConfigError(f"the range {first}..{last} has {count} numbers; 1 to {MOST_NUMBERS} are supported")
    return Numbers(range(first, last + 1, step))


class _Line:
    """Reads one line from left to right. If it `names_slots`, its ranges and wildcards are slots of their own."""

    def __init__(self, text: str, lists: Mapping[str, Expression], names_slots: bool) -> None:
        self._pieces = self._split(text)
        self._lists = lists
        self._names_slots = names_slots

    @staticmethod
    def _split(text: str) -> Iterator[tuple[str, bool]]:
        """Each piece, and whether it is syntax."""
        position = 0
        for match in _SYNTAX.finditer(text):
            yield text[position : match.start()], False
            yield match[0], True
            position = match.end()
        yield text[position:], False

    def expression(self, opener: str = "", depth: int = 0) -> Expression:
        """All up to the bracket that closes `opener`."""
        if depth > _DEEPEST:
            raise ConfigError(f"its brackets are more than {_DEEPEST} deep")
        options: list[list[Expression]] = [[]]
        for piece, is_syntax in self._pieces:
            if any(isinstance(part, Label) for part in options[-1][-2:]) and piece not in ("", "|", ")", "]"):
                raise ConfigError(_ARROW_USE)
            if not is_syntax:
                options[-1].append(self._text(piece, opener))
            elif piece == "|":
                options.append([])
            elif arrow := re.match(_ARROW, piece):
                words = "".join(part if isinstance(part, str) else "some" for part in options[-1])
                options[-1].append(Label(_label(words, piece[arrow.end() :])))
            elif piece in _CLOSERS:
                options[-1].append(self.expression(piece, depth + 1))
            elif piece == _CLOSERS.get(opener):
                break
            elif piece in _CLOSERS.values():
                raise ConfigError(f"this {piece} closes nothing")
            else:
                options[-1].append(self._slot(piece))
        else:
            if opener:
                raise ConfigError(f"a {opener} is never closed")
        if opener == "[":
            options.append([])
        return Choice([Series(parts) for parts in options])

    def _text(self, piece: str, opener: str) -> str:
        if unknown := _UNKNOWN.search(piece):
            raise ConfigError(f"{unknown[0]} is not understood; the choices are (this|that), 1..10, {{list}} and *")
        if opener == "(" and ";" in piece:
            raise ConfigError("(this;that) is not understood; write out both orders")
        return piece

    def _slot(self, piece: str) -> Expression:
        if piece.startswith("{"):
            if piece[1:-1] not in self._lists:
                raise ConfigError(f"{piece} is not defined; give its choices in a line such as {piece} = this | that")
            return Slot(piece[1:-1], self._lists[piece[1:-1]])
        bounds = _RANGE.fullmatch(piece)
        body = numbers(int(bounds[1]), int(bounds[2]), int(bounds[3] or 1)) if bounds else Wildcard()
        return Slot("number" if bounds else "text", body) if self._names_slots else body
