"""Board profiles: reading and checking their TOML files, and finding the one for this machine."""

import math
import os
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from edgestt.core import WIDEST_BEAM
from edgestt.delegates import GPU, NAMES
from edgestt.delegates.base import MOST_THREADS, GpuLimits
from edgestt.errors import ConfigError, naming
from edgestt.system import host
from edgestt.system.files import data_folder
from edgestt.system.textfile import read_text

# Version 3 lacks `models`, `instructions_per_cycle` and a transducer's roles. Version 2 also lacks `[placement]`.
# Version 1 also lacks `passes`, `live_window_seconds`, and the sparse and 32-bit rates.
VERSION = 4
ACOUSTIC, ENCODER, SECOND_ENCODER, DECODER, TIMING, SPEAKERS, PREDICTION, JOINT = ROLES = (
    "acoustic",
    "encoder",
    "second_encoder",
    "decoder",
    "timing",
    "speakers",
    "prediction",
    "joint",
)
_USUAL_MODELS = ["en-small", "parakeet", "whisper-base", "whisper-tiny"]
_TWO_PASSES_MB = 320
PREFERRED, CANDIDATE, RULED_OUT = USES = ("preferred", "candidate", "ruled-out")
_FOLDER = data_folder("boards")
_FALLBACK = "generic"
_REQUIRED: Any = object()


@dataclass(frozen=True)
class Hardware:
    """Figures for estimates. The rates are one core's, over whole networks."""

    cores: int
    gigahertz: float
    read_gb_per_second: float
    int8_multiply_adds_per_cycle: float
    float_multiply_adds_per_cycle: float
    sparse_multiply_adds_per_cycle: float
    int8_32_bit_multiply_adds_per_cycle: float | None
    instructions_per_cycle: float


@dataclass(frozen=True)
class Choice:
    """What a profile says of a delegate. A candidate runs when it is named, measured or saved."""

    name: str
    use: str
    reason: str


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    compatible: list[str]
    dmi_boards: list[str]
    hardware: Hardware | None
    threads: int
    beam_width: int
    passes: int
    chunk_seconds: float
    live_chunk_seconds: float
    live_window_seconds: float
    memory_budget_mb: float
    models: list[str]
    delegates: list[Choice]
    placement: dict[str, list[str]]  # For each role, the delegates that `auto` tries, in order.
    gpu_limits: GpuLimits
    gpu_setup: list[str]

    def fit(self) -> float:
        """How well it names this machine: 0 is best. The device tree lists a board before its chip."""
        places = [place for place, name in enumerate(host.compatible()) if name in self.compatible]
        return 0 if host.dmi_board() in self.dmi_boards else min(places, default=math.inf)

    def is_this_machine(self) -> bool:
        """A user's profile that names no board and gives no hardware figures is taken at its word."""
        if self.compatible or self.dmi_boards:
            return self.fit() < math.inf and self.fit() <= detect().fit()
        return detect().name == _FALLBACK if self.name == _FALLBACK else not self.hardware

    def choice(self, delegate: str) -> Choice:
        unlisted = Choice(delegate, CANDIDATE, "the profile does not list it")
        return next((each for each in self.delegates if each.name == delegate), unlisted)


class _Table:
    """Takes checked values out of a TOML table; every error names the key."""

    def __init__(self, values: Any, prefix: str, keys: Collection[str]) -> None:
        if not isinstance(values, dict):
            raise ConfigError(f"{prefix.rstrip('.')} must be a table")
        self.values, self._prefix = values, prefix
        for key in values.keys() - keys:
            import difflib

            close = difflib.get_close_matches(key, keys, 1)
            hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(keys)}"
            raise ConfigError(f"{prefix}{key} is not a key of a profile; {hint}")

    def _get(self, key: str, default: Any, wanted: str, fits: bool) -> Any:
        if key not in self.values and default is _REQUIRED:
            raise ConfigError(f"{self._prefix}{key} is missing")
        if key in self.values and not fits:
            raise ConfigError(f"{self._prefix}{key} must be {wanted}, not {self.values[key]!r}")
        return self.values.get(key, default)

    def number(self, key: str, low: float, high: float = math.inf, default: Any = _REQUIRED) -> Any:
        """A whole number if `low` is one."""
        value, whole = self.values.get(key), isinstance(low, int)
        kind = "a whole number" if whole else "a number"
        wanted = f"{kind} from {low:g} to {high:g}" if high < math.inf else f"{kind} from {low:g}"
        is_number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
        return self._get(key, default, wanted, is_number and low <= self.values[key] <= min(high, 1e9))

    def text(self, key: str, default: Any = _REQUIRED, among: Collection[str] = ()) -> Any:
        value = self.values.get(key)
        wanted = f"one of {', '.join(among)}" if among else "text in quotes"
        return self._get(key, default, wanted, isinstance(value, str) and (not among or value in among))

    def items(self, key: str, kind: type) -> Any:
        value = self.values.get(key)
        fits = isinstance(value, list) and all(isinstance(item, kind) for item in value)
        return self._get(key, [], f"a list of {'texts' if kind is str else 'tables'}", fits)

    def table(self, key: str, *keys: str) -> "_Table":
        return _Table(self.values.get(key, {}), f"{key}.", keys)


