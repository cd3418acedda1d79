"""A network without an LSTM runs as one graph."""

import itertools

import numpy as np

from edgestt.delegates.base import check_rows, position_rows
from edgestt.delegates.tflite.compiler import layers_graph, pair_names
from edgestt.delegates.tflite.loading import device, load_graph
from edgestt.network.layers import Attention, AveragePairs, CrossAttention, flattened
from edgestt.network.network import Network
from edgestt.network.reference import HIDDEN, cache_weights, causal_mask
from edgestt.network.state import Context, Output, State

# A change of shape makes the interpreter plan anew and lose its inputs. So where a mask can hide them, the
# cached rows are filled up to a multiple of this.
_MEMORY_STEP = 64


class FeedForwardProgram:
    delegate = "tflite"

    def __init__(self, network: Network, threads: int) -> None:
        self.device = device()
        self._attentions = network.each(Attention)
        self._context_count = len(network.each(CrossAttention))
        unpooled = itertools.takewhile(lambda layer: not isinstance(layer, AveragePairs), flattened(network.layers))
        self._unpooled_attentions = sum(isinstance(layer, Attention) for layer in unpooled)
        self._network = network
        self._empty_cache = network.initial_state(use_cache=True).kv_cache or ()
        # Encoders that average after different layers have one source, but each needs its own file in the cache.
        part = f"averaged-after-{self._unpooled_attentions}" if network.stride > 1 else "whole"
        self._graph = load_graph(
            network, part, lambda: layers_graph(network.layers, network.inputs), network.weight_count, threads
        )
        self.interpreters = [self._graph]

    def run(self, inputs: np.ndarray, state: State) -> Output:
        check_rows(inputs, self._network)
        given = {"x": inputs, **self._memory_inputs(len(inputs), state)}
        if self._network.positions:
            given["positions"] = position_rows(self._network, state, len(inputs))
        kept = len(self._attentions) if state.keeps_new_rows else 0
        wanted = [name for number in range(kept) for name in pair_names("new", number)]
        values, *new = self._graph(given, ["y", *wanted], lasting=_context_inputs(state.context, self._context_count))
        keys_values = [np.stack(pair) for pair in zip(new[::2], new[1::2], strict=True)]
        return Output(values, state.advanced(len(inputs), keys_values))

    def _memory_inputs(self, rows: int, state: State) -> dict[str, np.ndarray]:
        given, earlier, filling = {}, state.cached_rows, 0
        if any(layer.causal for layer in self._attentions):
            if all(layer.causal for layer in self._attentions):
                filling = _MEMORY_STEP - earlier % _MEMORY_STEP
            given["mask"] = causal_mask(rows, filling + earlier)
            given["mask"][:, :filling] = HIDDEN
            given["mask"][:, filling : filling + earlier] += state.cache_log_weight
        for number, keys_values in enumerate(state.kv_cache or self._empty_cache):
            if not self._attentions[number].causal:
                own_rows = rows if number < self._unpooled_attentions else rows // 2
                given[f"cache_weights.{number}"] = cache_weights(state, keys_values.shape[2], own_rows)
            if filling:
                _, heads, _, width = keys_values.shape
                keys_values = np.concatenate([np.zeros((2, heads, filling, width), np.float32), keys_values], axis=2)
            given.update(zip(pair_names("earlier", number), keys_values, strict=True))
        return given


def _context_inputs(context: Context | None, count: int) -> dict[str, np.ndarray]:
    """A network may be only the first layers of the one that the context was made for."""
    if context is None or not count:
        return {}
    given = {"log_weights": context.joined.log_weights}
    for number, keys_values in enumerate(context.joined.keys_values[:count]):
        given.update(zip(pair_names("context", number), keys_values, strict=True))
    return given
