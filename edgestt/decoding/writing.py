"""Let a decoder write a passage's text, always taking its likeliest token."""

from collections.abc import Iterator

import numpy as np

from edgestt.decoding.draft import Draft
from edgestt.decoding.hotwriting import HotSpellings
from edgestt.decoding.reading import ROWS, Reading
from edgestt.network.reference import HIDDEN

_ROOM = 64  # Positions that are kept free for trying a hot word.
_MOST_WORDS_LEFT = 4  # The decoder is apt to stop at a full stop, with sentences still to come.


def write(reading: Reading, heard: str, hot: HotSpellings, goes_on: bool = False) -> Iterator[tuple[int, np.ndarray]]:
    """Each token, with the scores among which it was chosen. The caller must stop a decoder that repeats itself.

    `heard` is any first pass's text. If the speech `goes_on` past it, the writing stops where that text does.
    """
    tokens = reading.programs.tokens
    unread = [*hot.prompt(heard), *reading.opening]
    most = reading.programs.most_tokens - len(unread) - _ROOM
    draft = Draft(heard, tokens)
    written: list[int] = []
    while len(written) < most and not (goes_on and draft.is_used_up):
        guesses = draft.guess(-len(unread) % ROWS)
        all_scores, further = reading.read(unread + guesses)
        first_length = reading.length + len(unread)
        # Each row holds only if the guesses before it were right.
        for right_guesses, scores in enumerate(all_scores[len(unread) - 1 :]):
            reading = further.back_to(first_length + right_guesses)
            hot.lower(scores, written)
            if draft.words_left > _MOST_WORDS_LEFT:
                scores[tokens.end] = HIDDEN
            unread = hot.better_than_likeliest(scores, reading) or [int(scores.argmax())]
            if unread == [tokens.end]:
                return
            written += unread
            for token in unread:
                draft.follow(token)
            yield unread[0], scores
            if len(unread) > 1:  # A hot word's later tokens have scores of their own.
                yield from zip(unread[1:], reading.read(unread[:-1])[0], strict=True)
            if unread != guesses[right_guesses : right_guesses + 1]:
                break
