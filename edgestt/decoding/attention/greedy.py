"""Greedy search with an attention decoder, made faster by a draft of its next tokens."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.attention.biasing import HotWordBiasing
from edgestt.decoding.attention.draft import Draft
from edgestt.decoding.attention.lookahead import best_opening
from edgestt.decoding.attention.state import DecoderState, spare_rows
from edgestt.network.reference import HIDDEN

_ROOM = 64  # Positions that are kept free for trying a hot word.
_MANY_WORDS = 5  # The decoder is apt to stop at a full stop, with sentences still to come.
_FEW_WORDS = 4
_COMMAND_WORDS = 6  # In longer speech, the opening that goes on best is often one that skips words.
_CLOSE_LOGITS = 1.0
_LONG_PERIOD = 8  # So many tokens are not said twice running.
_REPEATED_TOKENS = 12  # Nor are shorter runs repeated for so long.


@dataclass(frozen=True)
class Coverage:
    """How far the speech reaches. `leaves_out(text, n)` says whether the text ends before its last n words or so.

    If the speech `goes_on` past the draft, the search stops where the draft does.
    """

    leaves_out: Callable[[str, int], bool] = lambda text, word_count: False
    goes_on: bool = False


def greedy_search(
    state: DecoderState, draft_text: str, biasing: HotWordBiasing, coverage: Coverage
) -> Iterator[tuple[int, np.ndarray]]:
    """Each token, with the logits among which it was chosen. The caller must stop a decoder that repeats itself."""
    tokenizer = state.decoder.tokenizer
    pending = [*biasing.prompt(), *state.sot_sequence]
    most = state.decoder.most_tokens - len(pending) - _ROOM
    draft = Draft(draft_text, tokenizer)
    tokens: list[int] = []

    def leaves_out(word_count: int) -> bool:
        return coverage.leaves_out(tokenizer.decode(tokens), word_count)

    while len(tokens) < most and not (coverage.goes_on and draft.is_used_up and not leaves_out(_FEW_WORDS)):
        guesses = draft.guess(spare_rows(len(pending)))
        all_logits, further = state.step(pending + guesses)
        first_length = state.length + len(pending)
        # Each row holds only if the guesses before it were right.
        for right_guesses, logits in enumerate(all_logits[len(pending) - 1 :]):
            state = further.back_to(first_length + right_guesses)
            biasing.penalise(logits, tokens)
            if not tokens:
                logits[tokenizer.numbers[b" "]] = HIDDEN
            if draft.words_left >= _MANY_WORDS and logits.argmax() == tokenizer.end and leaves_out(_MANY_WORDS):
                logits[tokenizer.end] = HIDDEN
            if hot_word := biasing.better_than_likeliest(logits, state):
                pending = hot_word
            elif tokens or not draft_text:
                pending = [int(logits.argmax())]
            else:
                pending = [_first_token(logits, state, draft, biasing)]
            if pending == [tokenizer.end]:
                return
            tokens += pending
            for token in pending:
                draft.follow(token)
            yield pending[0], logits
            if len(pending) > 1:  # A hot word's later tokens have logits of their own.
                yield from zip(pending[1:], state.step(pending[:-1])[0], strict=True)
            if pending != guesses[right_guesses : right_guesses + 1]:
                break


def _first_token(logits: np.ndarray, state: DecoderState, draft: Draft, biasing: HotWordBiasing) -> int:
    """With hot words, the draft is the text without them. Their prompt must not tip a close choice against it."""
    likeliest = int(logits.argmax())
    if likeliest != state.decoder.tokenizer.end and draft.opens_with(likeliest):
        return likeliest
    if not biasing.favours_any:
        return best_opening(logits, state) if draft.words_left <= _COMMAND_WORDS else likeliest
    (drafted,) = draft.guess(1)
    return drafted if logits[drafted] >= logits[likeliest] - _CLOSE_LOGITS else likeliest


def loop_start(written: list[int]) -> int | None:
    """If the text ends by saying one thing over and over: its length with that said once."""
    for period in range(1, len(written) // 2 + 1):
        if written[-1] != written[-1 - period]:
            continue
        repeats = 1 if period >= _LONG_PERIOD else math.ceil(_REPEATED_TOKENS / period)
        length = len(written) - repeats * period
        if length >= period and written[length:] == written[length - period : -period]:
            return length
    return None
