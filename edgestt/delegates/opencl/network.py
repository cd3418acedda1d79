"""Run a chunk on the device: one upload, the launches, one read-back."""

import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from edgestt.delegates.base import check_chunk
from edgestt.delegates.opencl.devices import driver_errors, opencl
from edgestt.delegates.opencl.plan import Plan, padded_width
from edgestt.delegates.opencl.session import Session
from edgestt.delegates.packing import PackedLayer
from edgestt.errors import DelegateError
from edgestt.network.layers import Lstm
from edgestt.network.network import Network
from edgestt.network.state import Output, State


class OpenclProgram:
    """A network on an OpenCL device.

    The state stays on the device. A copy comes back with the scores, so that the CPU can take over at any
    chunk, and goes up again only when another stream has run in between."""

    delegate = "opencl"

    def __init__(self, session: Session, network: Network, packed: Sequence[PackedLayer], most_steps: int) -> None:
        self.device = session.device.title
        self.session = session
        self._network = network
        self._most_steps = most_steps
        with driver_errors():
            self._plan = Plan(session, packed, most_steps)
        self._mirror = np.zeros(self._plan.size, np.float32)
        in_use = [np.zeros(0, bool)]  # On the device, each LSTM's cells and outputs are filled up to whole vectors.
        for each in packed:
            if isinstance(each.layer, Lstm):
                in_use.append(np.tile(np.arange(padded_width(each)) < each.layer.width, 2))
        self._state_places = self._plan.state_start + np.flatnonzero(np.concatenate(in_use))
        self._resident: np.ndarray | None = None
        self._lock = threading.Lock()

    def run(self, inputs: np.ndarray, state: State) -> Output:
        check_chunk(inputs, state, self._network, self._most_steps)
        plan, steps = self._plan, len(inputs)
        answer = self._mirror[plan.state_start - steps * plan.score_stride : plan.feature_start]
        with self._lock, driver_errors():
            started = time.perf_counter()
            upload = self._upload(inputs, state.recurrent)
            first, last = self._launch(steps)
            offset = self._mirror.itemsize * (plan.feature_start - len(answer))
            read = opencl().enqueue_copy(
                self.session.queue, answer, plan.exchange, src_offset=offset, is_blocking=False
            )
            self.session.wait(read, upload)
            if not np.isfinite(answer).all():
                raise DelegateError("the device returned values that are not numbers")
            scores = answer[: steps * plan.score_stride].reshape(steps, -1)[:, : self._network.outputs].copy()
            self._resident = self._mirror[self._state_places]
            return Output(scores, State(self._resident), *self.session.times(started, [first, last], [upload, read]))

    def _upload(self, inputs: np.ndarray, state: np.ndarray) -> Any:
        plan = self._plan
        start = plan.feature_start if state is self._resident else plan.state_start
        stop = plan.feature_start + len(inputs) * plan.feature_stride
        self._resident = None
        self._mirror[self._state_places] = state
        self._mirror[plan.feature_start : stop].reshape(len(inputs), -1)[:, : inputs.shape[1]] = inputs
        part, offset = self._mirror[start:stop], self._mirror.itemsize * start
        return opencl().enqueue_copy(self.session.queue, plan.exchange, part, dst_offset=offset, is_blocking=False)

    def _launch(self, steps: int) -> tuple[Any, Any]:
        """Return the first kernel's event and the last one's."""
        plan, events = self._plan, []
        plan.aim_scores(steps)
        for layer in plan.layers:
            events += [launch.for_rows(steps) for launch in layer.batched]
            if layer.cells:
                for step in range(steps):
                    for launch in layer.recurrent:
                        launch.for_step()
                    layer.cells.for_step(step)
        return events[0], events[-1]
