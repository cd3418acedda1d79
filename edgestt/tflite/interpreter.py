"""One interface to both TFLite interpreters, LiteRT and the older tflite-runtime."""

import contextlib
import functools
import importlib
import importlib.util
import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np

from edgestt.errors import DelegateError, ModelError
from edgestt.system.memory import release_pages
from edgestt.tflite.schema import Op

_PACKAGES = ("ai-edge-litert", "tflite-runtime")
_STDERR = 2
_stderr_lock = threading.Lock()


@dataclass(frozen=True)
class Runtime:
    """The installed interpreter."""

    package: str
    version: str
    module: ModuleType

    @property
    def has_xnnpack_products(self) -> bool:
        """Whether XNNPACK takes int8 and int4 matrices with float inputs."""
        return self.package == "ai-edge-litert"


def is_installed() -> bool:
    """Answered without the import, which is slow on a board."""
    return any(importlib.util.find_spec(package.replace("-", "_")) for package in _PACKAGES)


def has_xnnpack() -> bool:
    return importlib.util.find_spec("ai_edge_litert") is not None


@functools.cache
def runtime() -> Runtime:
    failures = []
    for package in _PACKAGES:
        try:
            module = importlib.import_module(package.replace("-", "_") + ".interpreter")
        except ImportError as error:
            failures.append(str(error))
            continue
        if package == "tflite-runtime" and not np.__version__.startswith("1."):
            raise DelegateError(f"tflite-runtime needs NumPy 1, found {np.__version__}: pip install 'numpy<2'")
        return Runtime(package, importlib.import_module(module.__name__.split(".")[0]).__version__, module)
    raise DelegateError(
        f"no TFLite interpreter ({failures[0]}): pip install ai-edge-litert, "
        "or on a 32-bit system with Python 3.11 or older, tflite-runtime"
    )


@contextlib.contextmanager
def _without_banner() -> Iterator[None]:
    """Hide the line that the interpreter's C++ side prints at start. Its errors arrive as exceptions."""
    with _stderr_lock, open(os.devnull, "wb") as null:
        saved = os.dup(_STDERR)
        os.dup2(null.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(saved, _STDERR)
            os.close(saved)


class Interpreter:
    """A loaded graph, callable from any thread. Its inputs may change shape between calls."""

    def __init__(self, source: Path, threads: int, xnnpack: bool = True) -> None:
        xnnpack = xnnpack and runtime().has_xnnpack_products
        module = runtime().module
        resolvers = module.OpResolverType
        # Where XNNPACK would leave the products alone, it only makes each change of shape dear.
        resolver = resolvers.AUTO if xnnpack else resolvers.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        try:
            with _without_banner():
                self._graph = module.Interpreter(
                    os.fsencode(source), num_threads=threads, experimental_op_resolver_type=resolver
                )
                self._graph.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise ModelError(f"{source}: the interpreter cannot load it: {_one_line(error)}") from error
        if xnnpack:  # It has made its own copy of the weights.
            release_pages(source)
        inputs = self._graph.get_input_details()
        self.input_shapes: dict[str, tuple[int, ...]] = {each["name"]: tuple(each["shape"]) for each in inputs}
        self._inputs = {each["name"]: each["index"] for each in inputs}
        self.outputs: dict[str, int] = {each["name"]: each["index"] for each in self._graph.get_output_details()}
        self._lock = threading.Lock()
        self._written: dict[str, weakref.ref[np.ndarray]] = {}

    def __call__(
        self,
        inputs: dict[str, np.ndarray],
        outputs: Iterable[str] | None = None,
        lasting: dict[str, np.ndarray] | None = None,
    ) -> list[np.ndarray]:
        """Run the graph, and return the named outputs, by default all.

        `lasting` inputs are arrays that never change. One that the graph still holds is not written again.
        """
        lasting = lasting or {}
        with self._lock:
            try:
                self._resize({name: value.shape for name, value in (inputs | lasting).items()})
                for name, value in inputs.items():
                    self._write(name, value)
                for name, value in lasting.items():
                    if name not in self._written or self._written[name]() is not value:
                        self._write(name, value)
                        self._written[name] = weakref.ref(value)
                self._graph.invoke()
                return [self._graph.get_tensor(self.outputs[name]) for name in outputs or self.outputs]
            except (ValueError, RuntimeError) as error:
                raise DelegateError(f"the TFLite interpreter failed: {_one_line(error)}") from error

    def _write(self, name: str, value: np.ndarray) -> None:
        if value.size:
            self._graph.tensor(self._inputs[name])()[...] = value

    def _resize(self, shapes: dict[str, tuple[int, ...]]) -> None:
        changed = {name: shape for name, shape in shapes.items() if shape != self.input_shapes[name]}
        for name, shape in changed.items():
            self._graph.resize_tensor_input(self._inputs[name], shape)
        if changed:
            self._written.clear()
            self._graph.allocate_tensors()
            self.input_shapes.update(changed)

    def products_outside_xnnpack(self) -> int:
        """Count the matrix products that run on the interpreter's own kernels."""
        operators = self._graph._get_ops_details()  # noqa: SLF001 - it has no public way.
        delegated = {int(i) for each in operators if each["op_name"] == "DELEGATE" for i in each["inputs"]}
        products = [each for each in operators if each["op_name"] == Op.FULLY_CONNECTED.name]
        return sum(int(each["inputs"][1]) not in delegated for each in products)


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
