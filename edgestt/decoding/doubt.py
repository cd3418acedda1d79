"""What it may mean when the first pass is unsure of a whole chunk: clatter, or another language."""

import statistics
from collections.abc import Sequence

from edgestt.decoding.attention.state import DecoderState, log_softmax
from edgestt.decoding.attention.token import Token
from edgestt.decoding.resemblance import similarity
from edgestt.results import Word
from edgestt.text.normalise import normalise

_UNSURE_CONFIDENCE = 0.75
_UNSURE_LOG_PROB = -0.85  # The decoder's mean for a token.
_UNSURE_LONG_LOG_PROB = -0.5  # The same, where it has over twice the first pass's words, as its sentences in noise do.
_MOST_NOISE_WORDS = 8
_LEAST_SIMILARITY = 0.5
# If it were let, Whisper would note "(speaking in foreign language)". Even unclear English gives that about -7 or less.
_FOREIGN_NOTE = " (speaking"
_FOREIGN_LOG_PROB = -6.5
_FEWEST_FOREIGN_WORDS = 6


def is_unsure(first_pass: Sequence[Word]) -> bool:
    return statistics.mean(word.confidence for word in first_pass) < _UNSURE_CONFIDENCE


def may_be_noise(first_pass: Sequence[Word]) -> bool:
    return len(first_pass) <= _MOST_NOISE_WORDS and is_unsure(first_pass)


def is_guesswork(tokens: Sequence[Token], text: str, first_pass: Sequence[Word]) -> bool:
    is_much_longer = len(text.split()) > 2 * len(first_pass)
    least_log_prob = _UNSURE_LONG_LOG_PROB if is_much_longer else _UNSURE_LOG_PROB
    return not tokens or statistics.mean(token.log_prob for token in tokens) < least_log_prob


def passes_resemble(text: str, first_pass: Sequence[Word]) -> bool:
    """In noise, each pass guesses something else. In unclear speech, they hear much the same sounds."""
    return similarity(normalise(text), " ".join(word.word for word in first_pass)) >= _LEAST_SIMILARITY


def is_foreign(state: DecoderState, first_pass: Sequence[Word]) -> bool:
    if len(first_pass) < _FEWEST_FOREIGN_WORDS or not is_unsure(first_pass):
        return False
    note = state.decoder.tokenizer.encode(_FOREIGN_NOTE)
    logits, _ = state.step([*state.sot_sequence, *note[:-1]], suppress=False)
    log_prob = sum(row[token] for row, token in zip(log_softmax(logits[-len(note) :]), note, strict=True))
    return bool(log_prob > _FOREIGN_LOG_PROB)
