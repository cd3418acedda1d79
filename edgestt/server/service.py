"""What all clients share, whatever their protocol: the recognizer, its vocabulary and the way to answer."""

import logging
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from edgestt import Recognizer, Segment, Stream, Waking
from edgestt.audio.pcm import PcmDecoder, PcmFormat
from edgestt.decoding.hotwords import DEFAULT_BOOST, MOST_HOT_WORDS
from edgestt.decoding.wake import name_and_sounds
from edgestt.errors import ConfigError, EdgeSTTError
from edgestt.output.style import in_style
from edgestt.pipeline.near_voice import OTHER_VOICE, NearSegment
from edgestt.server.turns import Turns
from edgestt.server.vocabulary import ServedVocabulary
from edgestt.speakers.labelling import SpeakerCount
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
    has_home: bool = False
    wake_phrases: tuple[str, ...] = ()
    turns: Turns = field(default_factory=Turns)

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

    @property
    def wake_names(self) -> list[str]:
        return list(dict.fromkeys(name_and_sounds(phrase)[0] for phrase in self.wake_phrases))

    def dictation_stream(
        self,
        *,
        live: bool,
        requested_words: Iterable[object],
        language: str | None,
        translate: bool | None = None,
        speakers: SpeakerCount | None = None,
    ) -> Stream:
        """For any speech, so a home's commands are not expected."""
        return self.recognizer.stream(
            live=live,
            hot_words=self.with_requested(requested_words),
            phrases=None if self.has_home else self.vocabulary.current.phrases,
            near_voice=False if self.has_home else None,
            language=language,
            translate=translate,
            speakers=speakers,
            wake=(),
        )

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
            wake=(),
        )
        service.turns.begin_command(self)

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
        self._service.turns.end_command(self)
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


class WakeRequest:
    """One client's audio, in which only the wake phrases are sought. With no `names`, all of them are."""

    def __init__(self, service: Service, form: PcmFormat, names: list[object]) -> None:
        if not service.wake_phrases:
            raise ConfigError("this server has no wake phrase; start it with --wake")
        for unknown in (name for name in names if name not in service.wake_names):
            raise ConfigError(f"there is no wake phrase {unknown!r:.60}; there are {service.wake_names}")
        self.pcm = PcmDecoder(form)
        self.has_woken = False
        phrases = [each for each in service.wake_phrases if not names or name_and_sounds(each)[0] in names]
        self._stream = service.recognizer.stream(wake=phrases, wake_timeout=0)

    def hear(self, data: bytes) -> list[Waking]:
        self._stream.feed(self.pcm(data), self.pcm.form.sample_rate)
        return self._wakings()

    def finish(self) -> list[Waking]:
        self._stream.finish()
        return self._wakings()

    def _wakings(self) -> list[Waking]:
        wakings = self._stream.take_wakings()
        self.has_woken |= bool(wakings)
        return wakings


def _last_of(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _LONGEST_CHUNK else text[-_LONGEST_CHUNK:].partition(" ")[2]
