"""Their stream: one utterance, with no endpoints."""

from typing import Any

import numpy as np

import edgestt
from edgestt.compat._errors import CallError, failing_as
from edgestt.compat._metadata import CandidateTranscript, Metadata, TokenMetadata
from edgestt.decoding.search import Hypothesis
from edgestt.families.model import Model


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

    def __init__(self, stream: edgestt.Stream, model: Model) -> None:
        self._stream: edgestt.Stream | None = stream
        self._model = model

    def feedAudioContent(self, audio_buffer: Any) -> None:
        stream = self._open()
        with failing_as("FeedAudioContent"):
            stream.feed(_samples(audio_buffer))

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
        self._stream = None

    def _open(self) -> edgestt.Stream:
        if self._stream is None:
            raise CallError("Stream object is not valid: it was finished or freed")
        return self._stream

    def _best(self, count: int, flushed: bool) -> list[Hypothesis]:
        stream = self._open()
        with failing_as("FinishStream"):
            return stream._hypotheses(count, as_if_ended=flushed)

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
