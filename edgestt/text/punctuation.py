"""Where sentences end, and which scripts need no spaces."""

import re

# Kana and Han, as ranges of a regular expression. Such a pattern is slow to compile, so English goes without.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_STOPS = ".?!\u3002\uff1f\uff01"
_OPENING_MARKS = '("\u00bf\u00a1\u00ab\u201c\u201e\u00a0'
_CLOSING_QUOTES = "\"'\u201d\u2019\u00bb\u00ab\u201c\u300d\u300f"
_CLOSING_MARKS = re.compile(rf"(?:[.,?!;:][{_CLOSING_QUOTES}]?|\")*$")
# A title, an initial, or letters with a full stop after each. "I." is far more often a sentence's end.
_ABBREVIATION = re.compile(r"\W*(?:(?:Mrs?|Ms|Dr|St|Prof|Mt|Jr|Sr|Sra|Nr|vs|[A-HJ-Z])\.|(?:[^\W\d]\.){2,})")


def has_stop(text: str) -> bool:
    """Whether it ends in a full stop, a question mark or an exclamation mark, perhaps within quotes."""
    return text.rstrip(_CLOSING_QUOTES).endswith(tuple(_STOPS))


def ends_sentence(word: str) -> bool:
    return has_stop(word) and not _ABBREVIATION.fullmatch(word)


def closing_marks(word: str) -> str:
    return str(_CLOSING_MARKS.findall(word[-8:])[0])


def capitalised(word: str) -> str:
    """A name such as "iPhone" stays as it is."""
    return re.sub(
        r"\w(\w*)", lambda run: run[0] if run[1] != run[1].lower() else run[0][0].upper() + run[1], word, count=1
    )


def marks_around(written: str) -> tuple[str, str, str]:
    """The marks that open it, the text itself, and the marks and line ends that close it."""
    rest = written.lstrip(_OPENING_MARKS)
    text = rest.rstrip(f"{_STOPS},;:)\u2026\u3001\uff0c\u00a0\n{_CLOSING_QUOTES}")
    return written[: len(written) - len(rest)], text, rest[len(text) :]
