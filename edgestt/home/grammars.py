"""A home's grammar, from the cache. Compiling it takes a board many seconds."""

import array
import importlib.util
import json
import logging
import zlib
from pathlib import Path

import numpy as np

from edgestt.decoding.phrases.syntax import PhraseList
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.home.names import Home
from edgestt.lm.grammar import Grammar, Mark
from edgestt.system.sealed import derived_arrays

_OWN_CODE = ("home", "lm", "text", "decoding/phrases")
_LIBRARIES = ("hassil", "home_assistant_intents", "unicode_rbnf")

_log = logging.getLogger(__name__)


def home_grammar(home: Home, vocabulary: Vocabulary, phrases: PhraseList | None) -> Grammar | None:
    """`phrases` is the user's own list, which may use {name}, {area} and {floor}."""

    def build() -> list[np.ndarray]:
        from edgestt.home.sentences import compile_home

        grammar, warnings = compile_home(home, vocabulary, phrases)
        fields: dict[str, object] = {"warnings": warnings}
        if grammar:
            marks = [[mark.kind, mark.text] for mark in grammar.marks]
            fields |= {"start": grammar.start, "marks": marks, "has_wildcards": grammar.has_wildcards}
        return [np.frombuffer(json.dumps(fields).encode(), np.uint8), np.array(grammar.nodes if grammar else [], "I")]

    spelling = ascii((vocabulary.speller.language_tag, vocabulary.alphabet.labels))
    kind = f"home-{zlib.crc32(spelling.encode()):08x}"  # So a changed home takes the last one's place.
    text, nodes = derived_arrays(_sources(), kind, build, settings=ascii((spelling, home, phrases)))
    fields = json.loads(text.tobytes())
    for warning in fields["warnings"]:
        _log.warning("%s", warning)
    if not len(nodes):
        return None
    return Grammar(
        alphabet=vocabulary.alphabet,
        nodes=array.array("I", nodes.tobytes()),
        start=fields["start"],
        marks=[Mark(*each) for each in fields["marks"]],
        has_wildcards=fields["has_wildcards"],
        names=frozenset(home.names),
        is_home=True,
    )


def _sources() -> list[Path]:
    """The code that compiles it."""
    package = Path(__file__).parents[1]
    specs = filter(None, map(importlib.util.find_spec, _LIBRARIES))
    own = [path for folder in _OWN_CODE for path in sorted((package / folder).glob("*.py"))]
    return [*own, *(Path(spec.origin) for spec in specs if spec.origin)]
