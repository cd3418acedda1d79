"""The `opencl` delegate: our own kernels on a GPU, trusted only after a self-test."""

from edgestt.delegates.base import DelegateOptions, Program, refusal_of_conformers, refusal_of_own_kernels
from edgestt.delegates.packing import cached_layers
from edgestt.errors import DelegateError
from edgestt.network.layers import Attention, CrossAttention, Dense, Lstm, Regroup, flattened
from edgestt.network.network import Network, StockGraph

_VECTOR = 16


def _is_chain(network: Network) -> bool:
    """Whether the kernels for LSTMs serve, which also take any sizes."""
    return all(isinstance(layer, Lstm) or (isinstance(layer, Dense) and not layer.gelu) for layer in network.layers)


def refusal(network: Network | StockGraph) -> str | None:
    reason = refusal_of_conformers(network) or refusal_of_own_kernels(network, head_width_unit=_VECTOR)
    if reason or isinstance(network, StockGraph):
        return reason
    if _is_chain(network):
        return None
    if network.each(CrossAttention) or any(layer.causal for layer in network.each(Attention)):
        return "a decoder reads too few tokens at a time to be worth a GPU"
    widths = [layer.width for layer in flattened(network.layers) if isinstance(layer, Dense | Regroup)]
    if any(width % _VECTOR for width in (network.inputs, *widths)):
        return f"its kernels for attention and layer norm need widths that are multiples of {_VECTOR}"
    return None


def drawback(network: Network | StockGraph) -> None:
    """Whether a GPU is worth using is for the board's profile to say."""


def start(network: Network, options: DelegateOptions) -> Program:
    from edgestt.delegates.opencl.devices import choose_devices
    from edgestt.delegates.opencl.encoder import EncoderProgram
    from edgestt.delegates.opencl.network import OpenclProgram
    from edgestt.delegates.opencl.selftest import tested_session

    failures = []
    for device in choose_devices(options.device, options.by_name):
        try:
            if device.number not in options.sessions:
                options.sessions[device.number] = tested_session(device, options.limits)
            session = options.sessions[device.number]
            if _is_chain(network):
                return OpenclProgram(session, network, cached_layers(network), options.most_steps)
            return EncoderProgram(session, network, options.most_frames)
        except DelegateError as error:
            failures.append(f"{device.title}: {error}")
    raise DelegateError("; ".join(failures))
