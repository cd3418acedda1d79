"""The bytes of a file or pipe, and the samples that a reader makes of them."""

import io
import logging
import os
import select
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edgestt.errors import AudioError

BLOCK_BYTES = 1 << 17

_log = logging.getLogger(__name__)


class Source:
    """It keeps an account of the time spent waiting for a pipe."""

    def __init__(self, file: io.FileIO, name: str) -> None:
        self.name = name
        self.file = file
        self.is_regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        self.waited = 0.0
        self._put_back = b""

    def read(self, most: int) -> bytes:
        """What has arrived, or nothing at the end."""
        if self._put_back:
            data, self._put_back = self._put_back[:most], self._put_back[most:]
            return data
        try:
            if not self.is_regular:
                started = time.perf_counter()
                select.select([self.file], [], [])
                self.waited += time.perf_counter() - started
            return self.file.read(most)
        except OSError as error:
            raise AudioError(f"reading it failed: {error.strerror}") from error

    def exactly(self, count: int) -> bytes:
        """Fewer bytes only at the end."""
        data = bytearray()
        while len(data) < count and (more := self.read(count - len(data))):
            data += more
        return bytes(data)

    def peek(self, count: int) -> bytes:
        data = self.exactly(count)
        self.put_back(data)
        return data

    def put_back(self, data: bytes) -> None:
        self._put_back = data + self._put_back

    def rest(self) -> Iterator[bytes]:
        return iter(lambda: self.read(BLOCK_BYTES), b"")

    def bytes_left(self) -> int | None:
        if not self.is_regular:
            return None
        return os.fstat(self.file.fileno()).st_size - self.file.tell() + len(self._put_back)

    def warn(self, message: str) -> None:
        _log.warning("%s: %s", self.name, message)

    def report_damage(self, seconds_read: float, reason: str) -> None:
        if not seconds_read:
            raise AudioError(f"it is damaged ({reason}); copy or record it again")
        self.warn(f"it is damaged or cut short ({reason}); {seconds_read:.2f} s could be read")


@dataclass(frozen=True)
class Audio:
    """`blocks` yields float [frames, channels]. `seconds` is the length that the file states, if any."""

    sample_rate: int
    seconds: float | None
    blocks: Iterator[np.ndarray]
    source: Source
