"""Run several engines on the same clips, each in a process of its own, and print one table."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from edgestt.audio.samples import read_samples
from edgestt.evaluate.metrics import ErrorRates
from edgestt.output.console import table
from edgestt.system import host

RATE = 16_000


@dataclass(frozen=True)
class Entrant:
    """`engine` names a function in engine.py."""

    title: str
    engine: str
    settings: dict[str, Any] = field(default_factory=dict)
    python: str = sys.executable


def pcm(path: Path) -> np.ndarray:
    return np.asarray(np.clip(np.round(read_samples(path, RATE, np.inf) * 32768), -32768, 32767), np.int16)


def contest(
    entrants: Sequence[Entrant], clips: Sequence[np.ndarray], sentences: Sequence[str], seconds: float
) -> dict[str, float]:
    """Return each entrant's real-time factor."""
    rows, speeds = [["", "WER", "CER", "RTF", "peak memory"]], {}
    with tempfile.NamedTemporaryFile(suffix=".npz") as saved:
        np.savez(saved.name, *clips)
        for each in entrants:
            arguments = [str(Path(__file__).with_name("engine.py")), each.engine, json.dumps(each.settings), saved.name]
            outcome, rates = json.loads(subprocess.check_output([each.python, *arguments])), ErrorRates()
            for sentence, text in zip(sentences, outcome["texts"], strict=True):
                rates.add(sentence, text)
            speeds[each.title] = outcome["seconds"] / seconds
            figures = [f"{rates.wer:.2%}", f"{rates.cer:.2%}", f"{speeds[each.title]:.5f}"]
            rows.append([each.title, *figures, f"{outcome['megabytes']:.0f} MB"])
    print(f"{len(clips)} clips, {seconds:.0f} s; one core of {host.describe()}\n{table(rows)}")
    return speeds
