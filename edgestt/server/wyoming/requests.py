"""What a Wyoming client asks for with its audio: a transcript, or the wake phrases in it."""

import logging
import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from edgestt import ConfigError, Segment, Waking
from edgestt.decoding.settings import Opening
from edgestt.decoding.wake import name_and_sounds
from edgestt.output.style import in_style
from edgestt.pipeline.near_voice import NearestVoice
from edgestt.results import joined
from edgestt.server.service import Service
from edgestt.text.normalise import normalise

_LONGEST_CHUNK = 2000  # Characters.

_log = logging.getLogger(__name__)


class Request:
    """One client's audio, from its start to its stop. If it `may_be_cut`, it gives no text to act on."""

    def __init__(self, service: Service, requested_words: list[object], language: str | None) -> None:
        self.may_be_cut = False
        self.text_sent = ""
        self._service = service
        self._ended: list[str] = []
        self._nearest = NearestVoice()
        self._recent = ""
        phrases = service.vocabulary.current.phrases
        self._stream = service.recognizer.stream(
            hot_words=service.with_requested(requested_words),
            phrases=phrases,
            fall_back=service.fall_back and phrases is not None,
            language=language if len(service.languages) > 1 else None,
            wake=(),
        )

    @property
    def language(self) -> str | None:
        return self._stream.language if len(self._service.languages) > 1 else self._service.languages[0]

    def expect_waking(self, name: str, end_seconds: float) -> None:
        phrases = [each for each in self._service.wake_phrases if _plain(name_and_sounds(each)[0]) == _plain(name)]
        self._stream.expect_opening(Opening(self._service.recognizer.wake_text(phrases[0]), end_seconds))

    def hear(self, samples: np.ndarray, sample_rate: int) -> str:
        """The text so far, or of an endless stream only the last of it."""
        arrived = time.perf_counter()
        if self.may_be_cut:
            return ""
        self._stream.feed(samples, sample_rate)
        self._service.turns.follow(self, self._stream.hears_speech)
        self._keep(self._stream.take_segments(), arrived)
        current = [in_style(segment, self._service.style) for segment in self._stream.partial().segments]
        return _last_of(" ".join([self._recent, *current]))

    def finish(self) -> tuple[str, str]:
        """The last of the text, and all of it."""
        arrived = time.perf_counter()
        self._keep(self._stream.finish().segments, arrived)
        self._service.turns.follow(self, is_spoken=False)
        if self._service.logs_utterances and not self._ended:
            _log.info("heard nothing%s", " that is listed" if self._service.vocabulary.current.phrases else "")
        return self._recent, joined(self._ended)

    def _keep(self, segments: Iterable[Segment], arrived: float) -> None:
        for segment in segments:
            if self._nearest.is_fainter(segment):
                continue
            if self._nearest.take(segment):
                self._ended, self._recent = [], ""
            text = in_style(segment, self._service.style)
            self._ended.append(text)
            self._recent = _last_of(f"{self._recent} {text}")
            if self._service.logs_utterances:
                match = {None: "free text", False: "unmatched", True: f"matched {segment.slots}"}[segment.matched]
                _log.info(
                    "heard %r; %s; %.0f ms after its last audio", text, match, 1000 * (time.perf_counter() - arrived)
                )


class WakeRequest:
    """One client's audio, in which only the wake phrases are sought. With no `names`, all of them are."""

    def __init__(self, service: Service, names: list[object]) -> None:
        if not service.wake_phrases:
            raise ConfigError("this server has no wake phrase; start it with --wake")
        self._names = {_plain(name): str(name) for name in names or service.wake_names}
        for name in names:
            if _plain(name) not in map(_plain, service.wake_names):
                raise ConfigError(f"there is no wake phrase {name!r:.60}; there are {service.wake_names}")
        self.has_woken = False
        phrases = [each for each in service.wake_phrases if _plain(name_and_sounds(each)[0]) in self._names]
        self._stream = service.recognizer.stream(wake=phrases, wake_timeout=0)

    def hear(self, samples: np.ndarray, sample_rate: int) -> list[Waking]:
        self._stream.feed(samples, sample_rate)
        return self._wakings()

    def finish(self) -> list[Waking]:
        self._stream.finish()
        return self._wakings()

    def _wakings(self) -> list[Waking]:
        """Each under the name by which the client asked for it."""
        wakings = [replace(each, wake=self._names[_plain(each.wake)]) for each in self._stream.take_wakings()]
        self.has_woken |= bool(wakings)
        return wakings


def _plain(name: object) -> str:
    """Satellites' users write hey_computer."""
    return normalise(str(name).replace("_", " "))


def _last_of(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _LONGEST_CHUNK else text[-_LONGEST_CHUNK:].partition(" ")[2]
