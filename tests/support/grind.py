"""What runs under Oclgrind: the self-test, and a Coqui-shaped network with split buffers."""

import numpy as np

from edgestt.delegates.base import GpuLimits
from edgestt.delegates.opencl.devices import all_devices
from edgestt.delegates.opencl.network import OpenclProgram
from edgestt.delegates.opencl.selftest import tested_session
from edgestt.delegates.packing import pack_layers
from tests.support.networks import FEATURES, coqui_network

session = tested_session(all_devices()[0], GpuLimits(largest_buffer_mb=0.04))
network = coqui_network(width=70)
program = OpenclProgram(session, network, pack_layers(network), 3)
state = network.initial_state()
for steps in (3, 1):
    state = program.run(np.ones((steps, FEATURES), np.float32), state).state
print(program.device)
