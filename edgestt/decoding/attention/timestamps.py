"""Token timestamps from the decoder's cross-attention, for models with no CTC scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.attention.state import DecoderState
from edgestt.delegates.base import Program
from edgestt.network.layers import CrossAttention, Layer, Matrix, Residual
from edgestt.network.network import Network
from edgestt.network.reference import softmax
from edgestt.network.state import State


def query_network(decoder: Network, layer: int) -> Network:
    """The decoder up to the queries of one of its cross-attentions."""
    layers: list[Layer] = []
    wanted = decoder.each(CrossAttention)[layer]
    for each in decoder.layers:
        if isinstance(each, Residual) and wanted in each.layers:
            layers += [*each.layers[: each.layers.index(wanted)], wanted.query]
            break
        layers.append(each)
    return replace(decoder, layers=tuple(layers))


@dataclass(frozen=True)
class TokenAligner:
    """`program` runs the query network of that `layer`, whose `heads` follow the speech."""

    program: Program
    embeddings: Matrix
    layer: int
    heads: tuple[int, ...]

    def frames(self, state: DecoderState, written: list[int], frame_count: int) -> list[int]:
        """The frame at which each token begins, and then that at which the text ends."""
        given = self.embeddings.floats([*state.sot_sequence, *state.opening, *written])
        context = state.cache.empty_state.context
        assert context
        queries = self.program.run(given, State(context=context)).values[len(state.sot_sequence) - 1 :]
        keys, _ = context.keys_values[self.layer]
        return _token_frames(queries, keys[:, :frame_count], self.heads)[len(state.opening) :]


def _token_frames(queries: np.ndarray, keys: np.ndarray, heads: Sequence[int]) -> list[int]:
    """The frame at which each token begins. `queries` are [token, width], and `keys` [head, frame, head width]."""
    by_head = queries.reshape(len(queries), len(keys), -1)
    shares = np.stack([softmax(np.einsum("td,fd->tf", by_head[:, head], keys[head])) for head in heads])
    # Some frames draw every token's attention, so what counts is how a token differs from the others.
    interest = ((shares - shares.mean(axis=1, keepdims=True)) / (shares.std(axis=1, keepdims=True) + 1e-9)).mean(axis=0)

    # best[f] is the highest sum with which the tokens so far can share out the frames before f, in order.
    totals = np.pad(interest.cumsum(axis=1), ((0, 0), (1, 0)))
    best, gains = np.zeros(totals.shape[1]), []
    for total in totals:
        gains.append(best - total)
        best = np.maximum.accumulate(gains[-1]) + total
    starts = [totals.shape[1] - 1]
    for gain in reversed(gains):
        starts.append(int(gain[: starts[-1] + 1].argmax()))
    return starts[:0:-1]
