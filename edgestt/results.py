"""What recognition returns. Times are seconds from the start of the audio."""

from dataclasses import dataclass, field
from functools import cached_property

STAGES = ("read", "frontend", "acoustic", "transfer", "decode")


@dataclass(frozen=True, slots=True)
class Word:
    """`confidence`, from 0 to 1, says how clearly its letters were heard."""

    word: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True)
class Alternative:
    """One reading of a segment. `score` is a natural log: higher is better."""

    words: tuple[Word, ...]
    score: float

    @cached_property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)


@dataclass(frozen=True)
class Segment:
    """The speech between two endpoints. Its text and words are those of its best alternative, the first."""

    alternatives: tuple[Alternative, ...]

    @property
    def text(self) -> str:
        return self.alternatives[0].text

    @property
    def words(self) -> tuple[Word, ...]:
        return self.alternatives[0].words

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end


@dataclass(frozen=True)
class Result:
    """The words, how long the work took, and where it ran. `stages` holds seconds, `placement` delegates."""

    segments: tuple[Segment, ...]
    audio_seconds: float
    compute_seconds: float
    stages: dict[str, float]
    model: str
    board: str
    delegate: str
    device: str
    frontend_device: str
    placement: dict[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return " ".join([segment.alternatives[0].text for segment in self.segments])

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for segment in self.segments for word in segment.words)

    @property
    def rtf(self) -> float:
        """The real-time factor: time spent working over the audio's length, or 0 if there was no audio."""
        return self.compute_seconds / self.audio_seconds if self.audio_seconds else 0.0

    def __str__(self) -> str:
        return self.text
