"""Their stream: one utterance, with no endpoints."""

import copy
from typing import Any

import numpy as np

from edgestt.audio.intake import Intake
from edgestt.audio.pcm import to_floats
from edgestt.compat._errors import CallError, failing_as
from edgestt.compat._metadata import CandidateTranscript, Metadata, TokenMetadata
from edgestt.decoding.ctc.search import Hypothesis
from edgestt.families.model import CtcModel
from edgestt.pipeline.first_pass import FirstPass

_PIECE_SAMPLES = 1 << 15  # So that no stage holds a copy of a long recording.


def _samples(audio: Any) -> np.ndarray:
    """Anything that holds 16-bit samples."""
    if isinstance(audio, bytes | bytearray):
        return np.frombuffer(audio, "<i2")
    samples = np.asarray(audio, np.int16 if isinstance(audio, list | tuple) else None)
    if not np.can_cast(samples.dtype, np.int16) or samples.ndim != 1:
        raise TypeError(f"audio must be one channel of int16 samples, not {samples.dtype} of shape {samples.shape}")
    return samples.astype(np.int16, copy=False)


class Stream:
    """Made by `Model.createStream`."""

    def __init__(self, first_pass: FirstPass, model: CtcModel) -> None:
        self._first_pass: FirstPass | None = first_pass
        self._intake = Intake(model.sample_rate, channels=1, target_rate=model.sample_rate)
        self._model = model

    def feedAudioContent(self, audio_buffer: Any) -> None:
        first_pass, samples = self._open(), _samples(audio_buffer)
        with failing_as("FeedAudioContent"):
            for start in range(0, len(samples), _PIECE_SAMPLES):
                piece = to_floats(samples[start : start + _PIECE_SAMPLES, None])
                list(first_pass.push(self._intake.push(piece)))

    def intermediateDecode(self) -> str:
        return self._text(self._best(1, flushed=False))

    def intermediateDecodeWithMetadata(self, num_results: int = 1) -> Metadata:
        return self._metadata(self._best(num_results, flushed=False))

    def intermediateDecodeFlushBuffers(self) -> str:
        return self._text(self._best(1, flushed=True))

    def intermediateDecodeWithMetadataFlushBuffers(self, num_results: int = 1) -> Metadata:
        return self._metadata(self._best(num_results, flushed=True))

    def finishStream(self) -> str:
        text = self.intermediateDecodeFlushBuffers()
        self.freeStream()
        return text

    def finishStreamWithMetadata(self, num_results: int = 1) -> Metadata:
        metadata = self.intermediateDecodeWithMetadataFlushBuffers(num_results)
        self.freeStream()
        return metadata

    def freeStream(self) -> None:
        self._open()
        self._first_pass = None

    def _open(self) -> FirstPass:
        if self._first_pass is None:
            raise CallError("Stream object is not valid: it was finished or freed")
        return self._first_pass

    def _best(self, count: int, flushed: bool) -> list[Hypothesis]:
        first_pass = self._open()
        with failing_as("FinishStream"):
            segmenter = (
                first_pass.as_if_ended(copy.deepcopy(self._intake).finish()) if flushed else first_pass.segmenter
            )
            return segmenter.search.best(count, ending=flushed)

    def _text(self, found: list[Hypothesis]) -> str:
        return self._model.alphabet.text(found[0].tokens["label"].tolist()).strip()

    def _metadata(self, found: list[Hypothesis]) -> Metadata:
        return Metadata([CandidateTranscript(self._tokens(each), each.score) for each in found])

    def _tokens(self, hypothesis: Hypothesis) -> list[TokenMetadata]:
        """A byte-mode model's bytes come one to a token, escaped as theirs are."""
        labels, seconds = self._model.alphabet.labels, self._model.frame_seconds
        tokens = [
            TokenMetadata(labels[label].decode(errors="surrogateescape"), frame, frame * seconds)
            for label, frame, _ in hypothesis.tokens.tolist()
        ]
        return tokens[:-1] if tokens and tokens[-1].text == " " else tokens
