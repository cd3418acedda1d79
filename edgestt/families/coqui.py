"""Read a DeepSpeech 0.7-0.9 or Coqui STT 1.x model file."""

import struct
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from flatbuffers import flexbuffers

from edgestt.errors import ModelError
from edgestt.families.coqui_layers import Tracer, UnknownLayoutError
from edgestt.families.model import CtcModel
from edgestt.features.mfcc import MfccSpec
from edgestt.network.checks import WIDEST_LAYER
from edgestt.network.layers import Dense
from edgestt.network.network import Network, StockGraph
from edgestt.text.alphabet import Alphabet
from edgestt.tflite.graph import Graph
from edgestt.tflite.reader import read_graph
from edgestt.tflite.schema import INT32, STRING

# The names by which those projects' own runtimes feed and read the graph.
FEATURES, SAMPLES = "input_node", "input_samples"
STATES = ("previous_state_c", "previous_state_h")
RESULTS = ("logits", "new_state_c", "new_state_h")
MFCCS = "mfccs"
_MOST_STEPS = 256


@dataclass(frozen=True)
class CoquiFile:
    """A file's model in two forms: as its own graph, and rebuilt from its layers. `doubt` says why not the second."""

    stock: CtcModel
    rebuilt: CtcModel | None
    doubt: str = ""


def read_coqui(path: Path) -> CoquiFile:
    graph = read_graph(path)
    ports = {graph.tensors[index].name: index for index in graph.inputs + graph.outputs}
    if missing := [name for name in (FEATURES, *STATES, *RESULTS) if name not in ports]:
        raise ModelError(f"it is a TFLite model, but not a DeepSpeech or Coqui one: it has no {missing[0]}")
    tracer = Tracer(graph)
    shape = graph.tensors[ports[FEATURES]].shape
    if len(shape) != 4 or shape[0] != 1 or not 0 < shape[1] <= _MOST_STEPS or shape[2] not in range(1, 100, 2):
        raise ModelError(f"its {FEATURES} has the shape {list(shape)}, not [1, steps, context, coefficients]")
    for state in (graph.tensors[ports[name]].shape for name in STATES):
        if len(state) != 2 or state[0] != 1 or not 0 < state[1] <= WIDEST_LAYER:
            raise ModelError(f"its state has the shape {list(state)}; [1, at most {WIDEST_LAYER}] is supported")

    def metadata(name: str, kind: int = INT32) -> np.ndarray:
        tensor = graph.tensors[tracer.origin(ports[f"metadata_{name}"])] if f"metadata_{name}" in ports else None
        if tensor is None or tensor.data is None or tensor.type != kind:
            raise ModelError(f"it has no metadata_{name}; models older than DeepSpeech 0.7 must be exported again")
        return tensor.data.reshape(-1)

    rate = int(metadata("sample_rate")[0])
    window, step = (rate * int(metadata(f"feature_win_{name}")[0]) // 1000 for name in ("len", "step"))
    _, steps, context_frames, coefficients = shape
    features = MfccSpec(
        sample_rate=rate,
        window=window,
        step=step,
        coefficients=coefficients,
        context=context_frames // 2,
        highest_hertz=_highest_hertz(graph) or rate / 2,
    )
    alphabet = _alphabet(metadata("alphabet", STRING).tobytes())
    stock_graph = StockGraph(
        inputs=features.width,
        outputs=len(alphabet.labels) + 1,
        source=path,
        steps=steps,
        input_name=FEATURES,
        state_widths={name: graph.tensors[ports[name]].shape[1] for name in STATES},
        result_names=RESULTS,
    )
    # The graph takes a fixed number of steps, so chunks must be made of those.
    stock_features = replace(features, chunk_multiple=steps)
    stock = CtcModel(name=path.stem, language=None, features=stock_features, acoustic=stock_graph, alphabet=alphabet)
    try:
        first, *others = tracer.layers(*(ports[name] for name in (RESULTS[0], FEATURES, *STATES)))
    except (UnknownLayoutError, ValueError, IndexError) as error:
        return CoquiFile(stock, rebuilt=None, doubt=str(error))
    if isinstance(first, Dense):  # Raw MFCCs differ so much in size that rounding them causes most of the error.
        first = replace(first, wide_range=True)
    network = Network(features.width, (first, *others), source=path)
    if network.outputs != stock_graph.outputs:
        raise ModelError(f"its last layer has {network.outputs} outputs, but its alphabet needs {stock_graph.outputs}")
    return CoquiFile(stock, rebuilt=replace(stock, features=features, acoustic=network))


def _highest_hertz(graph: Graph) -> float | None:
    key = "upper_frequency_limit"
    for operator in graph.operators:
        if key.encode() in operator.custom:
            try:
                return float(flexbuffers.GetRoot(operator.custom).AsMap[key].AsFloat)
            except (LookupError, TypeError, ValueError, struct.error) as error:
                raise ModelError("its MFCC settings are damaged; download it again") from error
    return None


def _alphabet(tensor: bytes) -> Alphabet:
    """A string tensor's count and offsets, then a count of labels, each an index, a length and its bytes."""
    try:
        (position,) = struct.unpack_from("<I", tensor, 4)
        (count,) = struct.unpack_from("<H", tensor, position)
        position, labels = position + 2, {}
        for _ in range(count):
            index, length = struct.unpack_from("<HH", tensor, position)
            (labels[index],) = struct.unpack_from(f"{length}s", tensor, position + 4)
            position += 4 + length
        return Alphabet(tuple(labels[index] for index in range(count)))
    except (struct.error, KeyError) as error:
        raise ModelError("its alphabet is damaged; download it again") from error
