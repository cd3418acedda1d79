"""The settings that all of a stream's stages share."""

from dataclasses import dataclass, field
from numbers import Real

from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError, check_types
from edgestt.families.classifiers import Classifiers, default_classifiers

DEFAULT_MATCH_CONFIDENCE = 0.91  # Where a wrong action costs ten misses, a match is worth it from 10 in 11 on.


@dataclass(frozen=True)
class Endpoints:
    """When a segment ends: after this much silence, or at this length. Either may be `math.inf`."""

    silence_seconds: float = 1.0
    longest_seconds: float = 30.0

    def __post_init__(self) -> None:
        check_types(Real, silence_seconds=self.silence_seconds, longest_seconds=self.longest_seconds)
        if not (self.silence_seconds >= 0.1 and self.longest_seconds >= 1):
            raise ConfigError(f"{self}: the silence must be at least 0.1 s, and the longest segment at least 1 s")


DICTATION_ENDPOINTS = Endpoints(silence_seconds=2.0)  # People pause for thought, and a word before a cut is misheard.


def usual_endpoints(dictation: bool) -> Endpoints:
    return DICTATION_ENDPOINTS if dictation else Endpoints()


@dataclass(frozen=True)
class Opening:
    """Words that are known to begin the audio, and that are left out of its text: a wake phrase.

    Cutting the audio after them would clip the next word, or leave it their last sound.
    """

    text: str
    end_seconds: float


@dataclass(frozen=True)
class DecodingSettings:
    """`frame_seconds` is the length of a CTC frame. If the first pass `is_draft`, a second writes the final text."""

    vocabulary: Vocabulary
    frame_seconds: float
    beam_width: int
    endpoints: Endpoints
    alternatives: int = 1
    is_draft: bool = False
    classifiers: Classifiers = field(default_factory=default_classifiers)
    match_confidence: float = DEFAULT_MATCH_CONFIDENCE
    opening: Opening | None = None
