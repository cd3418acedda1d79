"""Leave out "um", "uh" and stutters. The other words keep their times."""

from dataclasses import replace

from edgestt.results import Segment, Word, with_words
from edgestt.text.fillers import FILLERS, STUTTERED
from edgestt.text.punctuation import capitalised, has_stop, marks_around


def without_fillers(segment: Segment) -> Segment | None:
    """None if it has nothing else. A listed sentence stays as it is."""
    language = segment.language or "en"
    if segment.matched or language not in FILLERS:
        return segment
    kept: list[Word] = []
    needs_capital, opening = False, ""
    for word, following in zip(segment.words, [*segment.words[1:], None], strict=True):
        stands_alone = bool(word.written) and (following is None or bool(following.written))
        if stands_alone and word.word in FILLERS[language] and not _is_initials(word):
            needs_capital |= _starts_sentence(word, kept)
            opening += marks_around(word.written)[0]
            _close_gap(kept, word)
            continue
        if stands_alone and kept and _repeats(kept[-1], word, STUTTERED[language]):
            first = kept.pop()
            needs_capital |= _starts_sentence(first, kept)
            opening += marks_around(first.written)[0]
        kept.append(replace(word, written=opening + (capitalised(word.written) if needs_capital else word.written)))
        needs_capital, opening = False, ""
    return with_words(segment, kept) if kept else None


def _is_initials(word: Word) -> bool:
    """As in "the ER"."""
    return word.written.isupper()


def _starts_sentence(word: Word, before: list[Word]) -> bool:
    return marks_around(word.written)[1][:1].isupper() and (not before or has_stop(_last_written(before).written))


def _repeats(first: Word, second: Word, stuttered: frozenset[str]) -> bool:
    runs_on = bool(first.written) and marks_around(first.written)[2] in ("", ",", "...")
    return runs_on and first.word == second.word and first.word in stuttered


def _last_written(words: list[Word]) -> Word:
    return next((word for word in reversed(words) if word.written), words[-1])


def _close_gap(kept: list[Word], filler: Word) -> None:
    """The word before takes over the end of a sentence."""
    closing = marks_around(filler.written)[2]
    if kept and closing.strip(",") and closing != "..." and not has_stop((last := _last_written(kept)).written):
        kept[kept.index(last)] = replace(last, written=last.written.removesuffix(",") + closing)
