"""Decoding with no first pass: the decoder's own attention times its words."""

import bisect
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgestt.decoding.attention import speech
from edgestt.decoding.attention.search import AttentionBeamSearch
from edgestt.decoding.attention.state import DecoderState
from edgestt.decoding.attention.timestamps import TokenAligner
from edgestt.decoding.settings import DecodingSettings
from edgestt.results import Word
from edgestt.text.scripts import in_script_of, split_words, word_spans

_TOKENS_PER_SECOND = 14  # Some scripts take several to a letter.
_SPARE_TOKENS = 8
_LONGEST_WORD_SECONDS = 1.2
_FRAME_SECONDS = 0.02
_SILENCE_SHARE = 0.002
_SKIPPED_SECONDS = 1.0  # Of speech with no text.


def language_log_probs(state: DecoderState) -> dict[str, float]:
    """It is empty if the decoder knows only one."""
    return {code: state.before_text().raw_log_prob(token) for code, token in state.tokenizer.languages.items()}


def skipped_stretches(words: Sequence[Word], is_speech: np.ndarray) -> list[range]:
    """The frames between words, or at either end, that hold much speech."""
    ends = [0, *(round(word.end / _FRAME_SECONDS) for word in words)]
    starts = [*(round(word.start / _FRAME_SECONDS) for word in words), len(is_speech)]
    gaps = map(range, ends, starts)
    return [gap for gap in gaps if is_speech[gap.start : gap.stop].sum() * _FRAME_SECONDS >= _SKIPPED_SECONDS]


def timed_words(
    state: DecoderState, aligner: TokenAligner, settings: DecodingSettings, power: np.ndarray, speech_seconds: float
) -> list[Word]:
    """A chunk's words, with times from its start. `power` is each frame's. The gate heard so many `speech_seconds`."""
    vocabulary, seconds = settings.vocabulary, len(power) * _FRAME_SECONDS
    best = AttentionBeamSearch(state, vocabulary.hot_word_trie).best(
        round(_SPARE_TOKENS + _TOKENS_PER_SECOND * seconds)
    )
    if not best.tokens:
        return []
    features = speech.decoder_features(state, best, seconds)
    features |= {"gate": math.log1p(speech_seconds / _FRAME_SECONDS), "gate share": speech_seconds / seconds}
    if not speech.is_speech(settings.classifiers["speech: attention"], features):
        return []
    written, logs = list(best.tokens), best.log_probs
    pieces = [state.tokenizer.pieces[token] for token in written]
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
