"""Hesitations, by language. "Um" and "er" are words in German."""


def _sets(**words: str) -> dict[str, frozenset[str]]:
    return {language: frozenset(each.split()) for language, each in words.items()}


FILLERS = _sets(
    en="um umm uh uhh uhm er erm ehm",
    de="\u00e4h \u00e4hm \u00f6h \u00f6hm ehm uh",
    es="eh ehm em uh um",
    fr="euh heu hum uh um",
    it="ehm uhm uh um",
    nl="eh ehm uh uhm",
)

# Grammar seldom has these twice running, unlike "had", "that" or "very".
STUTTERED = _sets(
    en="""a an the i i'm i've i'll i'd he she we we're they they're it it's and but or if because to of for with at from
        my your our their this these those what when where how was were are just""",
    de="ich du er wir und aber oder ein eine einen mit von f\u00fcr dass weil wenn",
    es="el la los las un una y de en con por yo",
    fr="je j'ai tu il on le la les un une et de du des dans avec mais",
    it="il un una e di con per io",
    nl="ik we een en de van met maar",
)
