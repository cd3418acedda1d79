"""How languages other than English write decimals, and say the degree sign."""

_POINT_LANGUAGES = (None, "en", "zh", "ja", "ko", "th", "he", "hi", "ms", "sw", "ta", "te", "ml", "bn", "ur", "cy")
_DEGREES = """
    ca graus, cs stup\u0148\u016f, da grader, de Grad, es grados, fi astetta, fr degr\u00e9s, gl graos, hu fok,
    it gradi, nl graden, no grader, pl stopni, pt graus, ro grade, sv grader, tr derece, zh \u5ea6, ja \u5ea6,
    ru \u0433\u0440\u0430\u0434\u0443\u0441\u043e\u0432
"""
DEGREES = dict(entry.split() for entry in _DEGREES.split(","))


def decimal_sign(language: str | None) -> str:
    return "." if language in _POINT_LANGUAGES else ","