def _hardware(top: _Table) -> Hardware | None:
    table = top.table("hardware", *(field.name for field in fields(Hardware)))
    if not table.values:
        return None
    cores = table.number("cores", 1)
    int8_rate = table.number("int8_multiply_adds_per_cycle", 0.01)
    return Hardware(
        cores=cores,
        gigahertz=table.number("gigahertz", 0.01),
        read_gb_per_second=table.number("read_gb_per_second", 0.01),
        int8_multiply_adds_per_cycle=int8_rate,
        float_multiply_adds_per_cycle=table.number("float_multiply_adds_per_cycle", 0.01),
        sparse_multiply_adds_per_cycle=table.number("sparse_multiply_adds_per_cycle", 0.01, default=int8_rate),
        int8_32_bit_multiply_adds_per_cycle=table.number("int8_32_bit_multiply_adds_per_cycle", 0.01, default=None),
        instructions_per_cycle=table.number("instructions_per_cycle", 0.01, default=0.8),
    )


def _choices(top: _Table) -> list[Choice]:
    tables = [_Table(each, "delegates.", ("name", "use", "reason")) for each in top.items("delegates", dict)]
    choices = [
        Choice(
            each.text("name", among=NAMES), each.text("use", PREFERRED, USES), each.text("reason", "no reason given")
        )
        for each in tables
    ]
    if not any(each.use == PREFERRED for each in choices):
        raise ConfigError(f"delegates must list at least one whose use is {PREFERRED!r}")
    if len({each.name for each in choices}) < len(choices):
        raise ConfigError("delegates.name: a delegate is listed twice")
    return choices


def _placement(top: _Table, choices: list[Choice]) -> dict[str, list[str]]:
    table, usual = top.table("placement", *ROLES), _version_2_placement(choices)
    placement = {role: table.items(role, str) if role in table.values else usual[role] for role in ROLES}
    for role, names in placement.items():
        if not names or not set(names) <= set(NAMES):
            raise ConfigError(f"placement.{role} must list some of {', '.join(NAMES)}, not {names!r}")
    return placement


def _version_2_placement(choices: list[Choice]) -> dict[str, list[str]]:
    """Older profiles name the acoustic network's delegates alone. This also serves for a role that is left out."""
    preferred = [each.name for each in choices if each.use == PREFERRED]
    on_the_gpu = [GPU] if preferred[0] == GPU else []
    second_pass = dict.fromkeys([SECOND_ENCODER, DECODER, TIMING, SPEAKERS, PREDICTION, JOINT], ("native", "tflite"))
    return {ACOUSTIC: preferred, ENCODER: [*on_the_gpu, "tflite", "native"]} | {
        role: list(names) for role, names in second_pass.items()
    }


def _board(name: str, values: dict[str, Any]) -> Board:
    if type(version := values.get("version")) is int and version > VERSION:
        raise ConfigError(f"its version is {version}, but this edgestt reads version {VERSION}; upgrade edgestt")
    top = _Table(values, "", ("version", "title", "match", "hardware", "settings", "delegates", "placement", "opencl"))
    top.number("version", 1, VERSION)
    match = top.table("match", "compatible", "dmi_boards")
    settings = top.table(
        "settings",
        "threads",
        "beam_width",
        "passes",
        "chunk_seconds",
        "live_chunk_seconds",
        "live_window_seconds",
        "memory_budget_mb",
        "models",
    )
    opencl = top.table("opencl", "largest_group", "largest_buffer_mb", "memory_mb", "setup")
    memory_budget_mb = settings.number("memory_budget_mb", 1.0, default=500)
    choices = _choices(top)
    return Board(
        name=name,
        title=top.text("title", name),
        compatible=match.items("compatible", str),
        dmi_boards=match.items("dmi_boards", str),
        hardware=_hardware(top),
        threads=settings.number("threads", 1, MOST_THREADS, 4),
        beam_width=settings.number("beam_width", 1, WIDEST_BEAM, 64),
        passes=settings.number("passes", 1, 2, default=2 if memory_budget_mb >= _TWO_PASSES_MB else 1),
        chunk_seconds=settings.number("chunk_seconds", 0.02, 10, 1.28),
        live_chunk_seconds=settings.number("live_chunk_seconds", 0.02, 10, 0.32),
        live_window_seconds=settings.number("live_window_seconds", 0.02, 10, 10),
        memory_budget_mb=memory_budget_mb,
        models=settings.items("models", str) or _USUAL_MODELS,
        delegates=choices,
        placement=_placement(top, choices),
        gpu_limits=GpuLimits(
            opencl.number("largest_group", 1, default=None),
            opencl.number("largest_buffer_mb", 0.01, default=None),
            opencl.number("memory_mb", 0.01, default=None),
        ),
        gpu_setup=opencl.items("setup", str),
    )


def _parse(path: Path, text: str) -> Board:
    with naming(path, ConfigError):
        try:
            return _board(path.stem, tomllib.loads(text))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise ConfigError(f"it is not valid TOML: {error}") from error


def _read_shipped(path: Path) -> Board:
    return _parse(path, path.read_text(encoding="utf-8"))


def shipped_boards() -> list[Board]:
    return [_read_shipped(path) for path in sorted(_FOLDER.glob("*.toml"))]


def detect() -> Board:
    boards = shipped_boards() if host.compatible() or host.dmi_board() else []
    return min([load_board(_FALLBACK), *boards], key=Board.fit)


def load_board(choice: str | os.PathLike[str] | None) -> Board:
    """A shipped profile's name, a TOML file, or None for this machine's."""
    if choice is None:
        return detect()
    names = sorted(path.stem for path in _FOLDER.glob("*.toml"))
    if choice in names:
        return _read_shipped(_FOLDER / f"{choice}.toml")
    if not os.path.exists(choice):
        raise ConfigError(f"no board is called {os.fspath(choice)!r}; give a TOML file or one of {', '.join(names)}")
    return _parse(Path(choice), read_text(Path(choice)))
