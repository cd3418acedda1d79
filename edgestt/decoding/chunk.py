"""What the stages after the first pass hand along."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.scoring import TextScorer
from edgestt.features.frames import EncoderFrames
from edgestt.features.windows import AudioBuffer
from edgestt.results import Segment, Word


@dataclass(frozen=True)
class Ending:
    """A first-pass segment that has ended. The final words that start before `limit_seconds` are its own."""

    segment: Segment
    limit_seconds: float


@dataclass(frozen=True)
class Chunk:
    """Speech that the decoder reads at once. It may hold several segments, or part of one.

    `words` are the first pass's, until the second pass replaces them. Where the chunk was cut out of longer speech,
    they reach a little past `cut_seconds`, which tells the decoder that the sentence goes on. Live, `encode` runs
    the encoder, so it is called only if the decoder is wanted.
    The second pass leaves its `scorer`.
    """

    audio: AudioBuffer
    encode: Callable[[], EncoderFrames]
    log_probs: CtcLogProbs
    words: Sequence[Word]
    cut_seconds: float
    endings: Sequence[Ending] = ()
    wants_decoder: bool = True
    scorer: TextScorer | None = None
    segments: Sequence[Segment] = ()


Stage = Callable[[Chunk], Chunk]
