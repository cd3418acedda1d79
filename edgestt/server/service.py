"""What all clients share, whatever their protocol: the recognizer, its vocabulary and the way to answer."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from edgestt import Endpoints, Recognizer, Stream
from edgestt.decoding.hotwords import DEFAULT_BOOST, MOST_HOT_WORDS
from edgestt.decoding.wake import name_and_sounds
from edgestt.errors import EdgeSTTError
from edgestt.server.turns import Turns
from edgestt.server.vocabulary import ServedVocabulary
from edgestt.speakers.wanted import SpeakerChoice
from edgestt.text.languages import VARIANTS, language_of

MOST_REQUESTED_WORDS = 2000
_LONGEST_REQUESTED_WORD = 100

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
        languages: Sequence[str],
        endpoints: Endpoints | None = None,
        translate: bool | None = None,
        speakers: SpeakerChoice | None = None,
    ) -> Stream:
        """For any speech, so a home's commands are not expected."""
        return self.recognizer.stream(
            live=live,
            hot_words=self.with_requested(requested_words),
            phrases=None if self.has_home else self.vocabulary.current.phrases,
            near_voice=False if self.has_home else None,
            language=[each for each in languages if each.lower() != "auto"],
            endpoints=endpoints,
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
