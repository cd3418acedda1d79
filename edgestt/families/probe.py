"""Check our reading of a Coqui file against the stock interpreter, once.

The interpreter trusts its input, so it first meets a file in a process of its own.
"""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

from edgestt.errors import EdgeSTTError, ModelError
from edgestt.families.coqui import MFCCS, SAMPLES, read_coqui
from edgestt.features.mfcc import MfccSpec, MfccStream
from edgestt.network.network import Network, StockGraph
from edgestt.network.reference import run_reference, softmax
from edgestt.system.sealed import contents_of, derived

_TIMEOUT_SECONDS = 300
_TOLERANCE = 0.2  # Of relative error. Rounding gives about 0.03, and a misplaced gate about 1.
_MFCC_TOLERANCE = 0.01


def disagreement(path: Path) -> str:
    """How the layers that we found differ from the graph; empty if they do not."""
    readers = [Path(__file__).with_name(f"{name}.py") for name in ("probe", "coqui", "coqui_layers")]
    answer = derived([path, *readers], "probe", lambda: [_ask_child(path).encode()])
    return bytes(contents_of(answer)).decode()


def _ask_child(path: Path) -> str:
    command = [sys.executable, "-P", "-m", __name__, str(path.resolve())]
    try:
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise ModelError("the TFLite interpreter hangs on it, so it is damaged; download it again") from error
    if child.returncode == -signal.SIGKILL or b"MemoryError" in child.stderr or b"bad_alloc" in child.stderr:
        raise ModelError("memory ran out while it was checked, which is done once; close other programs, and try again")
    if child.returncode:
        raise ModelError(f"the TFLite interpreter fails on it (status {child.returncode}); download it again")
    answer = json.loads(child.stdout)
    if "error" in answer:
        raise ModelError(answer["error"])
    return str(answer["disagreement"])


def _compare(path: Path) -> str:
    from edgestt.delegates.tflite.stock import StockProgram

    file = read_coqui(path)
    spec, graph = file.stock.features, file.stock.acoustic
    assert isinstance(spec, MfccSpec) and isinstance(graph, StockGraph)
    stock = StockProgram(graph, threads=1)
    time = np.arange((graph.steps + 2 * spec.context) * spec.step + spec.window) / spec.sample_rate
    voice = (time * (110 + 60 * time) % 1 - 0.5) * np.sin(9 * time) ** 2  # A gliding, pulsing sawtooth.
    samples = (0.3 * voice + np.random.default_rng(0).normal(0, 0.003, len(time))).astype(np.float32)

    if {SAMPLES, MFCCS} <= {*stock.interpreter.input_shapes, *stock.interpreter.outputs}:
        (expected,) = stock.interpreter({SAMPLES: samples[: spec.window]}, [MFCCS])
        if not np.allclose(spec.transform(samples[None, : spec.window]), expected, atol=_MFCC_TOLERANCE):
            raise ModelError("its features are not the MFCCs of DeepSpeech and Coqui, which are all that we compute")

    features = next(MfccStream(spec, graph.steps).push(samples))
    theirs = stock.run(features, graph.initial_state())
    if file.rebuilt is None:
        return file.doubt
    assert isinstance(file.rebuilt.acoustic, Network)
    ours = run_reference(file.rebuilt.acoustic, features, graph.initial_state())
    pairs = [(softmax(ours.values), softmax(theirs.values)), (ours.state.recurrent, theirs.state.recurrent)]
    for found, expected in pairs:
        if not np.linalg.norm(found - expected) <= _TOLERANCE * np.linalg.norm(expected):
            return "the layers that we found do not give the graph's results"
    return ""


if __name__ == "__main__":
    try:
        print(json.dumps({"disagreement": _compare(Path(sys.argv[1]))}))
    except EdgeSTTError as failure:
        print(json.dumps({"error": str(failure).removeprefix(f"{sys.argv[1]}: ")}))
