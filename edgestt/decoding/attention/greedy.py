"""Greedy search with an attention decoder, made faster by a draft of its next tokens."""

from collections.abc import Iterator

import numpy as np

from edgestt.decoding.attention.biasing import HotWordBiasing
from edgestt.decoding.attention.draft import Draft
from edgestt.decoding.attention.state import DecoderState, spare_rows
from edgestt.network.reference import HIDDEN

_ROOM = 64  # Positions that are kept free for trying a hot word.
_MOST_WORDS_LEFT = 4  # The decoder is apt to stop at a full stop, with sentences still to come.


def greedy_search(
    state: DecoderState, first_pass_text: str, biasing: HotWordBiasing, goes_on: bool = False
) -> Iterator[tuple[int, np.ndarray]]:
    """Each token, with the logits among which it was chosen. The caller must stop a decoder that repeats itself.

    If the speech `goes_on` past the first pass's text, the search stops where that text does.
    """
    tokenizer = state.decoder.tokenizer
    pending = [*biasing.prompt(first_pass_text), *state.sot_sequence]
    most = state.decoder.most_tokens - len(pending) - _ROOM
    draft = Draft(first_pass_text, tokenizer)
    tokens: list[int] = []
    while len(tokens) < most and not (goes_on and draft.is_used_up):
        guesses = draft.guess(spare_rows(len(pending)))
        all_logits, further = state.step(pending + guesses)
        first_length = state.length + len(pending)
        # Each row holds only if the guesses before it were right.
        for right_guesses, logits in enumerate(all_logits[len(pending) - 1 :]):
            state = further.back_to(first_length + right_guesses)
            biasing.penalise(logits, tokens)
            if draft.words_left > _MOST_WORDS_LEFT:
                logits[tokenizer.end] = HIDDEN
            pending = biasing.better_than_likeliest(logits, state) or [int(logits.argmax())]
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
