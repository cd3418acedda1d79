"""The one description that every kind of model loads into."""

from dataclasses import dataclass
from pathlib import Path

from edgestt.features.base import FrontEndSpec
from edgestt.network.layers import Layer
from edgestt.text.alphabet import Alphabet


@dataclass(frozen=True)
class Model:
    """`source` is the file that holds the weights. With no `layers`, it is a graph to run as it is."""

    name: str
    source: Path
    front_end: FrontEndSpec
    layers: tuple[Layer, ...]
    alphabet: Alphabet
    scorer: Path | None = None

    @property
    def frame_seconds(self) -> float:
        """The time from one row of probabilities to the next."""
        return self.front_end.step_seconds / self.front_end.frames_per_step
