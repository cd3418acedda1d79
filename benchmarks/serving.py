"""A running `edgestt serve`, for the benchmarks."""

import contextlib
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Server:
    wyoming_uri: str
    url: str
    process_id: int

    @property
    def peak_megabytes(self) -> float:
        (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process_id}/status").read_text())
        return int(kilobytes) * 1024 / 1e6


@contextlib.contextmanager
def serving(*flags: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "edgestt", "serve", "--uri", "tcp://:0", "--uri", "http://:0", *flags]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while len(addresses := re.findall(r" at (\S+);", Path(log.name).read_text())) < 2:
                if process.poll() is not None:
                    raise SystemExit(Path(log.name).read_text())
                time.sleep(0.05)
            yield Server(addresses[0], addresses[1], process.pid)
        finally:
            process.terminate()
