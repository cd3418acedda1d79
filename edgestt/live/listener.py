"""Turn a backlog into text, and give up the least that lets a slow board catch up."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgestt import Event, Recognizer, Result, Segment, Waking
from edgestt.live.backlog import Backlog

# Seconds behind the speaker at which partial results stop, the second pass is left out, and the beam narrows.
_NO_PARTIALS_SECONDS = 1.5
_ONE_PASS_SECONDS = 4.0
_NARROW_SECONDS = 8.0
_NARROW_BEAM = 8
_POLL_SECONDS = 1.0
_LOSS_REPORT_SECONDS = 5.0

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Status:
    """`partial` is None while the listener is too far behind to spend time on it. `level` is a peak, 0 to 1."""

    partial: Result | None
    level: float
    seconds_behind: float


class Listener:
    def __init__(
        self,
        recognizer: Recognizer,
        on_final: Callable[[Segment, Result], None],
        on_status: Callable[[Status], None] | None,
        on_event: Callable[[Waking | Event], None] = lambda event: None,
    ) -> None:
        self.lost_seconds = 0.0
        self._recognizer = recognizer
        self._stream = recognizer.stream()
        self._has_search = "acoustic" in self._stream.partial().placement
        self._on_final = on_final
        self._on_status = on_status
        self._on_event = on_event
        self._hurried = False
        self._narrowed = False
        self._loss_reported_at = -_LOSS_REPORT_SECONDS

    def listen(self, backlog: Backlog) -> Result:
        """Run until the backlog ends. The last utterance is finished even if the source fails."""
        started, heard = None, 0.0
        try:
            while (block := backlog.get(_POLL_SECONDS)) is not None:
                if len(block):
                    started = started or time.monotonic()
                    heard += len(block) / backlog.sample_rate
                    # A file that is piped in fills the backlog at once, but puts nobody behind.
                    behind = min(backlog.seconds, time.monotonic() - started - heard)
                    self._hear(block, backlog.sample_rate, behind)
                if time.monotonic() >= self._loss_reported_at + _LOSS_REPORT_SECONDS:
                    self._report_loss(backlog)
        finally:
            result = self._stream.finish()
            self._hand_over_finals()
            self._report_loss(backlog)
        return result

    def _hear(self, block: np.ndarray, sample_rate: int, behind: float) -> None:
        self._keep_up(behind)
        self._stream.feed(block, sample_rate)
        self._hand_over_finals()
        if self._on_status:
            partial = self._stream.partial() if behind < _NO_PARTIALS_SECONDS else None
            self._on_status(Status(partial, float(np.ptp(block, axis=0).max()) / 2, behind))

    def _keep_up(self, behind: float) -> None:
        """What has been given up comes back only when we have nearly caught up."""
        has_two_passes = self._recognizer.passes == 2
        hurry = behind > (_NO_PARTIALS_SECONDS if self._hurried else _ONE_PASS_SECONDS)
        if not self._has_search:
            if hurry and not self._hurried:
                _log.warning(
                    "%.1f s behind, and %s has no work to leave out; try a smaller model",
                    behind,
                    self._recognizer.model,
                )
            self._hurried = hurry
            return
        if hurry and has_two_passes and not self._hurried:
            _log.warning("%.1f s behind, so the second pass is left out until we catch up", behind)
        self._hurried = hurry
        self._stream.skip_second_pass(hurry)

        narrow = hurry and (self._narrowed or not has_two_passes or behind > _NARROW_SECONDS)
        if narrow != self._narrowed:
            self._narrowed = narrow
            self._stream.set_beam_width(_NARROW_BEAM if narrow else self._recognizer.beam_width)
            if narrow:
                _log.warning("%.1f s behind, so the beam is narrowed until we catch up", behind)

    def _hand_over_finals(self) -> None:
        stream = self._stream
        happenings: list[Waking | Segment | Event] = [*stream.take_wakings(), *stream.take_segments()]
        for each in sorted([*happenings, *stream.take_events()], key=lambda each: each.start):
            if isinstance(each, Segment):
                self._on_final(each, stream.partial())
            else:
                self._on_event(each)

    def _report_loss(self, backlog: Backlog) -> None:
        if lost := backlog.take_lost_seconds():
            self.lost_seconds += lost
            self._loss_reported_at = time.monotonic()
            _log.warning("lost %.2f s of audio, %.2f s in all; this machine is not keeping up", lost, self.lost_seconds)
