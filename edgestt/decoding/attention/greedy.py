"""Greedy search with an attention decoder, made faster by a draft of its next tokens."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.attention.biasing import HotWordBiasing
from edgestt.decoding.attention.draft import Draft
from edgestt.decoding.attention.state import DecoderState, spare_rows
from edgestt.decoding.attention.token import Token
from edgestt.network.reference import HIDDEN

_ROOM = 64  # Positions that are kept free for trying a hot word.
MANY_WORDS = 5  # The decoder is apt to stop at a full stop, with sentences still to come.
_FEW_WORDS = 4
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
    state: DecoderState, draft_text: str, biasing: HotWordBiasing, coverage: Coverage, prefix: Sequence[int]
) -> Iterator[tuple[Token, DecoderState]]:
    """Each token of a text that begins with `prefix`, and the state before it. The caller must stop one that loops."""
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
            if draft.words_left >= MANY_WORDS and logits.argmax() == tokenizer.end and leaves_out(MANY_WORDS):
                logits[tokenizer.end] = HIDDEN
            if prefix and not tokens:
                pending = list(prefix)
            elif hot_word := biasing.better_than_likeliest(logits, state):
                pending = hot_word
            elif biasing.favours_any and draft_text and not tokens:
                pending = [_first_token_after_prompt(logits, draft)]
            else:
                pending = [int(logits.argmax())]
            yield Token.among(logits, pending[0]), state
            if pending == [tokenizer.end]:
                return
            tokens += pending
            for token in pending:
                draft.follow(token)
            if len(pending) > 1:  # The later tokens of a prefix or a hot word have logits of their own.
                later_logits, later_state = state.step(pending[:-1])
                for count, (token, row) in enumerate(zip(pending[1:], later_logits, strict=True), 1):
                    yield Token.among(row, token), later_state.back_to(state.length + count)
            if pending != guesses[right_guesses : right_guesses + 1]:
                break


def _first_token_after_prompt(logits: np.ndarray, draft: Draft) -> int:
    """With hot words, the draft is the text without them. Their prompt must not tip a close choice against it."""
    likeliest, (drafted,) = int(logits.argmax()), draft.guess(1)
    if draft.opens_with(likeliest) or logits[drafted] < logits[likeliest] - _CLOSE_LOGITS:
        return likeliest
    return drafted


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
