"""What scripts/check-wheel runs under QEMU, against the installed wheel and with no network."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import numpy as np

import edgestt
from edgestt.delegates.base import DelegateOptions
from edgestt.delegates.native import FeedForwardProgram, start
from edgestt.delegates.native.processor import best_kernel, best_worker
from edgestt.families.load import load_model
from edgestt.network.reference import run_reference
from edgestt.network.state import State
from tests.support.command import WITHOUT_INTERPRETER
from tests.support.data import CLIP, ROOT, WORDS, WRITTEN
from tests.support.kernels import check_integer_sums, check_kernel
from tests.support.networks import FEATURES, write_coqui_file
from tests.support.parakeet import write_parakeet

assert not Path(edgestt.__file__).is_relative_to(ROOT)
assert best_kernel() == "neon"
check_kernel("neon", trials=60)
for worker in {"neon", best_worker()}:
    check_integer_sums(worker)

for program in (["-m", "edgestt"], ["-c", WITHOUT_INTERPRETER]):
    command = [sys.executable, "-P", *program, "transcribe", CLIP, "--format", "json", "--board", "rpi3"]
    result = json.loads(subprocess.check_output(command))
    assert (result["text"], result["written"]) == (WORDS, WRITTEN), result
    print(result["written"], result["placement"], result["frontend_device"])

with tempfile.TemporaryDirectory() as folder:
    path = write_coqui_file(Path(folder, "small.tflite"))
    network = load_model(path).acoustic
    features = np.random.default_rng(0).normal(size=(16, FEATURES)).astype(np.float32)
    found = start(network, DelegateOptions(threads=2)).run(features, network.initial_state()).values
    expected = run_reference(network, features, network.initial_state()).values
    assert np.linalg.norm(found - expected) < 0.025 * np.linalg.norm(expected)
    assert edgestt.Recognizer(path, delegate="native").transcribe(ROOT / "edgestt/evaluate/speech.flac").words

    encoder = load_model(write_parakeet(Path(folder, "parakeet"))).load_transducer().encoder
    rows = np.random.default_rng(0).normal(size=(9, encoder.inputs)).astype(np.float32)
    plain, found = (
        FeedForwardProgram(encoder, DelegateOptions(), each).run(rows, State()) for each in ("plain", "neon")
    )
    assert np.linalg.norm(found.values - plain.values) < 0.02 * np.linalg.norm(plain.values)
    assert edgestt.Recognizer(Path(folder, "parakeet")).transcribe(CLIP).placement["joint"] == "native"
