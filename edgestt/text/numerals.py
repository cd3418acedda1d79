"""English numbers and signs as they are spoken."""

import re

from edgestt.text.alphabet import Alphabet

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = dict(enumerate(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"), 2))
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
_SIGNS = {"%": "percent", "°": "degrees", "&": "and", "+": "plus", "@": "at"}
_MONEY = {"$": "dollar", "£": "pound", "€": "euro"}
_LONGEST = 12  # Digits. Longer numbers, and those with a leading zero, are read digit by digit.
_NUMBER = re.compile(
    r"(?P<hour>\b[0-9]{1,2}):(?P<minute>[0-9]{2})(?![0-9])"
    r"|(?P<minus>(?<![^\s(|\[])[-\u2212])?(?P<money>[$£€])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)"
    r"(?:\.(?P<fraction>[0-9]+)|(?P<ordinal>(?:st|nd|rd|th)\b))?",
    re.IGNORECASE,
)


def is_english(alphabet: Alphabet) -> bool:
    return set(alphabet.text(list(range(len(alphabet.labels)))).lower()) == set(" 'abcdefghijklmnopqrstuvwxyz")


def _cardinal(number: int, joiner: str) -> str:
    for size, name in _SCALES:
        if number >= size:
            rest = number % size
            tail = f"{joiner if rest < 100 else ' '}{_cardinal(rest, joiner)}" if rest else ""
            return f"{_cardinal(number // size, joiner)} {name}{tail}"
    if number < len(_SMALL):
        return _SMALL[number]
    return _TENS[number // 10] + (f" {_SMALL[number % 10]}" if number % 10 else "")


def _digits(digits: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in digits)


def _spoken(match: re.Match[str], joiner: str) -> str:
    if match["hour"]:
        minute = int(match["minute"])
        past = f"{'oh ' * (minute < 10)}{_cardinal(minute, joiner)}" if minute else "o'clock"
        return f"{_cardinal(int(match['hour']), joiner)} {past}"
    whole = match["whole"].replace(",", "")
    words = _digits(whole) if whole[0] == "0" or len(whole) > _LONGEST else _cardinal(int(whole), joiner)
    if match["ordinal"]:
        head, _, last = words.rpartition(" ")
        words = f"{head} {_ORDINALS.get(last) or re.sub('y$', 'ie', last).replace('twelve', 'twelf') + 'th'}"
    if match["fraction"]:
        words += f" point {_digits(match['fraction'])}"
    if match["money"]:
        words += f" {_MONEY[match['money']]}{'s' * (words != 'one')}"
    return f"minus {words}" if match["minus"] else words


def spell_out(text: str, joiner: str = " ") -> str:
    """`joiner` stands where British speakers say "and", as in "a hundred and five"."""
    text = _NUMBER.sub(lambda match: f" {_spoken(match, joiner)} ", text)
    return re.sub(f"[{''.join(_SIGNS)}]", lambda match: f" {_SIGNS[match[0]]} ", text)
