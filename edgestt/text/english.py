"""The ways to say English figures, signs and abbreviations aloud. The usual reading comes first."""

import re

from edgestt.text.numerals import digit_by_digit, in_words, whole_number

FIGURE = re.compile(
    r"(?P<hour>\b[0-9]{1,2}):(?P<minute>[0-9]{2})(?![0-9])"
    r"|(?P<decade>\b(?:[0-9]{2})?[0-9]0)'?s\b"
    r"|(?P<minus>(?<![^\s(|\[])[-\u2212])?(?P<money>[$£€])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)"
    r"(?:(?<![0-9]\.[0-9])(?<![0-9]\.[0-9]{2})(?<![0-9]\.[0-9]{3})"  # 192.168.1.20 has no fractions.
    r"\.(?P<fraction>[0-9]+)(?!\.?[0-9])|(?P<ordinal>(?:st|nd|rd|th)\b))?"
    r"(?(money)(?P<scale> (?:thousand|[mb]illion)\b)?)"
    r"|(?P<sign>°[CF]\b|[%°&+@]|#(?=[0-9]))"
    r"|(?P<short>\b(?:mrs?|dr|st|vs|etc|ok)\b|(?<=[0-9])[ap]m\b|(?<=[0-9] )[ap]m\b)",
    re.IGNORECASE,
)
# Only text that was written from speech is searched for these.
JOINT = re.compile(r"(?<=[a-z])\.(?=[a-z]{2})|(?<=[0-9])\.(?=[0-9])|(?<=\w)/(?=\w)|(?<=[0-9])-(?=[0-9])", re.IGNORECASE)
JOINTS = {".": ["dot", "", "point"], "/": ["slash", "", "per", "over"], "-": ["", "to", "dash"]}

_MONEY = {"$": ("dollar", "cents"), "£": ("pound", "pence"), "€": ("euro", "cents")}
_SIGNS = {
    "%": ["percent"],
    "°": ["degrees"],
    "°c": ["degrees celsius", "degrees c", "degrees"],
    "°f": ["degrees fahrenheit", "degrees f", "degrees"],
    "&": ["and"],
    "+": ["plus"],
    "@": ["at"],
    "#": ["number", "hash", ""],
}
_SHORT_FORMS = {
    "mr": ["mister", "mr"],
    "mrs": ["missus", "mrs"],
    "dr": ["doctor", "drive", "dr"],
    "st": ["saint", "street", "st"],
    "vs": ["versus", "vs"],
    "etc": ["et cetera", "etc"],
    "ok": ["ok", "okay"],
    "am": ["am", "a m"],
    "pm": ["pm", "p m"],
}
_YEARS = range(1100, 2100)
_BEFORE_TENS = re.compile(r"(hundred|thousand|million) (?=\w+( \w+)?$)(?!\w+ (hundred|thousand)$)")


def readings(figure: re.Match[str], loose: bool) -> list[str]:
    """`loose` adds the rarer ones, such as "two one" for 21, which a list of phrases should not accept."""
    if figure["sign"]:
        return _SIGNS[figure["sign"].lower()]
    if figure["short"]:
        return _SHORT_FORMS[figure["short"].lower()]
    if figure["hour"]:
        return _time(figure["hour"], figure["minute"], loose)
    if figure["decade"]:
        return [re.sub("y$", "ie", each) + "s" for each in _whole(figure["decade"], loose=False)]
    found = _money(figure, loose) if figure["money"] else _number(figure, loose)
    if figure["minus"]:
        signs = ["minus", "negative"] if loose else ["minus"]
        return [f"{sign} {each}" for sign in signs for each in found]
    return found


def _pair(digits: str) -> str:
    """The last two digits of a time or a year."""
    number = in_words(int(digits), "en")
    return f"oh {number}" if digits[0] == "0" else number


def _time(hour: str, minute: str, loose: bool) -> list[str]:
    hours = in_words(int(hour), "en")
    if int(minute):
        return [f"{hours} {_pair(minute)}"]
    return [f"{hours} o'clock", hours] if loose else [f"{hours} o'clock"]


def _whole(written: str, loose: bool) -> list[str]:
    digits = written.replace(",", "")
    plain = whole_number(digits, "en")
    found = [plain, _BEFORE_TENS.sub(r"\1 and ", plain, count=1)]
    if len(written) == 4 and int(digits) in _YEARS:
        found.insert(0, in_words(int(digits), "en", "YEAR"))
    is_in_hundreds = len(digits) == 3 and digits[0] != "0"
    if loose or is_in_hundreds:
        found += [re.sub("^one (?=hundred|thousand|million)", "a ", each) for each in found]
        if len(digits) in (3, 4):
            found.append(f"{whole_number(digits[:-2], 'en')} {_pair(digits[-2:]) if int(digits[-2:]) else 'hundred'}")
    if loose:
        one_by_one = digit_by_digit(digits, "en")
        found += [one_by_one, one_by_one.replace("zero", "oh")]
    return found


def _number(figure: re.Match[str], loose: bool) -> list[str]:
    whole, fraction = figure["whole"], figure["fraction"]
    if figure["ordinal"] and len(whole) < 10:
        ordinal = in_words(int(whole.replace(",", "")), "en", "ORDINAL")
        return [ordinal, _BEFORE_TENS.sub(r"\1 and ", ordinal, count=1)]
    if not fraction:
        return _whole(whole, loose)
    decimals = f"point {digit_by_digit(fraction, 'en')}"
    found = [f"{each} {decimals}" for each in _whole(whole, loose=False)]
    if loose and whole == "0":
        found.append(decimals)
    if loose and len(fraction) == 2 and len(whole) <= 2:
        found += [*_time(whole, fraction, loose), f"{whole_number(whole, 'en')} point {_pair(fraction)}"]
    return found


def _money(figure: re.Match[str], loose: bool) -> list[str]:
    unit, small_unit = _MONEY[figure["money"]]
    whole, fraction = figure["whole"], figure["fraction"]
    if figure["scale"] or (fraction and len(fraction) != 2):
        return [f"{each}{figure['scale'] or ''} {unit}s" for each in _number(figure, loose=False)]
    counts = _whole(whole, loose)
    amounts = [f"one {unit}", f"a {unit}"] if whole == "1" else [f"{each} {unit}s" for each in counts]
    if not fraction or not int(fraction):
        return [*amounts, *counts] if loose else amounts
    small = in_words(int(fraction), "en")
    found = [f"{small} {small_unit}"] if whole == "0" else []
    for amount in amounts:
        found += [f"{amount} {small}", f"{amount} and {small} {small_unit}", f"{amount} {small} {small_unit}"]
    return (
        found
        + [f"{each} {_pair(fraction)}" for each in counts]
        + [f"{counts[0]} point {digit_by_digit(fraction, 'en')} {unit}s"]
    )
