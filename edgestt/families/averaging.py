"""An encoder that averages pairs of frames part of the way up. Its own files stay Whisper's."""

from dataclasses import replace

from edgestt.errors import ModelError
from edgestt.network.layers import AveragePairs, Layer, Residual
from edgestt.network.network import Network

ADAPTERS = "adapters"
_BLOCKS_PER_LAYER = 2  # Attention, and feed-forward.
_PAIR_ADAPTER_LAYERS = 3  # Regroup into pairs, the adapter, and regroup into frames again.


def split_after_layer(encoder: Network, number: int) -> tuple[tuple[Layer, ...], tuple[Layer, ...]]:
    """The layers up to the end of that transformer layer, and the rest."""
    blocks = [at for at, layer in enumerate(encoder.layers) if isinstance(layer, Residual)]
    if type(number) is not int or not 0 < number <= len(blocks) // _BLOCKS_PER_LAYER:
        raise ModelError(f"its encoder has no layer {number!r} to average pairs after")
    cut = blocks[_BLOCKS_PER_LAYER * number - 1] + 1
    return encoder.layers[:cut], encoder.layers[cut:]


def with_averaged_pairs(encoder: Network, after_layer: int, adapters: Network | None = None) -> Network:
    """`adapters` make up for what the averaging loses. One reads each pair, and one follows each later layer."""
    lower, upper = split_after_layer(encoder, after_layer)
    if adapters is None:
        return replace(encoder, layers=(*lower, AveragePairs(), *upper))
    *blocks, last_norm = upper
    later_adapters = adapters.layers[_PAIR_ADAPTER_LAYERS:]
    if len(blocks) != _BLOCKS_PER_LAYER * len(later_adapters):
        raise ModelError("its adapters do not fit its encoder")
    layers = [*lower, *adapters.layers[:_PAIR_ADAPTER_LAYERS], AveragePairs()]
    for attention, feed_forward, adapter in zip(blocks[0::2], blocks[1::2], later_adapters, strict=True):
        layers += [attention, feed_forward, adapter]
    return replace(encoder, layers=(*layers, last_norm), other_sources=(adapters.source,))
