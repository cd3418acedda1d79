"""A transducer's lattice of frames and tokens, summed over all alignments, one token at a time.

After any tokens, the decoder stands at each frame with some probability. From there blanks carry it on, by their
durations, until it writes a token or the frames end. So it can say what comes next as an attention decoder does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edgestt.decoding.tokens.decoder import ROWS, NextTokens, Tokens
from edgestt.network.reference import softmax
from edgestt.network.state import State
from edgestt.text.tokenizer import BytePairs

_LEAST_SHARE = 3e-4  # A frame that is reached with less is not looked at.
_MOST_TOKENS_PER_FRAME = 10


class Networks(Protocol):
    """The blank is the tokenizer's `end`."""

    tokenizer: BytePairs
    durations: tuple[int, ...]

    def predict(self, token: int, state: State | None) -> tuple[np.ndarray, State]: ...

    def joint(self, frames: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        """For each frame, the logits of the tokens, the blank and the durations."""


@dataclass(frozen=True)
class _Node:
    """After some tokens. For each of the `frames`, `emissions` has the `following` tokens' probabilities."""

    state: State
    following: NextTokens
    frames: np.ndarray
    reach: np.ndarray
    emissions: np.ndarray
    durations: np.ndarray
    tokens_on_frame: int

    def shares(self, token: int) -> np.ndarray:
        """If the token comes next, the probability that it does so on each of the frames."""
        (column,) = np.nonzero(self.following.tokens == token)
        shares = self.emissions[:, column[0]] + 1e-30 if len(column) else self.reach
        return np.asarray(shares / max(shares.sum(), 1e-30))


class Lattice:
    """For one chunk. The search and the scorer share it."""

    def __init__(self, networks: Networks, frames: np.ndarray, is_allowed: np.ndarray) -> None:
        self.networks = networks
        self.frames = frames
        self._is_allowed = is_allowed
        self._blank = networks.tokenizer.end
        self._durations = np.array(networks.durations)
        at_start = np.eye(1, len(frames) + 1)[0]
        self._nodes = {Tokens(): self._node(self._blank, None, at_start, tokens_on_frame=0)}

    def next_after(self, tokens: Tokens) -> NextTokens:
        return self._after(tokens).following

    def span(self, tokens: Tokens) -> tuple[int, int]:
        """The frames at which the last token likeliest begins and ends."""
        node = self._after(tokens[:-1])
        if not len(node.frames):
            return len(self.frames) - 1, len(self.frames)
        at = int(node.shares(tokens[-1]).argmax())
        start, duration = int(node.frames[at]), int(self._durations[node.durations[at].argmax()])
        return start, min(start + max(1, duration), len(self.frames))

    def _after(self, tokens: Tokens) -> _Node:
        known = next(count for count in range(len(tokens), -1, -1) if tokens[:count] in self._nodes)
        for count in range(known, len(tokens)):
            self._nodes[tokens[: count + 1]] = self._extended(self._nodes[tokens[:count]], tokens[count])
        return self._nodes[tokens]

    def _extended(self, node: _Node, token: int) -> _Node:
        """A decoder that stays on one frame for too many tokens is moved on, so every text ends."""
        is_stuck = node.tokens_on_frame >= _MOST_TOKENS_PER_FRAME
        arrivals = np.minimum(node.frames[:, None] + np.maximum(self._durations, is_stuck), len(self.frames))
        shares = node.shares(token)[:, None] * node.durations
        reach = np.bincount(arrivals.ravel(), shares.ravel(), minlength=len(self.frames) + 1)
        has_stayed = len(node.frames) and reach[node.frames[0]] > _LEAST_SHARE
        return self._node(token, node.state, reach, tokens_on_frame=node.tokens_on_frame + 1 if has_stayed else 0)

    def _node(self, token: int, state: State | None, reach: np.ndarray, tokens_on_frame: int) -> _Node:
        """`reach` is for each frame, and for the end. The blanks add to it."""
        prediction, state = self.networks.predict(token, state)
        frames, emissions, durations = [], [], []
        first, logits = 0, np.empty(0)
        for frame in range(int((reach > _LEAST_SHARE).argmax()), len(self.frames)):
            if reach[frame] <= _LEAST_SHARE:
                continue
            if frame >= first + len(logits):
                first, logits = frame, self.networks.joint(self.frames[frame : frame + ROWS], prediction)
            by_token, by_duration = map(softmax, np.split(logits[frame - first], [self._blank + 1]))
            arrivals = np.minimum(frame + np.maximum(self._durations, 1), len(self.frames))
            np.add.at(reach, arrivals, reach[frame] * by_token[self._blank] * by_duration)
            frames.append(frame)
            emissions.append(np.float32(reach[frame]) * by_token)
            durations.append(by_duration)
        by_frame = np.array(emissions, np.float32).reshape(len(frames), self._blank + 1)
        totals = by_frame.sum(axis=0)
        totals[self._blank] = reach[-1] if frames else 1
        following = NextTokens.of(np.log(totals + np.float32(1e-30)), self._blank, self._is_allowed)
        return _Node(
            state=state,
            following=following,
            frames=np.array(frames, np.intp),
            reach=reach[frames],
            emissions=by_frame[:, following.tokens],
            durations=np.array(durations).reshape(len(frames), len(self._durations)),
            tokens_on_frame=tokens_on_frame,
        )


@dataclass(frozen=True)
class TransducerState:
    """The lattice, after any `opening` of the text."""

    lattice: Lattice
    opening: Tokens = ()

    kind = "transducer"
    may_loop = False

    @property
    def tokenizer(self) -> BytePairs:
        return self.lattice.networks.tokenizer

    @property
    def most_tokens(self) -> int:
        return _MOST_TOKENS_PER_FRAME * (len(self.lattice.frames) + _MOST_TOKENS_PER_FRAME)

    def next_after(self, tokens: Tokens, guesses: Sequence[int] = ()) -> NextTokens:
        return self.lattice.next_after(self.opening + tokens)

    def expecting(self, names: Sequence[str]) -> None:
        """It takes no prompt."""

    def spans(self, tokens: Tokens) -> list[tuple[int, int]]:
        return [self.lattice.span(self.opening + tokens[: count + 1]) for count in range(len(tokens))]
