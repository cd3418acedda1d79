"""Home Assistant's own sentence templates, filled with a home's names, as a grammar."""

import itertools
from collections.abc import Iterable
from typing import Any

import hassil.expression as template
from hassil import parse_sentence
from home_assistant_intents import get_intents, get_languages

from edgestt.decoding.phrases.syntax import PhraseList, add_phrases, numbers
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError
from edgestt.home.names import Home
from edgestt.lm.builder import Choice, Expression, GrammarBuilder, Meaning, Series, Shared, Slot, Values, Wildcard
from edgestt.lm.grammar import Grammar
from edgestt.text.languages import closest_tag
from edgestt.text.normalise import check_well_formed, normalise
from edgestt.text.units import decimal_sign

_MOST_PERMUTED = 5
_MOST_BRACKETS = 100
_FRACTIONS = {"halves": ["5"], "tenths": list("123456789")}

Domains = frozenset[str] | None


def compile_home(home: Home, vocabulary: Vocabulary, phrases: PhraseList | None) -> tuple[Grammar | None, list[str]]:
    """The grammar, and warnings of what it leaves out."""
    language = vocabulary.speller.language_tag or "en"
    variant = closest_tag(language, get_languages())
    intents = get_intents(variant) if variant else None
    if intents is None:
        return None, [f"Home Assistant has no sentences in the language {language!r}, so speech in it is free text"]
    warnings = []
    if unsaid := [name for name in home.names if not vocabulary.can_say(name)]:
        warnings.append(
            f"the model cannot spell {len(unsaid)} of the home's names, such as {unsaid[0]!r}; give them aliases"
        )

    builder = GrammarBuilder(vocabulary.alphabet, vocabulary.speller)
    converter = _Converter(intents, home, vocabulary)
    if phrases:
        add_phrases(
            builder, phrases, lists={name: converter.list_named(name, None) for name in ("name", "area", "floor")}
        )
    commands: list[Expression] = []
    for name, intent in intents["intents"].items():
        for group in intent["data"]:
            rules = group.get("expansion_rules", {})
            wordings = Choice([converter.sentence(text, _domains(group), rules) for text in group["sentences"]])
            fixed = [Meaning(f"{slot}={value}") for slot, value in group.get("slots", {}).items()]
            commands.append(Series([Meaning(name), *fixed, wordings]))
    for text in home.sentences:
        try:
            commands.append(Series([Meaning(text), converter.trigger(text)]))
        except ConfigError as error:
            warnings.append(f"left out the automation's sentence {text!r:.80}: {error}")
    politeness = Shared(Choice(["", converter.values(intents.get("skip_words", []))]))
    builder.add(Series([politeness, " ", Choice(commands), " ", politeness]))
    return builder.grammar(repeats=False), warnings


def _domains(group: dict[str, Any]) -> Domains:
    """The domains whose names a group of sentences takes, or None for all."""
    domains = group.get("requires_context", {}).get("domain")
    if not isinstance(domains, str | list):
        return None
    return frozenset([domains] if isinstance(domains, str) else domains)


class _Converter:
    def __init__(self, intents: dict[str, Any], home: Home, vocabulary: Vocabulary) -> None:
        self._intents = intents
        self._home = home
        self._vocabulary = vocabulary
        self._rules: dict[tuple[str, Domains], Expression] = {}
        self._lists: dict[tuple[str, Domains], Expression] = {}
        self._own_rules: dict[str, str] = {}
        self._is_trigger = False

    def sentence(self, text: str, domains: Domains, own_rules: dict[str, str]) -> Expression:
        self._own_rules, self._is_trigger = own_rules, False
        return self._convert(parse_sentence(text).expression, domains)

    def trigger(self, text: str) -> Expression:
        """An automation's sentence. Home Assistant takes each of its lists for a wildcard, whatever its name."""
        check_well_formed(text)
        if not normalise(text):
            raise ConfigError("it has no words")
        if text.count("(") + text.count("[") > _MOST_BRACKETS:
            raise ConfigError(f"it has more than {_MOST_BRACKETS} brackets")
        try:
            parsed = parse_sentence(text).expression
        except Exception as error:  # The parser raises many kinds, from AssertionError to IndexError.
            raise ConfigError("Home Assistant's parser cannot read it") from error
        self._own_rules, self._is_trigger = {}, True
        return self._convert(parsed, None)

    def values(self, texts: Iterable[str]) -> Values:
        return Values([" ".join(text.split()) for text in texts if self._vocabulary.can_say(text)])

    def list_named(self, name: str, domains: Domains) -> Expression:
        key = (name, domains if name == "name" else None)
        if key not in self._lists:
            self._lists[key] = Shared(self._new_list(*key))
        return self._lists[key]

    def _convert(self, part: template.Expression, domains: Domains) -> Expression:
        match part:
            case template.TextChunk():
                text = part.original_text
                is_spelled = self._vocabulary.alphabet.can_spell_somehow(self._vocabulary.speller.usual_reading(text))
                return text if is_spelled else Choice([])
            case template.Sequence():
                return Series([self._convert(item, domains) for item in part.items])
            case template.Alternative():
                return Choice([self._convert(item, domains) for item in part.items])
            case template.Permutation() if len(part.items) <= _MOST_PERMUTED:
                items = [Shared(Series([" ", self._convert(item, domains), " "])) for item in part.items]
                return Choice([Series(order) for order in itertools.permutations(items)])
            case template.RuleReference():
                return self._rule(part.rule_name, domains)
            case template.ListReference():
                return Slot(part.slot_name, self._slot_values(part, domains))
        raise ConfigError(f"Home Assistant's sentences hold something that we do not know: {part!r:.60}")

    def _slot_values(self, reference: template.ListReference, domains: Domains) -> Expression:
        try:
            bounds = reference.get_inline_range()
        except ValueError as error:
            raise ConfigError("a number in its range is too long") from error
        if bounds:
            return numbers(*bounds)
        return Wildcard() if self._is_trigger else self.list_named(reference.list_name, domains)

    def _rule(self, name: str, domains: Domains) -> Expression:
        text = self._own_rules.get(name) or self._intents["expansion_rules"].get(name)
        if text is None:
            raise ConfigError(f"Home Assistant has no rule <{name}>")
        key = (text, domains if "{" in text or "<" in text else None)
        if key not in self._rules:
            self._rules[key] = Shared(self._convert(parse_sentence(text).expression, domains))
        return self._rules[key]

    def _new_list(self, name: str, domains: Domains) -> Expression:
        home = self._home
        if name == "name":
            return self.values(each for each, own in home.entities.items() if domains is None or domains & set(own))
        if name in ("area", "floor"):
            return self.values(home.areas if name == "area" else home.floors)
        entry = self._intents["lists"].get(name, {})
        if "range" in entry:
            bounds = entry["range"]
            whole = numbers(bounds["from"], bounds["to"], bounds.get("step", 1))
            digits = _FRACTIONS.get(bounds.get("fractions"), [])
            sign = decimal_sign(self._vocabulary.speller.language)
            return Choice([whole, Values([f"{number}{sign}{digit}" for number in whole.values for digit in digits])])
        if "values" in entry:
            return Choice([self._list_value(value) for value in entry["values"]])
        return Wildcard()

    def _list_value(self, value: str | dict[str, Any]) -> Expression:
        said, meant = (value, value) if isinstance(value, str) else (value["in"], value["out"])
        return Series([Meaning(str(meant)), self._convert(parse_sentence(said).expression, None)])
