"""Correct the decoder's own text by a transcript, so that fine-tuning changes its words and leaves its style."""

import re

from edgestt.text.alignment import stretches
from edgestt.text.numerals import in_words
from edgestt.text.punctuation import capitalised, closing_marks, has_stop
from edgestt.text.spoken import Speller, written_words

_SPELLER = Speller("en")
_FIGURES = {in_words(number, "en").replace("-", " "): str(number) for number in range(101)}


def _letters(words: list[str]) -> set[str]:
    """Each way to read them aloud, less the spaces."""
    return {reading.replace(" ", "") for reading in _SPELLER.readings(" ".join(words), loose=True)}


def _in_place_of(wrong: list[str], right: list[str]) -> list[str]:
    """The right words, with the punctuation of the wrong ones. A figure takes the place of a figure."""
    if _letters(wrong) & _letters(right):
        return wrong
    if not wrong or not right:
        return right
    is_a_name = all(word[0].isupper() for word in wrong) and len(right) <= len(wrong) and wrong != ["I"]
    text = " ".join(map(capitalised, right) if is_a_name else right)
    text = text.removesuffix(closing_marks(text))
    if re.search(r"\d", " ".join(wrong)) and (number := text.removesuffix(" percent")) in _FIGURES:
        text = _FIGURES[number] + ("" if number == text else "%")
    return (text + closing_marks(wrong[-1])).split()


def corrected(own: str, transcript: str) -> str:
    """The transcript's words. Wherever the decoder has them too, they are written as it wrote them."""
    own_words, true_words = written_words(own), written_words(re.sub(r"\bi\b", "I", transcript))
    own_spoken, true_spoken = ([_SPELLER.usual_reading(word) for word in words] for words in (own_words, true_words))
    words: list[str] = []
    for stretch in stretches(own_spoken, true_spoken):
        start, true_start = stretch.own.start, stretch.other.start
        piece = _in_place_of(wrong=own_words[stretch.own], right=true_words[stretch.other])
        if words and not start and true_words[true_start].islower():  # Its first word is no longer the first.
            piece[0] = piece[0].lower()
        if words and start == len(own_words):  # Nor its last word the last.
            words[-1] = words[-1].removesuffix(closing_marks(words[-1]))
        words += piece
    text = capitalised(" ".join(words)) if own[:1].isupper() else " ".join(words)
    if text.count('"') % 2:
        text = text.replace('"', "")
    if has_stop(own) and not has_stop(text):
        return text.removesuffix(closing_marks(text)) + closing_marks(own)
    return text
