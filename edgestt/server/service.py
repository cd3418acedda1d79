"""What all clients share, whatever their protocol: the recognizer, its vocabulary and the way to answer."""

import logging
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from edgestt import Recognizer, Segment
from edgestt.audio.pcm import PcmDecoder, PcmFormat
from edgestt.decoding.hotwords import DEFAULT_BOOST, MOST_HOT_WORDS
from edgestt.errors import EdgeSTTError
from edgestt.output.style import in_style
from edgestt.pipeline.near_voice import OTHER_VOICE, NearSegment
from edgestt.server.vocabulary import ServedVocabulary
from edgestt.text.languages import VARIANTS, language_of

MOST_REQUESTED_WORDS = 2000
_LONGEST_REQUESTED_WORD = 100
_LONGEST_CHUNK = 2000  # Characters.

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Service:
    """`language` is what clients are told, and what a model that knows several hears unless a request names one."""

    recognizer: Recognizer
    vocabulary: ServedVocabulary
    language: str | None
    style: str
    logs_utterances: bool = False
    fall_back: bool = False

    @property
    def languages(self) -> list[str]:
        known = self.recognizer.languages
        if len(known) <= 1:
            return [self.language or "en"]
        return [*known, *(tag for tag in VARIANTS if language_of(tag) in known)]

    def reload(self) -> None:
        try:
            self.vocabulary.reload()
            _log.info("reloaded the vocabulary")
        except EdgeSTTError as error:
            _log.warning("%s; the vocabulary stays as it was", error)

    def with_requested(self, words: Iterable[object]) -> dict[str, float]:
        """Our hot words, and a request's. One that the model cannot spell must not cost the client its answer."""
        own = self.vocabulary.current.hot_words
        usable: dict[str, float] = {}
        unusable = []
        room = min(MOST_REQUESTED_WORDS, MOST_HOT_WORDS - len(own))
        for word in words:
            fits = isinstance(word, str) and len(word) <= _LONGEST_REQUESTED_WORD and len(usable) < room
            if isinstance(word, str) and fits and self.recognizer.can_say(word):
                usable[word] = DEFAULT_BOOST
            else:
                unusable.append(word)
        if unusable:
            _log.warning("left out %d of a request's names and terms, such as %.40r", len(unusable), unusable[0])
        return usable | own


class Request:
    """One client's audio, from its start to its stop."""

    def __init__(self, service: Service, form: PcmFormat, requested_words: list[object], language: str | None) -> None:
        self.pcm = PcmDecoder(form)
        self.text_sent = ""
        self._service = service
        self._ended: list[str] = []
        self._decibels = -math.inf
        self._recent = ""
        phrases = service.vocabulary.current.phrases
        self._stream = service.recognizer.stream(
            hot_words=service.with_requested(requested_words),
            phrases=phrases,
            fall_back=service.fall_back and phrases is not None,
            language=language if len(service.languages) > 1 else None,
        )

    @property
    def language(self) -> str | None:
        return self._stream.language if len(self._service.languages) > 1 else self._service.languages[0]

    def hear(self, data: bytes) -> str:
        """The text so far, or of an endless stream only the last of it."""
        arrived = time.perf_counter()
        self._stream.feed(self.pcm(data), self.pcm.form.sample_rate)
        self._keep(self._stream.take_segments(), arrived)
        current = [in_style(segment, self._service.style) for segment in self._stream.partial().segments]
        return _last_of(" ".join([self._recent, *current]))

    def finish(self) -> tuple[str, str]:
        """The last of the text, and all of it."""
        arrived = time.perf_counter()
        self._keep(self._stream.finish().segments, arrived)
        if self._service.logs_utterances and not self._ended:
            _log.info("heard nothing%s", " that is listed" if self._service.vocabulary.current.phrases else "")
        return self._recent, " ".join(self._ended)

    def _keep(self, segments: Iterable[Segment], arrived: float) -> None:
        for segment in segments:
            if isinstance(segment, NearSegment):
                if segment.decibels < self._decibels - OTHER_VOICE:
                    continue
                if segment.decibels > self._decibels + OTHER_VOICE:  # All so far was a fainter voice's.
                    self._ended, self._recent = [], ""
                self._decibels = max(self._decibels, segment.decibels)
            text = in_style(segment, self._service.style)
            self._ended.append(text)
            self._recent = _last_of(f"{self._recent} {text}")
            if self._service.logs_utterances:
                match = {None: "free text", False: "unmatched", True: f"matched {segment.slots}"}[segment.matched]
                _log.info(
                    "heard %r; %s; %.0f ms after its last audio", text, match, 1000 * (time.perf_counter() - arrived)
                )


def _last_of(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _LONGEST_CHUNK else text[-_LONGEST_CHUNK:].partition(" ")[2]
