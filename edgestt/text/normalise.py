"""Text as people type it, reduced to lower-case words."""

import re
import unicodedata

from edgestt.errors import ConfigError

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u0060\u00b4", "'"))
_LOOSE_APOSTROPHE = re.compile(r"(?<![^\s'])'+|'+(?![^\s'])")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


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


def in_plain_letters(character: str) -> str:
    """Also for a Latin letter with no accent to lose, such as the Polish barred l. Other scripts stay as they are."""
    plain = without_accents(character)
    if plain.isascii() or not unicodedata.name(character, "").startswith("LATIN"):
        return plain
    from anyascii import anyascii

    return anyascii(character)


def without_controls(text: str) -> str:
    """Users' own spellings end up on terminals and in subtitles, where a control character would be obeyed."""
    return _CONTROL.sub(" ", text)


def is_well_formed(text: str) -> bool:
    """False if it holds surrogates, which is how Python passes on bytes that are not UTF-8."""
    return text.isascii() or not _SURROGATE.search(text)


def check_well_formed(text: str) -> None:
    if not is_well_formed(text):
        raise ConfigError("it is not valid UTF-8; set the terminal's or the editor's encoding to that")
