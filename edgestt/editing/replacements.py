"""Replacements: a user's own spelling for words that are heard wrongly, or that the model cannot write."""

import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edgestt.decoding.hotwords import MOST_HOT_WORDS, HotWord
from edgestt.decoding.spelling import Spellings
from edgestt.decoding.tokens.words import spread
from edgestt.errors import ConfigError, check_types, naming
from edgestt.results import Segment, Word, splits_a_figure, with_words
from edgestt.system.textfile import read_text, without_remarks
from edgestt.text.normalise import check_well_formed, normalise, without_accents, without_controls
from edgestt.text.punctuation import capitalised, has_stop, marks_around
from edgestt.text.scripts import split_words
from edgestt.text.spoken import Speller


@dataclass(frozen=True, eq=False)
class Replacements:
    """For each text that may be heard, the one to write."""

    written: Mapping[str, str]

    @classmethod
    def read(cls, given: "str | os.PathLike[str] | Mapping[str, str] | Replacements") -> "Replacements":
        if isinstance(given, Replacements):
            return given
        check_types(str | os.PathLike | Mapping, replace=given)
        pairs = dict(_checked(*pair) for pair in given.items()) if isinstance(given, Mapping) else dict(_lines(given))
        if len(pairs) > MOST_HOT_WORDS:
            raise ConfigError(f"there are {len(pairs)} replacements; at most {MOST_HOT_WORDS} are supported")
        return cls(pairs)

    def __call__(self, segment: Segment) -> Segment:
        """Both forms of its text change, and so do the slots that hold such words."""
        words, slots = list(segment.words), dict(segment.slots)
        found = self._spellings(segment.language).find([word.word for word in words])
        for start, stop, own in reversed(found):
            if splits_a_figure(words, start, stop):
                continue
            heard = marks_around(_written(words[start:stop]))[1]
            pattern = re.compile(rf"(?<!\w){re.escape(heard)}(?!\w)")
            slots = {name: own.written.join(pattern.split(value)) for name, value in slots.items()}
            words[start:stop] = _replaced(words[start:stop], own.written, before=_written(words[:start]))
        return replace(with_words(segment, words), slots=slots) if found else segment

    @functools.cached_property
    def _by_language(self) -> dict[str | None, Spellings]:
        return {}

    def _spellings(self, language: str | None) -> Spellings:
        if language not in self._by_language:
            speller = Speller(language or "en")
            self._by_language[language] = Spellings(
                [HotWord(written, _readings(heard, speller), boost=0) for heard, written in self.written.items()]
            )
        return self._by_language[language]


def _readings(heard: str, speller: Speller) -> tuple[str, ...]:
    """English is heard with no accents."""
    readings = speller.readings(heard)
    return (*readings, *map(without_accents, readings if speller.language == "en" else ()))


def _written(words: Sequence[Word]) -> str:
    return " ".join(word.written for word in words if word.written)


def _replaced(old: Sequence[Word], new: str, before: str) -> list[Word]:
    """The marks around them stay, and so does a sentence's capital."""
    opening, heard, closing = marks_around(_written(old))
    spoken = split_words(normalise(new)) or [new]
    if new.islower() and heard[:1].isupper() and (not before or has_stop(before) or before.endswith("\n")):
        new = capitalised(new)
    written = opening + new + (closing.removeprefix(".") if new.endswith(".") else closing)
    words = spread(spoken, written, old[0].start, old[-1].end, min(word.confidence for word in old))
    if len(words) == len(old):
        words = [replace(word, start=was.start, end=was.end) for word, was in zip(words, old, strict=True)]
    return [replace(word, speaker=old[0].speaker) for word in words]


def _lines(path: str | os.PathLike[str]) -> Iterator[tuple[str, str]]:
    seen: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(read_text(Path(path)).split("\n"), 1):
        if text := without_remarks(line).strip():
            with naming(f"{os.fspath(path)}, line {number}", ConfigError):
                heard, written = _checked(*text.partition("=")[::2])
                first_number, first = seen.setdefault(normalise(heard), (number, written))
                if first != written:
                    raise ConfigError(f"line {first_number} already replaces {heard!r:.60}; keep one of the two")
            yield heard, written


def _checked(heard: object, written: object) -> tuple[str, str]:
    if not (isinstance(heard, str) and isinstance(written, str) and normalise(heard) and written.strip()):
        raise ConfigError("a replacement needs the words that are heard and what to write, as in `engine x = nginx`")
    check_well_formed(heard + written)
    return heard.strip(), " ".join(without_controls(written).split())
