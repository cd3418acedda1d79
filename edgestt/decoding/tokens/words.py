"""From timed tokens to timed words, for the models that have no first pass."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgestt.results import Word
from edgestt.text.figures import figures_in
from edgestt.text.scripts import in_script_of, split_words, word_spans
from edgestt.text.spoken import Speller

_LONGEST_WORD_SECONDS = 1.2


def timed_words(
    pieces: Sequence[bytes], log_probs: Sequence[float], spans: Sequence[tuple[float, float]], speller: Speller
) -> list[Word]:
    """Each token has its piece, its log-probability, and the seconds at which it begins and ends."""
    token_ends = list(itertools.accumulate(map(len, pieces)))
    text = b"".join(pieces).decode(errors="surrogateescape")  # A character may be split across tokens.
    shown = in_script_of(speller.language_tag, text)
    words: list[Word] = []
    for start, stop in word_spans(text):
        first_byte, byte_stop = (len(text[:at].encode(errors="surrogateescape")) for at in (start, stop))
        first, last = bisect.bisect_right(token_ends, first_byte), bisect.bisect_left(token_ends, byte_stop)
        begin, (last_start, last_end) = max(spans[first][0], words[-1].end if words else 0), spans[last]
        unspent = (token_ends[last] - byte_stop) / len(pieces[last])  # A token may hold several words.
        end = max(begin, last_end - unspent * (last_end - last_start))
        form = shown[start:stop].encode(errors="ignore").decode()
        confidence = round(float(np.exp(np.mean(log_probs[first : last + 1]))), 3)
        if spoken := split_words(speller.usual_reading(form)):
            words += spread(spoken, form, begin, min(end, begin + len(spoken) * _LONGEST_WORD_SECONDS), confidence)
        elif words and words[-1].written:
            words[-1] = replace(words[-1], written=words[-1].written + form)
    return words


def spread(spoken: list[str], written: str, start: float, end: float, confidence: float) -> list[Word]:
    """Spoken words that are written as one, with its time shared out evenly."""
    edges = np.linspace(start, end, len(spoken) + 1).round(3).tolist()
    forms = [written] + [""] * (len(spoken) - 1)
    return [Word(word, edges[at], edges[at + 1], confidence, forms[at]) for at, word in enumerate(spoken)]


def with_figures(words: Sequence[Word], language: str | None) -> list[Word]:
    """Numbers that were written in words are written in digits."""
    result, places = list(words), [at for at, word in enumerate(words) if word.written]
    for run, figure in figures_in([words[at].written for at in places], language):
        for number in run:
            result[places[number]] = replace(words[places[number]], written=figure if number == run.start else "")
    return result
