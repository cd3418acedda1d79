"""Turn what users give for a stream into a vocabulary. Recent ones are kept, so that giving one again is cheap."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from edgestt.decoding.hotwords import MOST_LETTERS, HotWords, checked_hot_words, parse_hot_words
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError, check_types
from edgestt.families.model import Model
from edgestt.lm.grammar import Grammar
from edgestt.lm.load import open_scorer
from edgestt.text.languages import language_of
from edgestt.text.spoken import Speller

NO_SCORER = "none"
_KEPT = 8
_MARK_BOOST = 10.0

Phrases = str | os.PathLike[str] | Iterable[str]
# A phrase list or a home. It gives a grammar for a vocabulary's language, if it has one.
GrammarSource = Callable[[Vocabulary], Grammar | None]


@dataclass(frozen=True)
class VocabularySpec:
    """A vocabulary as it was given, before its language is known."""

    boosts: tuple[tuple[str, float], ...] = ()
    phrases: GrammarSource | None = None
    fall_back: bool = False

    def changed(
        self, hot_words: HotWords | None, phrases: Phrases | GrammarSource | None, fall_back: bool | None
    ) -> "VocabularySpec":
        check_types(Iterable, hot_words=hot_words)
        spec = self if hot_words is None else replace(self, boosts=tuple(parse_hot_words(hot_words).items()))
        if callable(phrases):
            spec = replace(spec, phrases=phrases)
        elif phrases is not None:
            from edgestt.decoding.phrases.syntax import PhraseList

            check_types(Iterable | os.PathLike, phrases=phrases)
            spec = replace(spec, phrases=PhraseList.read(phrases))
        if fall_back and spec.phrases is None:
            raise ConfigError("falling back on free text needs a phrase list to fall back from")
        return spec if fall_back is None else replace(spec, fall_back=bool(fall_back))

    def for_dictation(self, language: str | None) -> "VocabularySpec":
        """With the names of that language's marks among its hot words."""
        from edgestt.text.spoken_marks import spoken_marks

        if self.phrases:
            raise ConfigError("dictation is free text, so it cannot go with a phrase list")
        if not (marks := spoken_marks().get(language_of(language or ""))):
            return self
        boosts = {" ".join(mark.words): _MARK_BOOST for mark in marks.marks}
        return replace(self, boosts=tuple((boosts | dict(self.boosts)).items()))


class Vocabularies:
    """The cache of vocabularies for one recognizer."""

    def __init__(self, model: Model, scorer: str | os.PathLike[str] | None) -> None:
        path = scorer
        if model.first_pass:
            path = model.first_pass.scorer if scorer is None else scorer
        elif scorer not in (None, NO_SCORER):
            raise ConfigError(f"{model.name} has no CTC search, so it cannot use a scorer; give it hot words")
        self._alphabet = model.alphabet
        self._scorer = None if path is None or path == NO_SCORER else open_scorer(Path(path), model.alphabet)
        self._plain = functools.lru_cache(_KEPT)(self._new_plain)
        self._grammar = functools.lru_cache(_KEPT)(self._new_grammar)
        self._recent: dict[tuple[VocabularySpec, str | None], Vocabulary] = {}
        self._lock = threading.Lock()

    def of(self, spec: VocabularySpec, language: str | None) -> Vocabulary:
        key = (spec, language)
        with self._lock:
            vocabulary = self._recent.pop(key, None)
        vocabulary = vocabulary or self._new(spec, language)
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

    def _new_grammar(self, phrases: GrammarSource, language: str | None) -> Grammar | None:
        return phrases(self._plain(language))

    def _new(self, spec: VocabularySpec, language: str | None) -> Vocabulary:
        plain = self._plain(language)
        return replace(
            plain,
            hot_words=checked_hot_words(dict(spec.boosts), plain.speller, plain.alphabet),
            phrases=self._grammar(spec.phrases, language) if spec.phrases else None,
            fall_back=spec.fall_back,
        )
