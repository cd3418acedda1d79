"""Text as people type it: reading it from files, and reducing it to the words that are spoken."""

import codecs
import re
import unicodedata
from pathlib import Path

from edgestt.errors import ConfigError

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u0060\u00b4", "'"))
_MARKS = [
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_LOOSE_APOSTROPHE = re.compile(r"(?<![^\s'])'+|'+(?![^\s'])")


class _Spoken(dict[int, str]):
    """A translation table that keeps letters, marks and digits, and turns all else into spaces."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        category = unicodedata.category(character)
        spoken = category[0] in "LMN" or character == "'"
        self[point] = character if spoken else "" if category == "Cf" else " "
        return self[point]


_SPOKEN = _Spoken()


def normalise(text: str) -> str:
    """Lower case, with no punctuation but the apostrophe inside a word."""
    text = unicodedata.normalize("NFC", text).lower().translate(_APOSTROPHES).translate(_SPOKEN)
    return " ".join(_LOOSE_APOSTROPHE.sub("", text).split())


def without_accents(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))


def read_text(path: Path) -> str:
    """Read UTF-8, or UTF-16 with its mark, with any kind of line end."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    if "\0" in text:
        raise ConfigError(f"{path}: not UTF-8 text; save the file as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
