"""The last stage of a stream that was asked for speakers."""

from collections.abc import Sequence

from edgestt.errors import ConfigError
from edgestt.families import catalogue
from edgestt.features.logmel import SAMPLE_RATE
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.engines import Engine
from edgestt.pipeline.history import AudioHistory
from edgestt.results import Segment, Word
from edgestt.speakers.clusters import CLASSIFIER
from edgestt.speakers.labelling import FileLabeller, LiveLabeller
from edgestt.speakers.wanted import Speakers

_DELAY_SECONDS = 40.0  # By then a file's window and the next have been read, and the segments of the first are known.


class Diarizer:
    def __init__(self, engine: Engine, speakers: Speakers, live: bool, longest_seconds: float, clock: Clock) -> None:
        if not (embedder := engine.small_networks.frontend.embedder):
            name = engine.model.name
            raise ConfigError(
                f"{name} has no speaker head, so it cannot tell voices apart; today's {catalogue.DEFAULT} can"
            )
        self.audio = AudioHistory(SAMPLE_RATE, kept_seconds=longest_seconds + _DELAY_SECONDS)
        self._embedder = embedder
        same_speaker = engine.small_networks.model.classifiers[CLASSIFIER]
        self._labeller = LiveLabeller(speakers, same_speaker) if live else FileLabeller(speakers, same_speaker)
        self._clock = clock
        self._last_word: Word | None = None

    @property
    def waiting(self) -> Sequence[Segment]:
        """The segments that have ended, but have no speaker yet."""
        return self._labeller.waiting

    def push(self, segment: Segment) -> list[Segment]:
        with self._clock.timing("speakers"):
            embeddings = self._embedder(segment.words, self._last_word, self.audio.between)
            self._last_word = segment.words[-1]
            return self._labeller.push(segment, embeddings)

    def finish(self) -> list[Segment]:
        """After this, nothing is left of the voices."""
        with self._clock.timing("speakers"):
            self.audio.clear()
            return self._labeller.finish()
