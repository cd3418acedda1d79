"""Languages by Whisper's codes, and tags such as pt-BR, which add a region or a script."""

import re

_TABLE = """
    en english, zh chinese, de german, es spanish, ru russian, ko korean, fr french, ja japanese, pt portuguese,
    tr turkish, pl polish, ca catalan, nl dutch, ar arabic, sv swedish, it italian, id indonesian, hi hindi,
    fi finnish, vi vietnamese, he hebrew, uk ukrainian, el greek, ms malay, cs czech, ro romanian, da danish,
    hu hungarian, ta tamil, no norwegian, th thai, ur urdu, hr croatian, bg bulgarian, lt lithuanian, la latin,
    mi maori, ml malayalam, cy welsh, sk slovak, te telugu, fa persian, lv latvian, bn bengali, sr serbian,
    az azerbaijani, sl slovenian, kn kannada, et estonian, mk macedonian, br breton, eu basque, is icelandic,
    hy armenian, ne nepali, mn mongolian, bs bosnian, kk kazakh, sq albanian, sw swahili, gl galician, mr marathi,
    pa punjabi, si sinhala, km khmer, sn shona, yo yoruba, so somali, af afrikaans, oc occitan, ka georgian,
    be belarusian, tg tajik, sd sindhi, gu gujarati, am amharic, yi yiddish, lo lao, uz uzbek, fo faroese,
    ht haitian creole, ps pashto, tk turkmen, nn nynorsk, mt maltese, sa sanskrit, lb luxembourgish, my myanmar,
    bo tibetan, tl tagalog, mg malagasy, as assamese, tt tatar, haw hawaiian, ln lingala, ha hausa, ba bashkir,
    jw javanese, su sundanese
"""
NAMES = dict(entry.strip().split(" ", 1) for entry in _TABLE.split(","))  # In the order of Whisper's tokens.
_WHISPERS_CODES = {"nb": "no", "jv": "jw", "fil": "tl"}  # Where they differ from today's tags.

# The tags under which Home Assistant keeps sentences of their own. A client can ask only for a tag that we list.
VARIANTS = ("de-CH", "nb", "pt-BR", "sr-Latn", "zh-CN", "zh-HK", "zh-TW")


def as_tag(language: str) -> str:
    """Some clients give a language by its English name."""
    name = language.strip().lower()
    return next((code for code, known in NAMES.items() if known == name), language)


def subtags(tag: str) -> list[str]:
    return re.split("[-_]", tag.lower())


def language_of(tag: str) -> str:
    code = subtags(tag)[0]
    return _WHISPERS_CODES.get(code, code)


def closest_tag(wanted: str, offered: list[str]) -> str | None:
    """Of those in the same language: one with the same region or script, or else the plainest."""
    details = subtags(wanted)[1:]
    if "hant" in details and "hk" not in details:
        details.append("tw")
    same_language = sorted(tag for tag in offered if language_of(tag) == language_of(wanted))
    same_details = [tag for tag in same_language if set(subtags(tag)[1:]) & set(details)]
    return next(iter(same_details + same_language), None)
