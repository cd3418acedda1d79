"""The `opencl` delegate: our own kernels on a GPU, trusted only after a self-test."""

from edgestt.delegates.base import Delegate, DelegateOptions
from edgestt.delegates.packing import packed_model
from edgestt.errors import DelegateError
from edgestt.families.model import Model


def start(model: Model, options: DelegateOptions) -> Delegate:
    from edgestt.delegates.opencl.devices import choose_devices
    from edgestt.delegates.opencl.network import OpenclDelegate
    from edgestt.delegates.opencl.selftest import tested_session

    failures = []
    for device in choose_devices(options.device, options.by_name):
        try:
            return OpenclDelegate(tested_session(device, options.limits), packed_model(model), options.most_steps)
        except DelegateError as error:
            failures.append(f"{device.title}: {error}")
    raise DelegateError("; ".join(failures))
