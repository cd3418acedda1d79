"""The hot words and phrases of the moment, from the user's files and the home."""

import functools
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from edgestt import Recognizer
from edgestt.decoding.phrases.syntax import PhraseList
from edgestt.home.names import Home, read_home
from edgestt.pipeline.vocabularies import GrammarSource

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    """Where a server's vocabulary comes from. `home` is a file, or Home Assistant's address."""

    read_hot_words: Callable[[], dict[str, float]] = dict
    phrases: str | None = None
    home: str | None = None
    read_home_token: Callable[[], str] = str

    @property
    def is_home_remote(self) -> bool:
        return bool(self.home and "://" in self.home)


@dataclass(frozen=True)
class Snapshot:
    """What new requests are given."""

    hot_words: dict[str, float] = field(default_factory=dict)
    phrases: GrammarSource | None = None


class ServedVocabulary:
    """`current` is replaced whole, and only by a vocabulary that has compiled."""

    def __init__(self, recognizer: Recognizer, sources: Sources) -> None:
        self.current = Snapshot()
        self._recognizer = recognizer
        self._sources = sources
        self._home: Home | None = None
        self._phrases: PhraseList | None = None
        self._lock = threading.Lock()
        self._retry_home: Callable[[], None] = lambda: None
        self.reload()
        if sources.home and sources.is_home_remote:
            from edgestt.home.follower import Follower

            follower = Follower(sources.home, sources.read_home_token, self._take_home)
            follower.start()
            self._retry_home = follower.retry_now

    def reload(self) -> None:
        """Read the files again. If one is wrong, nothing changes."""
        sources = self._sources
        self._retry_home()
        hot_words = sources.read_hot_words()
        phrases = PhraseList.read(sources.phrases) if sources.phrases else None
        with self._lock:
            home = read_home(Path(sources.home)) if sources.home and not sources.is_home_remote else self._home
            self._replace(home, phrases, hot_words)

    def _take_home(self, home: Home) -> None:
        with self._lock:
            self._replace(home, self._phrases, self.current.hot_words)

    def _replace(self, home: Home | None, phrases: PhraseList | None, hot_words: dict[str, float]) -> None:
        source: GrammarSource | None = phrases
        if self._sources.home:
            from edgestt.home.grammars import home_grammar

            empty = Home(entities={}, areas=[], floors=[], sentences=[])
            source = functools.partial(home_grammar, home or empty, phrases=phrases) if home or phrases else None
        self._recognizer.stream(hot_words=hot_words, phrases=source)  # This compiles them, or says what is wrong.
        is_home_awaited = self._sources.home and not home
        self.current = Snapshot(hot_words, phrases=None if is_home_awaited else source)
        self._home, self._phrases = home, phrases
        if home:
            _log.info("the home has %s", home)
