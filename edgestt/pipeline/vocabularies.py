"""Turn what users give for a stream into a vocabulary. Recent ones are kept, so that giving one again is cheap."""

import functools
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from edgestt.decoding.hotwords import HotWords, checked_hot_words, parse_hot_words
from edgestt.decoding.phrases import Phrases, phrase_grammar, phrase_lines
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError, check_types
from edgestt.families.model import Model
from edgestt.lm.grammar import Grammar
from edgestt.lm.load import open_scorer
from edgestt.text.spoken import Speller

NO_SCORER = "none"
_KEPT = 8


class Vocabularies:
    """One recognizer's. `usual` is what a stream gets for all that it does not choose itself."""

    def __init__(self, model: Model, scorer: str | os.PathLike[str] | None) -> None:
        path = model.scorer if scorer is None else scorer
        opened = None if path is None or path == NO_SCORER else open_scorer(Path(path), model.alphabet)
        self.usual = Vocabulary(model.alphabet, Speller(model.language, model.alphabet), opened)
        self._grammar = functools.lru_cache(_KEPT)(self._new_grammar)
        self._changed = functools.lru_cache(_KEPT)(_changed)

    def choose(
        self, hot_words: HotWords | None, phrases: Phrases | Grammar | None, fall_back: bool | None
    ) -> Vocabulary:
        check_types(Iterable, hot_words=hot_words)
        check_types(Iterable | os.PathLike | Grammar, phrases=phrases)
        if hot_words is None and phrases is None and fall_back is None:
            return self.usual
        grammar = phrases if phrases is None or isinstance(phrases, Grammar) else self._grammar(*phrase_lines(phrases))
        boosts = None if hot_words is None else tuple(parse_hot_words(hot_words).items())
        vocabulary: Vocabulary = self._changed(self.usual, boosts, grammar, fall_back)
        if fall_back and not vocabulary.phrases:
            raise ConfigError("falling back on free text needs a phrase list to fall back from")
        return vocabulary

    def _new_grammar(self, name: str, lines: tuple[str, ...]) -> Grammar:
        return phrase_grammar(name, lines, self.usual.alphabet, self.usual.speller)


def _changed(
    usual: Vocabulary, boosts: tuple[tuple[str, float], ...] | None, grammar: Grammar | None, fall_back: bool | None
) -> Vocabulary:
    return replace(
        usual,
        hot_words=usual.hot_words if boosts is None else checked_hot_words(dict(boosts), usual.speller, usual.alphabet),
        phrases=grammar or usual.phrases,
        fall_back=usual.fall_back if fall_back is None else bool(fall_back),
    )
