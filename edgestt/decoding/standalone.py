"""Whisper-only decoding, with no-speech and repetition filters."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgestt.decoding.attention.state import DecoderState, log_softmax
from edgestt.decoding.attention.timestamps import TokenAligner
from edgestt.decoding.attention.transcriber import Search, transcriber_for
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.results import Word
from edgestt.text.scripts import in_script_of, split_words, word_spans

# The probability of no speech, less the text's mean log probability for a token. Neither will do alone: a lone word
# seems as little like speech as noise does, and the "Thank you." that music gives is as likely as a hard sentence.
MOST_DOUBT = 1.6
_MOST_DOUBT_UNVOICED = 1.0  # Where the voice detector heard nobody either.
# A one-word command has no sentence to make it likely, so it stands if the decoder is sure that somebody spoke.
_COMMAND_TOKENS = 3
_COMMAND_NO_SPEECH = 0.35
_TOKENS_PER_SECOND = 14  # Some scripts take several to a letter.
_SPARE_TOKENS = 8
_LONGEST_WORD_SECONDS = 1.2
_FRAME_SECONDS = 0.02
_SILENCE_SHARE = 0.002
_SKIPPED_SECONDS = 1.0  # Of speech with no text.


def detect_language(state: DecoderState) -> tuple[dict[str, float], float]:
    """Each language's log probability if the decoder knows several, and the probability that there is no speech."""
    tokens = state.decoder.tokenizer
    scores = log_softmax(state.step(list(tokens.start[:1]), suppress=False)[0][0])
    languages = {code: float(scores[token]) for code, token in tokens.languages.items()}
    return languages, float(np.exp(scores[tokens.no_speech]))


def skipped_stretches(words: Sequence[Word], is_speech: np.ndarray) -> list[range]:
    """The frames between words, or at either end, that hold much speech."""
    ends = [0, *(round(word.end / _FRAME_SECONDS) for word in words)]
    starts = [*(round(word.start / _FRAME_SECONDS) for word in words), len(is_speech)]
    gaps = map(range, ends, starts)
    return [gap for gap in gaps if is_speech[gap.start : gap.stop].sum() * _FRAME_SECONDS >= _SKIPPED_SECONDS]


def _is_doubtful(log_probs: list[float], no_speech: float, has_voice: bool) -> bool:
    if has_voice and len(log_probs) <= _COMMAND_TOKENS and no_speech < _COMMAND_NO_SPEECH:
        return False
    return bool(no_speech - np.mean(log_probs) > (MOST_DOUBT if has_voice else _MOST_DOUBT_UNVOICED))


def timed_words(
    state: DecoderState,
    aligner: TokenAligner,
    vocabulary: Vocabulary,
    power: np.ndarray,
    no_speech: float,
    has_voice: bool,
) -> list[Word]:
    """A chunk's words, with times from its start. `power` is each frame's. A doubtful text gives none."""
    most_tokens = round(_SPARE_TOKENS + _TOKENS_PER_SECOND * len(power) * _FRAME_SECONDS)
    tokens = transcriber_for(vocabulary, state.decoder.tokenizer).tokens(Search(state, most_tokens, cuts_loops=True))
    written, logs = [token.number for token in tokens], [token.log_prob for token in tokens]
    if not written or _is_doubtful(logs, no_speech, has_voice):
        return []
    pieces = [state.decoder.tokenizer.pieces[token] for token in written]
    frames = aligner.frames(state, written, len(power))
    # A token's turn begins where the last one's ends, even if a pause comes first.
    sounding = np.append(np.flatnonzero(power > _SILENCE_SHARE * power.max()), len(power))
    onsets = np.minimum(sounding[np.searchsorted(sounding, frames)], [*frames[1:], len(power)]) * _FRAME_SECONDS
    times = [frame * _FRAME_SECONDS for frame in frames]
    token_ends = list(itertools.accumulate(map(len, pieces)))
    text = b"".join(pieces).decode(errors="surrogateescape")  # A character may be split across tokens.
    shown = in_script_of(vocabulary.speller.language_tag, text)
    words: list[Word] = []
    for start, stop in word_spans(text):
        first_byte, byte_stop = (len(text[:at].encode(errors="surrogateescape")) for at in (start, stop))
        first, last = bisect.bisect_right(token_ends, first_byte), bisect.bisect_left(token_ends, byte_stop)
        begin = max(float(onsets[first]), words[-1].end if words else 0)
        # Of a token with several words, what is still to come.
        share = (byte_stop - token_ends[last]) / len(pieces[last])
        end = max(begin, min(times[last + 1] + share * (times[last + 1] - times[last]), begin + _LONGEST_WORD_SECONDS))
        form = shown[start:stop].encode(errors="ignore").decode()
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
