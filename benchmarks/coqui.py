"""A Coqui model on our delegates and in its own runtime. Error rates are differences from the manifest's text."""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, Entrant, contest, pcm
from edgestt.delegates.tflite.stock import StockProgram
from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.trace import Tracer
from edgestt.families.coqui import read_coqui
from edgestt.families.load import load_model
from edgestt.families.model import CtcModel
from edgestt.features.mfcc import MfccSpec, MfccStream
from edgestt.network.network import Network, StockGraph
from edgestt.network.reference import run_reference
from edgestt.placement.board import detect
from edgestt.placement.placement import Placement

_BEYOND_CACHES_BYTES = 1 << 30


def _read_rate() -> float:
    """Bytes a second that one core reads from memory."""
    data, times = np.ones(_BEYOND_CACHES_BYTES, np.uint8), []
    for _ in range(5):
        started = time.perf_counter()
        data.max()
        times.append(time.perf_counter() - started)
    return data.nbytes / min(times)


def _agreement(path: Path, clips: list[np.ndarray]) -> dict[str, float]:
    """How often each way to run the model has the float reference's top label."""
    model, stock = load_model(path), read_coqui(path).stock.acoustic
    assert isinstance(model, CtcModel)
    assert (
        isinstance(model.features, MfccSpec) and isinstance(model.acoustic, Network) and isinstance(stock, StockGraph)
    )
    runners = {
        name: Placement(model, detect(), name).place("acoustic", model.acoustic).program
        for name in ("native", "tflite")
    }
    runners["the stock graph"] = StockProgram(stock, threads=1)
    agreed: dict[str, list[bool]] = {name: [] for name in runners}
    for clip in clips:
        chunks = list(MfccStream(model.features, chunk_steps=16).push(clip / np.float32(32768)))
        expected = run_reference(model.acoustic, np.concatenate(chunks), stock.initial_state()).values
        for name, runner in runners.items():
            state, labels = stock.initial_state(), []
            for chunk in chunks:
                state = (output := runner.run(chunk, state)).state
                labels += output.values.argmax(axis=1).tolist()
            agreed[name] += (expected.argmax(axis=1) == labels).tolist()
    return {name: float(np.mean(each)) for name, each in agreed.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--python", required=True, help="a Python 3.10 with stt 1.4.0 and numpy<2")
    args = parser.parse_args()

    entries, model = read_manifest(args.manifest), {"model": str(args.model)}
    clips = [pcm(entry.path) for entry in entries]
    agreement = _agreement(args.model, clips)  # This fills the caches too, so that our starts are warm.
    entrants = [
        Entrant("stt, defaults", "stt", model, args.python),
        Entrant("stt, beam 1", "stt", model | {"beam_width": 1}, args.python),
        Entrant("native, defaults", "edgestt", model),
        Entrant("native, beam 1", "edgestt", model | {"beam_width": 1}),
        Entrant("tflite, defaults", "edgestt", model | {"delegate": "tflite"}),
    ]
    speeds = contest(entrants, clips, [entry.sentence for entry in entries], sum(map(len, clips)) / RATE)
    read = Tracer(load_model(args.model), detect()).second_of_speech(live=False).weight_bytes
    possible = _read_rate()
    reached = read / speeds["native, beam 1"]
    print(f"native reads {read / 1e9:.2f} GB of weights for a second of audio, at {reached / 1e9:.1f} GB/s:")
    print(f"{reached / possible:.0%} of the {possible / 1e9:.1f} GB/s that one core reads from memory here")
    print(
        "Top labels equal to the float reference's:",
        ", ".join(f"{name} {each:.2%}" for name, each in agreement.items()),
    )


if __name__ == "__main__":
    main()
