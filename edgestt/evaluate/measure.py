"""Measure one delegate, in a process of its own so that its load time and memory are its own too."""

import json
import statistics
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgestt import EdgeSTTError, Recognizer
from edgestt.audio.samples import read_samples
from edgestt.evaluate import COMMAND_SECONDS
from edgestt.system import host

_WARM_UP_SECONDS = 3
_LIVE_SECONDS = 30
_BLOCK_SECONDS = 0.08
_IDLE_SECONDS = 20
_ROOM_LEVEL = 0.002


@dataclass(frozen=True)
class Run:
    """The median pass gives `rtf`, `stages` and `cpu_percent`; the latencies come from a live pass.

    `command_wait_ms` runs from the end of three seconds of live speech to their final text. Where the room
    stays quiet after them instead, `final_line_ms` runs from their last word to its segment's end. `idle_rtf` is for
    that room.
    """

    delegate: str
    device: str
    frontend_device: str
    threads: int
    audio_seconds: float
    rtf: float
    rtf_min: float
    rtf_max: float
    stages: dict[str, float]
    cpu_percent: float
    live_rtf: float
    chunk_ms_median: float
    chunk_ms_p95: float
    load_seconds: float
    peak_memory_mb: float
    passes: int = 1
    command_wait_ms: float = 0.0
    idle_rtf: float = 0.0
    final_line_ms: float = 0.0

    @property
    def on_gpu(self) -> bool:
        return self.device.startswith("GPU")


def _live_pass(recognizer: Recognizer, samples: np.ndarray) -> tuple[float, list[float]]:
    """The real-time factor, and the milliseconds of work from each chunk's last sample to its text."""
    stream, block = recognizer.stream(), round(_BLOCK_SECONDS * recognizer.sample_rate)
    stage = "acoustic" if "acoustic" in stream.partial().placement else "frontend"
    latencies, worked = [], 0.0
    for start in range(0, len(samples) + block, block):
        started = time.perf_counter()
        if start < len(samples):
            stream.feed(samples[start : start + block])
        result = stream.partial() if start < len(samples) else stream.finish()
        if result.stages[stage] > worked:
            latencies.append(1000 * (time.perf_counter() - started))
        worked = result.stages[stage]
    return result.rtf, latencies


def _command_wait_ms(recognizer: Recognizer, samples: np.ndarray) -> float:
    stream = recognizer.stream()
    stream.feed(samples[: COMMAND_SECONDS * recognizer.sample_rate])
    started = time.perf_counter()
    stream.finish()
    return 1000 * (time.perf_counter() - started)


def _in_a_quiet_room(recognizer: Recognizer, samples: np.ndarray) -> tuple[float, float]:
    """The milliseconds from a command's last word to its final line, and the real-time factor after that."""
    rate = recognizer.sample_rate
    stream, block, delay = recognizer.stream(), round(_BLOCK_SECONDS * rate), 0.0
    room = np.random.default_rng(0).normal(0, _ROOM_LEVEL, _IDLE_SECONDS * rate).astype(np.float32)
    audio = np.concatenate([samples[: COMMAND_SECONDS * rate], room[: COMMAND_SECONDS * rate]])
    for start in range(0, len(audio), block):
        started = time.perf_counter()
        stream.feed(audio[start : start + block])
        for segment in stream.take_segments():
            delay = (start + block) / rate - segment.end + time.perf_counter() - started
    started = time.perf_counter()
    for start in range(0, len(room), block):
        stream.feed(room[start : start + block])
    return 1000 * delay, (time.perf_counter() - started) / _IDLE_SECONDS


def _measure(recognizer: Recognizer, audio: Path, repeats: int, live: bool) -> Run:
    samples = read_samples(audio, recognizer.sample_rate, _LIVE_SECONDS)
    warm_up = recognizer.stream(live=live)
    warm_up.feed(samples[: _WARM_UP_SECONDS * recognizer.sample_rate])
    warm_up.finish()
    passes = []
    for _ in range(repeats):
        cpu_before = time.process_time()
        result = recognizer.transcribe(audio, live=live)
        passes.append((result, 100 * (time.process_time() - cpu_before) / result.compute_seconds))
    passes.sort(key=lambda each: each[0].rtf)
    median, cpu_percent = passes[len(passes) // 2]
    live_rtf, latencies = _live_pass(recognizer, samples)
    final_line_ms, idle_rtf = _in_a_quiet_room(recognizer, samples)
    return Run(
        delegate=median.delegate,
        device=median.device,
        frontend_device=median.frontend_device,
        threads=recognizer.threads,
        audio_seconds=median.audio_seconds,
        rtf=median.rtf,
        rtf_min=passes[0][0].rtf,
        rtf_max=passes[-1][0].rtf,
        stages=median.stages,
        cpu_percent=cpu_percent,
        live_rtf=live_rtf,
        chunk_ms_median=statistics.median(latencies),
        chunk_ms_p95=float(np.percentile(latencies, 95)),
        load_seconds=recognizer.load_seconds,
        peak_memory_mb=host.memory_megabytes("VmHWM"),
        passes=recognizer.passes,
        idle_rtf=idle_rtf,
        final_line_ms=final_line_ms,
        command_wait_ms=statistics.median(_command_wait_ms(recognizer, samples) for _ in range(repeats)),
    )


def _ask_child(request: dict[str, Any]) -> dict[str, Any]:
    command = [sys.executable, "-P", "-m", __name__]
    child = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True, errors="replace")
    if child.returncode:
        last_words = "".join(child.stderr.strip().splitlines()[-1:])
        raise EdgeSTTError(last_words or f"its process died (status {child.returncode})")
    return dict(json.loads(child.stdout.splitlines()[-1]))


def measure(settings: dict[str, Any], audio: Path, repeats: int, live: bool) -> Run:
    """`settings` are a Recognizer's arguments. A first process fills the caches, so that the start is a warm one."""
    request = {"settings": settings, "audio": str(audio), "live": live}
    _ask_child(request | {"repeats": 0})
    return Run(**_ask_child(request | {"repeats": repeats}))


def _answer(settings: dict[str, Any], audio: str, repeats: int, live: bool) -> dict[str, Any]:
    recognizer = Recognizer(**settings)
    recognizer.stream()
    return asdict(_measure(recognizer, Path(audio), repeats, live)) if repeats else {}


if __name__ == "__main__":
    try:
        print(json.dumps(_answer(**json.load(sys.stdin))))
    except EdgeSTTError as error:
        sys.exit(str(error))
