"""Build a graph once, keep it in the cache, and load it."""

from collections.abc import Callable
from pathlib import Path

import edgestt.tflite
from edgestt.network.description import compiled
from edgestt.network.network import Network
from edgestt.system import host
from edgestt.system.memory import release_pages
from edgestt.tflite.graph import Graph
from edgestt.tflite.interpreter import Interpreter, runtime

# Each graph has a thread pool of its own, which spins for a while after its work. Small ones go without.
_WEIGHTS_WORTH_THREADS = 1 << 21
_COMPILER = sorted([*Path(__file__).parent.glob("*.py"), *Path(edgestt.tflite.__file__).parent.glob("*.py")])


def device(xnnpack: bool = True) -> str:
    found = runtime()
    kernels = "XNNPACK" if xnnpack and found.has_xnnpack_products else "built-in kernels"
    return f"CPU ({host.processor()}, {found.package} {found.version}, {kernels})"


def load_graph(network: Network, part: str, build: Callable[[], Graph], weight_count: int, threads: int) -> Interpreter:
    def serialised() -> list[memoryview]:
        from edgestt.tflite.writer import serialise

        contents = serialise(build())
        release_pages(*network.sources)
        return [contents]

    path = compiled(network, f"{part}.tflite", serialised, _COMPILER)
    return Interpreter(path, threads if weight_count >= _WEIGHTS_WORTH_THREADS else 1)
