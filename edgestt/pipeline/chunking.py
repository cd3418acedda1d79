"""What the chunkers for files and for live audio share."""

import math

import numpy as np

from edgestt.decoding.chunk import Ending
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.settings import DecodingSettings
from edgestt.features.frames import EncoderFrames
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.features.windows import SHORTEST_WINDOW, AudioBuffer
from edgestt.pipeline.encoder import Encoder
from edgestt.results import Alternative, Segment

EDGE_SECONDS = 0.48  # At a window's end the CTC scores are not to be trusted.
_CLOSING_SILENCE_SECONDS = 0.2
_LONE_WORD_SECONDS = 4.0
_SILENT_LOG_PROB = -1.0  # Of the path with no labels.


def encode_alone(encoder: Encoder, audio: AudioBuffer, start_seconds: float, stop_seconds: float) -> EncoderFrames:
    return encoder(padded(audio, start_seconds, stop_seconds), start_seconds)


def padded(audio: AudioBuffer, start_seconds: float, stop_seconds: float) -> np.ndarray:
    """The stream may hold more audio by now, but what the decoder reads must not depend on that."""
    speech = AudioBuffer(audio.between(start_seconds, stop_seconds))
    seconds = max(stop_seconds - start_seconds + _CLOSING_SILENCE_SECONDS, SHORTEST_WINDOW * BLOCK_SECONDS)
    return speech.between(0, seconds)


def log_probs_of(probabilities: np.ndarray, start_seconds: float, settings: DecodingSettings) -> CtcLogProbs:
    first_frame = round(start_seconds / settings.frame_seconds)
    return CtcLogProbs.of(probabilities, first_frame, settings.frame_seconds, settings.vocabulary.alphabet)


def unlabelled_ending(log_probs: CtcLogProbs) -> list[Ending]:
    """For a run in which the first pass found no word. If it is short, and not plainly silent, it may be a lone one."""
    is_short = 0 < log_probs.stop_seconds - log_probs.start_seconds <= _LONE_WORD_SECONDS
    if is_short and log_probs.log_prob([]) < _SILENT_LOG_PROB:
        return [Ending(Segment((Alternative(words=(), score=0.0),)), math.inf)]
    return []
