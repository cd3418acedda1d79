"""Most of a beam search's gain, for a few calls: go back to where greedy search may have taken a wrong turn.

A wrong word makes the next ones a surprise. There a rival token is followed until it rejoins the text, and the likelier
of the two ways stands.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edgestt.decoding.attention.biasing import HotWordBiasing
from edgestt.decoding.attention.state import DecoderState
from edgestt.decoding.attention.token import Token
from edgestt.text.tokenizer import Tokenizer

_MOST_TRIED = 3  # In one text.
_GUESSWORK_LOG_PROB = -1.0  # Whisper's own limit for a text's mean. Invented text must not come to look likelier.
_SURPRISE_TOKENS = 2
_LONGEST_DETOUR = 8  # Tokens.
_LENGTH_SLACK = 2  # A detour may be so many tokens longer or shorter than what it replaces. More could skip words.
_DETOUR_BONUS = 0.3  # A natural log. In a near tie, the way that goes on better is more often the right one.


@dataclass(frozen=True)
class _Fork:
    """`promise` is the most that the rival could gain, if the next tokens were then no surprise."""

    place: int
    rival: Token
    promise: float


@dataclass(frozen=True)
class _Detour:
    """The tokens to put in those places of the text, and by how much they are likelier."""

    places: range
    tokens: list[Token]
    gain: float


def backtracked(tokens: list[Token], state: DecoderState, biasing: HotWordBiasing) -> list[Token]:
    """`state` has read the start of the text, and at least all of the tokens but the last."""
    if _log_prob(tokens) < _GUESSWORK_LOG_PROB * len(tokens):
        return tokens
    forks = sorted(_forks(tokens, state.decoder.tokenizer), key=lambda fork: -fork.promise)
    found = (
        _better_detour(tokens, fork, state.back_to(len(state.sot_sequence) + fork.place), biasing)
        for fork in forks[:_MOST_TRIED]
    )
    detours = _without_overlaps([detour for detour in found if detour])
    result = list(tokens)
    for detour in sorted(detours, key=lambda each: -each.places.start):
        result[detour.places.start : detour.places.stop] = detour.tokens
    return result


def _without_overlaps(detours: list[_Detour]) -> list[_Detour]:
    """Of two that replace the same token, the one that gains more stays."""
    kept: list[_Detour] = []
    for detour in sorted(detours, key=lambda each: -each.gain):
        if not any(set(detour.places) & set(other.places) for other in kept):
            kept.append(detour)
    return kept


def _forks(tokens: Sequence[Token], tokenizer: Tokenizer) -> Iterator[_Fork]:
    """Only other words count, and not other capitals or punctuation."""
    for place, token in enumerate(tokens):
        for rival in token.rivals:
            surprise = -_log_prob(tokens[place + 1 : place + 1 + _SURPRISE_TOKENS])
            promise = surprise - (token.log_prob - rival.log_prob)
            own, other = (_plain(each, tokenizer) for each in (token, rival))
            if promise > 0 and own != other and _has_letter(own) and _has_letter(other):
                yield _Fork(place, rival, promise)


def _better_detour(tokens: list[Token], fork: _Fork, state: DecoderState, biasing: HotWordBiasing) -> _Detour | None:
    tokenizer = state.decoder.tokenizer
    before, rest = tokens[: fork.place], tokens[fork.place :]
    floor = _log_prob(rest[:_LONGEST_DETOUR])
    detour = [fork.rival]
    while len(detour) < _LONGEST_DETOUR and detour[-1].number != tokenizer.end:
        (logits,), state = state.step([detour[-1].number])
        biasing.penalise(logits, [each.number for each in (*before, *detour)])
        detour.append(Token.among(logits, int(logits.argmax())))
        if _log_prob(detour) < floor:
            return None
        if length := _rejoined_length(rest, detour, tokenizer):
            gain = _log_prob(detour) + _DETOUR_BONUS - _log_prob(rest[:length])
            if gain <= 0 or not _may_replace(rest[:length], detour, tokenizer):
                return None
            return _Detour(range(fork.place, fork.place + length), detour, gain)
    return None


def _rejoined_length(rest: Sequence[Token], detour: Sequence[Token], tokenizer: Tokenizer) -> int | None:
    """How many of the text's tokens the detour stands for, if it ends with one of them."""
    lengths = range(max(1, len(detour) - _LENGTH_SLACK), min(len(rest), len(detour) + _LENGTH_SLACK) + 1)
    matching = [length for length in lengths if _plain(rest[length - 1], tokenizer) == _plain(detour[-1], tokenizer)]
    return min(matching, key=lambda length: abs(length - len(detour)), default=None)


def _log_prob(tokens: Sequence[Token]) -> float:
    return sum(token.log_prob for token in tokens)


def _plain(token: Token, tokenizer: Tokenizer) -> bytes:
    """The end of the text writes nothing."""
    return b"" if token.number == tokenizer.end else tokenizer.pieces[token.number].lower()


def _may_replace(own: Sequence[Token], detour: Sequence[Token], tokenizer: Tokenizer) -> bool:
    """It must write other letters, but the same digits: a figure with a digit fewer is always likelier."""
    old, new = (b"".join(_plain(token, tokenizer) for token in tokens) for tokens in (own, detour))
    return old != new and re.findall(rb"\d", old) == re.findall(rb"\d", new)


def _has_letter(piece: bytes) -> bool:
    return any(character.isalpha() for character in piece.decode(errors="ignore"))
