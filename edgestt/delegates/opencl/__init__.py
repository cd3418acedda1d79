"""The `opencl` delegate: our own kernels on a GPU, trusted only after a self-test."""

from edgestt.delegates.base import DelegateOptions, Program, refusal_of_own_kernels
from edgestt.delegates.packing import cached_layers
from edgestt.errors import DelegateError
from edgestt.network.network import Network

refusal = refusal_of_own_kernels


def start(network: Network, options: DelegateOptions) -> Program:
    from edgestt.delegates.opencl.devices import choose_devices
    from edgestt.delegates.opencl.network import OpenclProgram
    from edgestt.delegates.opencl.selftest import tested_session

    failures = []
    for device in choose_devices(options.device, options.by_name):
        try:
            session = tested_session(device, options.limits)
            return OpenclProgram(session, network, cached_layers(network), options.most_steps)
        except DelegateError as error:
            failures.append(f"{device.title}: {error}")
    raise DelegateError("; ".join(failures))
