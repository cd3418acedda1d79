"""Whisper-only decoding, with no-speech and repetition filters."""

import bisect
import itertools
import math
from dataclasses import replace

import numpy as np

from edgestt.decoding.attention.biasing import biasing_for
from edgestt.decoding.attention.greedy import greedy_search
from edgestt.decoding.attention.state import DecoderState, log_softmax
from edgestt.decoding.attention.timestamps import TokenAligner
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.results import Word
from edgestt.text.scripts import split_words, word_spans

# The probability of no speech, less the text's mean log probability for a token. Neither will do alone: a lone word
# seems as little like speech as noise does, and the "Thank you." that music gives is as likely as a hard sentence.
MOST_DOUBT = 1.6
_TOKENS_PER_SECOND = 14  # Some scripts take several to a letter.
_SPARE_TOKENS = 8
_LONG_PERIOD = 8  # So many tokens are not said twice running.
_REPEATED_TOKENS = 12  # Nor are shorter runs repeated for so long.
_LONGEST_WORD_SECONDS = 1.2
_FRAME_SECONDS = 0.02
_SILENCE_SHARE = 0.002


def detect_language(state: DecoderState) -> tuple[str | None, float]:
    """The likeliest language if the decoder knows several, and the probability that there is no speech."""
    tokens = state.decoder.tokenizer
    scores = log_softmax(state.step(list(tokens.start[:1]), suppress=False)[0][0])
    language = max(tokens.languages, key=lambda code: scores[tokens.languages[code]], default=None)
    return language, float(np.exp(scores[tokens.no_speech]))


def loop_start(written: list[int]) -> int | None:
    """If the text ends by saying one thing over and over: its length with that said once."""
    for period in range(1, len(written) // 2 + 1):
        repeats = 1 if period >= _LONG_PERIOD else math.ceil(_REPEATED_TOKENS / period)
        length = len(written) - repeats * period
        if length >= period and written[length:] == written[length - period : -period]:
            return length
    return None


def _tokens(state: DecoderState, vocabulary: Vocabulary, seconds: float) -> tuple[list[int], list[float]]:
    """The text's tokens, and the natural log of the probability of each."""
    written, logs = list[int](), list[float]()
    hot = biasing_for(vocabulary, state.decoder.tokenizer)
    most = round(_SPARE_TOKENS + _TOKENS_PER_SECOND * seconds)
    for token, scores in itertools.islice(greedy_search(state, "", hot), most):
        written.append(token)
        logs.append(float(log_softmax(scores)[token]))
        if (length := loop_start(written)) is not None:
            return written[:length], logs[:length]
    return written, logs


def timed_words(
    state: DecoderState, aligner: TokenAligner, vocabulary: Vocabulary, power: np.ndarray, no_speech: float
) -> list[Word]:
    """A chunk's words, with times from its start. `power` is each frame's. A doubtful text gives none."""
    written, logs = _tokens(state, vocabulary, seconds=len(power) * _FRAME_SECONDS)
    if not written or no_speech - np.mean(logs) > MOST_DOUBT:
        return []
    pieces = [state.decoder.tokenizer.pieces[token] for token in written]
    frames = aligner.frames(state, written, len(power))
    # A token's turn begins where the last one's ends, even if a pause comes first.
    sounding = np.append(np.flatnonzero(power > _SILENCE_SHARE * power.max()), len(power))
    onsets = np.minimum(sounding[np.searchsorted(sounding, frames)], [*frames[1:], len(power)]) * _FRAME_SECONDS
    times = [frame * _FRAME_SECONDS for frame in frames]
    token_ends = list(itertools.accumulate(map(len, pieces)))
    text = b"".join(pieces).decode(errors="surrogateescape")  # A character may be split across tokens.
    words: list[Word] = []
    for start, stop in word_spans(text):
        first_byte, byte_stop = (len(text[:at].encode(errors="surrogateescape")) for at in (start, stop))
        first, last = bisect.bisect_right(token_ends, first_byte), bisect.bisect_left(token_ends, byte_stop)
        begin = max(float(onsets[first]), words[-1].end if words else 0)
        share = (byte_stop - token_ends[last]) / len(
            pieces[last]
        )  # Of a token with several words, what is still to come.
        end = max(begin, min(times[last + 1] + share * (times[last + 1] - times[last]), begin + _LONGEST_WORD_SECONDS))
        form = text[start:stop].encode(errors="ignore").decode()
        confidence = round(float(np.exp(np.mean(logs[first : last + 1]))), 3)
        spoken = split_words(vocabulary.speller.usual_reading(form))
        if spoken:
            words += spread(spoken, form, begin, end, confidence)
        elif words and words[-1].written:
            words[-1] = replace(words[-1], written=words[-1].written + form)
    return words


def spread(spoken: list[str], written: str, start: float, end: float, confidence: float) -> list[Word]:
    """Spoken words that are written as one, with its time shared out evenly."""
    edges = np.linspace(start, end, len(spoken) + 1).round(3).tolist()
    forms = [written] + [""] * (len(spoken) - 1)
    return [Word(word, edges[at], edges[at + 1], confidence, forms[at]) for at, word in enumerate(spoken)]
