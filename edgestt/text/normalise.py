"""Text as people type it, reduced to lower-case words."""

import re
import unicodedata

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u0060\u00b4", "'"))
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
