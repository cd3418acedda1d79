"""The one description that every family of models loads into."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edgestt.features.mfcc import MfccSpec
from edgestt.features.steps import StepSpec
from edgestt.network.network import Network, StockGraph
from edgestt.text.alphabet import Alphabet


@dataclass(frozen=True)
class Model:
    """Features, networks, symbols and a language, which is None where the files do not state one.

    The acoustic network gives the alphabet's scores. With a StepSpec, it reads an encoder's frames. That network is
    large, and may have to be fetched, so it is loaded only when it is wanted.
    """

    name: str
    language: str | None
    features: MfccSpec | StepSpec
    acoustic: Network | StockGraph
    alphabet: Alphabet
    scorer: Path | None = None
    load_encoder: Callable[[], Network] | None = None

    @property
    def frame_seconds(self) -> float:
        """The time from one row of probabilities to the next."""
        return self.features.step_seconds / self.features.frames_per_step
