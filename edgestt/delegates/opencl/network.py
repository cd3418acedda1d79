"""Run a chunk on the device: one upload, the launches, one read-back."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from edgestt.delegates.base import Output, check_chunk
from edgestt.delegates.opencl.devices import driver_errors, opencl
from edgestt.delegates.opencl.launches import VECTOR, Plan, padded_width
from edgestt.delegates.opencl.session import Session
from edgestt.delegates.packing import PackedLayer
from edgestt.errors import DelegateError
from edgestt.network.layers import zero_state

_NANOSECOND = 1e-9


def _seconds(first: Any, last: Any) -> float:
    return float(last.profile.end - first.profile.start) * _NANOSECOND


class OpenclDelegate:
    """The state stays on the device. A copy comes back with the scores, so that the CPU can take over at any
    chunk, and goes up again only when another stream has run in between."""

    name = "opencl"

    def __init__(self, session: Session, packed: Sequence[PackedLayer], most_steps: int) -> None:
        self.device = session.device.title
        self.session = session
        self._layers = [each.layer for each in packed]
        self._most_steps = most_steps
        with driver_errors():
            self._plan = Plan(session, packed, most_steps)
        self._mirror = np.zeros(self._plan.size, np.float32)
        halves = [np.arange(padded_width(each)) < each.layer.width for each in packed if each.matrices[1:]]
        self._state_places = self._plan.state_start + np.flatnonzero(
            np.concatenate([[], *(np.tile(h, 2) for h in halves)])
        )
        self._resident: np.ndarray | None = None
        self._lock = threading.Lock()

    def initial_state(self) -> np.ndarray:
        return zero_state(self._layers)

    def run(self, features: np.ndarray, state: np.ndarray) -> Output:
        check_chunk(features, state, self._layers, self._most_steps)
        plan, steps = self._plan, len(features)
        answer = self._mirror[plan.state_start - steps * plan.score_stride : plan.feature_start]
        with self._lock, driver_errors():
            upload = self._upload(features, state)
            first, last = self._launch(steps)
            offset = self._mirror.itemsize * (plan.feature_start - len(answer))
            read = opencl().enqueue_copy(
                self.session.queue, answer, plan.exchange, src_offset=offset, is_blocking=False
            )
            self.session.wait(read, upload)
            if not np.isfinite(answer).all():
                raise DelegateError("the device returned values that are not numbers")
            scores = answer[: steps * plan.score_stride].reshape(steps, -1)[:, : self._layers[-1].width].copy()
            self._resident = self._mirror[self._state_places]
            transfer = _seconds(upload, upload) + _seconds(read, read)
            return Output(scores, self._resident, _seconds(first, last), transfer)

    def _upload(self, features: np.ndarray, state: np.ndarray) -> Any:
        plan = self._plan
        start = plan.feature_start if state is self._resident else plan.state_start
        stop = plan.feature_start + len(features) * plan.feature_stride
        self._resident = None
        self._mirror[self._state_places] = state
        self._mirror[plan.feature_start : stop].reshape(len(features), -1)[:, : features.shape[1]] = features
        part, offset = self._mirror[start:stop], self._mirror.itemsize * start
        return opencl().enqueue_copy(self.session.queue, plan.exchange, part, dst_offset=offset, is_blocking=False)

    def _launch(self, steps: int) -> tuple[Any, Any]:
        """Return the first kernel's event and the last one's."""
        plan, events = self._plan, []
        plan.layers[-1].batched[-1].set(1, (plan.state_start - steps * plan.score_stride) // VECTOR)
        for layer in plan.layers:
            events += [launch.for_rows(steps) for launch in layer.batched]
            if layer.cells:
                for step in range(steps):
                    for launch in layer.recurrent:
                        launch.for_step()
                    layer.cells.for_step(step)
        return events[0], events[-1]
