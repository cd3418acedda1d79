"""What runs under Oclgrind: the self-test, a Coqui-shaped network with split buffers, and attention with memory."""

import numpy as np

from edgestt.delegates.base import GpuLimits
from edgestt.delegates.opencl.devices import all_devices
from edgestt.delegates.opencl.encoder import EncoderProgram
from edgestt.delegates.opencl.network import OpenclProgram
from edgestt.delegates.opencl.selftest import tested_session
from edgestt.delegates.packing import pack_layers
from edgestt.network.network import Network
from tests.support.networks import FEATURES, attention_block, coqui_network

session = tested_session(all_devices()[0], GpuLimits(largest_buffer_mb=0.04))
network = coqui_network(width=70)
program = OpenclProgram(session, network, pack_layers(network), 3)
state = network.initial_state()
for steps in (3, 1):
    state = program.run(np.ones((steps, FEATURES), np.float32), state).state
layers = (attention_block(np.random.default_rng(0), 32, heads=2),)
network = Network(32, layers, source=network.source)
encoder, state = EncoderProgram(session, network, 32), network.initial_state(use_cache=True)
for rows in (21, 9, 13):
    state = encoder.run(np.ones((rows, 32), np.float32), state).state
    state = state.keeping(state.cached_rows - 3, state.cached_rows)
print(program.device)
