"""Turn what users give for a stream into a vocabulary. Recent ones are kept, so that giving one again is cheap."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from edgestt.decoding.hotwords import MOST_LETTERS, HotWords, checked_hot_words, parse_hot_words
from edgestt.decoding.phrases import PhraseLines, Phrases, phrase_grammar, phrase_lines
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError, check_types
from edgestt.families.model import Model
from edgestt.lm.grammar import Grammar
from edgestt.lm.load import open_scorer
from edgestt.text.spoken import Speller

NO_SCORER = "none"
_KEPT = 8

# The server's own phrases: a grammar for a vocabulary's language, if it has one.
GrammarSource = Callable[[Vocabulary], Grammar | None]


@dataclass(frozen=True)
class Wishes:
    """A vocabulary as it was given, before its language is known. `phrases` may be a list's name and its lines."""

    boosts: tuple[tuple[str, float], ...] = ()
    phrases: PhraseLines | GrammarSource | None = None
    fall_back: bool = False

    def changed(
        self, hot_words: HotWords | None, phrases: Phrases | GrammarSource | None, fall_back: bool | None
    ) -> "Wishes":
        check_types(Iterable, hot_words=hot_words)
        wishes = self if hot_words is None else replace(self, boosts=tuple(parse_hot_words(hot_words).items()))
        if callable(phrases):
            wishes = replace(wishes, phrases=phrases)
        elif phrases is not None:
            check_types(Iterable | os.PathLike, phrases=phrases)
            wishes = replace(wishes, phrases=phrase_lines(phrases))
        if fall_back and wishes.phrases is None:
            raise ConfigError("falling back on free text needs a phrase list to fall back from")
        return wishes if fall_back is None else replace(wishes, fall_back=bool(fall_back))


class Vocabularies:
    """One recognizer's."""

    def __init__(self, model: Model, scorer: str | os.PathLike[str] | None) -> None:
        if model.acoustic is None and scorer not in (None, NO_SCORER):
            raise ConfigError(f"{model.name} hears no letters, so it cannot use a scorer; give it hot words")
        path = model.scorer if scorer is None else scorer
        self._alphabet = model.alphabet
        self._scorer = None if path is None or path == NO_SCORER else open_scorer(Path(path), model.alphabet)
        self._plain = functools.cache(self._new_plain)
        self._grammar = functools.lru_cache(_KEPT)(self._new_grammar)
        self._recent: dict[tuple[Wishes, str | None], Vocabulary] = {}
        self._lock = threading.Lock()

    def of(self, wishes: Wishes, language: str | None) -> Vocabulary:
        key = (wishes, language)
        with self._lock:
            vocabulary = self._recent.pop(key, None)
        vocabulary = vocabulary or self._new(wishes, language)
        with self._lock:
            while self._recent and self._is_full(vocabulary):
                del self._recent[next(iter(self._recent))]
            self._recent[key] = vocabulary
        return vocabulary

    def _is_full(self, newcomer: Vocabulary) -> bool:
        letters = sum(each.hot_word_letters for each in (newcomer, *self._recent.values()))
        return len(self._recent) >= _KEPT or letters > MOST_LETTERS

    def _new_plain(self, language: str | None) -> Vocabulary:
        return Vocabulary(self._alphabet, Speller(language, self._alphabet), self._scorer)

    def _new_grammar(self, phrases: PhraseLines | GrammarSource, language: str | None) -> Grammar | None:
        plain = self._plain(language)
        return phrases(plain) if callable(phrases) else phrase_grammar(*phrases, plain.alphabet, plain.speller)

    def _new(self, wishes: Wishes, language: str | None) -> Vocabulary:
        plain = self._plain(language)
        return replace(
            plain,
            hot_words=checked_hot_words(dict(wishes.boosts), plain.speller, plain.alphabet),
            phrases=self._grammar(wishes.phrases, language) if wishes.phrases else None,
            fall_back=wishes.fall_back,
        )
