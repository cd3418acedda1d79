"""Their stream: one utterance, with no endpoints."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from edgestt.audio.pcm import to_floats
from edgestt.compat._errors import CallError, failing_as
from edgestt.compat._metadata import CandidateTranscript, Metadata, TokenMetadata
from edgestt.decoding.search import Hypothesis, Search
from edgestt.decoding.segments import SearchSettings
from edgestt.pipeline.placement import AcousticStream

_PIECE_SAMPLES = 1 << 15


def _samples(audio: Any) -> np.ndarray:
    """Anything that holds 16-bit samples."""
    if isinstance(audio, bytes | bytearray):
        return np.frombuffer(audio, "<i2")
    samples = np.asarray(audio, np.int16 if isinstance(audio, list | tuple) else None)
    if not np.can_cast(samples.dtype, np.int16) or samples.ndim != 1:
        raise TypeError(f"audio must be one channel of int16 samples, not {samples.dtype} of shape {samples.shape}")
    return samples.astype(np.int16, copy=False)


def _push(search: Search, chunks: Iterable[np.ndarray]) -> None:
    for probabilities in chunks:
        search.push(probabilities)


class Stream:
    """Made by `Model.createStream`."""

    def __init__(self, sounds: AcousticStream, decoder: SearchSettings) -> None:
        self._decoder = decoder
        self._parts: tuple[AcousticStream, Search] | None = sounds, decoder.search()

    def feedAudioContent(self, audio_buffer: Any) -> None:
        (sounds, search), samples = self._open(), _samples(audio_buffer)
        with failing_as("FeedAudioContent"):
            for start in range(0, len(samples), _PIECE_SAMPLES):
                _push(search, sounds.push(to_floats(samples[start : start + _PIECE_SAMPLES])))

    def intermediateDecode(self) -> str:
        return self._text(self._open()[1].best(1, ending=False))

    def intermediateDecodeWithMetadata(self, num_results: int = 1) -> Metadata:
        return self._metadata(self._open()[1].best(num_results, ending=False))

    def intermediateDecodeFlushBuffers(self) -> str:
        return self._text(self._as_if_ended(1))

    def intermediateDecodeWithMetadataFlushBuffers(self, num_results: int = 1) -> Metadata:
        return self._metadata(self._as_if_ended(num_results))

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
        self._parts = None

    def _open(self) -> tuple[AcousticStream, Search]:
        if self._parts is None:
            raise CallError("Stream object is not valid: it was finished or freed")
        return self._parts

    def _as_if_ended(self, count: int) -> list[Hypothesis]:
        sounds, search = self._open()
        with failing_as("FinishStream"):
            _push(twin := search.fork(), sounds.preview())
        return twin.best(count, ending=True)

    def _text(self, found: list[Hypothesis]) -> str:
        return self._decoder.alphabet.text(found[0].tokens["label"].tolist()).strip()

    def _metadata(self, found: list[Hypothesis]) -> Metadata:
        return Metadata([CandidateTranscript(self._tokens(each), each.score) for each in found])

    def _tokens(self, hypothesis: Hypothesis) -> list[TokenMetadata]:
        """A byte-mode model's bytes come one to a token, escaped as theirs are."""
        labels, seconds = self._decoder.alphabet.labels, self._decoder.frame_seconds
        tokens = [
            TokenMetadata(labels[label].decode(errors="surrogateescape"), frame, frame * seconds)
            for label, frame, _ in hypothesis.tokens.tolist()
        ]
        return tokens[:-1] if tokens and tokens[-1].text == " " else tokens
