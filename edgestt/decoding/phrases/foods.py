"""A list's item or a timer's name is often a food, and the sentence around it gives the decoder no hint of that.

So in English such a wildcard has a class-based prior. models/recipe/foods.py lists the class.
"""

import difflib
import functools
import re
from collections.abc import Iterable

from edgestt.decoding.phrases.candidates import Candidate
from edgestt.decoding.phrases.sounds import as_sounded
from edgestt.system.files import data_folder

_LINKING_WORDS = frozenset({"a", "an", "and", "of", "some", "the"})
_LEAST_SIMILARITY = 0.6
_MOST_SIMILAR = 12  # By their spelling. The CTC scores then choose among them.
_MOST_PROPOSED = 2


def names_food(candidate: Candidate) -> bool:
    """Whether it has such a wildcard, with nothing but foods in it."""
    places = _item_places(candidate)
    return bool(places) and all(candidate.spoken[place] in _foods_and_plurals() for place in places)


def homophones_of_food(candidate: Candidate, others: Iterable[Candidate]) -> list[Candidate]:
    """If it names food: the others that only spell that another way."""
    if not names_food(candidate):
        return []
    sound = as_sounded(candidate.spoken)
    return [each for each in others if each.listed_words == candidate.listed_words and as_sounded(each.spoken) == sound]


def with_like_foods(candidate: Candidate) -> list[tuple[str, ...]]:
    """If one word keeps it from naming food: its words with a food that sounds like that one, the likeliest first."""
    spoken = candidate.spoken
    other_places = [place for place in _item_places(candidate) if spoken[place] not in _foods_and_plurals()]
    if len(other_places) != 1:
        return []
    (place,) = other_places
    texts = [(*spoken[:place], food, *spoken[place + 1 :]) for food in _like_foods(spoken[place])]
    texts.sort(key=candidate.alignment.log_probs.log_prob, reverse=True)
    return texts[:_MOST_PROPOSED]


def _item_places(candidate: Candidate) -> list[int]:
    places = (place for sentence in candidate.sentences for place in sentence.food_places)
    return [place for place in places if candidate.spoken[place] not in _LINKING_WORDS]


def _like_foods(word: str) -> list[str]:
    """Each with its plural too, if the word ends like one."""
    by_sound = _foods_by_sound()
    sound = as_sounded([word])
    similar = difflib.get_close_matches(sound.removesuffix("s"), by_sound, n=_MOST_SIMILAR, cutoff=_LEAST_SIMILARITY)
    foods = [food for each in similar for food in by_sound[each]]
    plurals = [_plural(food) for food in foods] if sound.endswith("s") else []
    return foods + plurals


def _plural(food: str) -> str:
    if re.search("[^aeiou]y$", food):
        return f"{food[:-1]}ies"
    return f"{food}es" if food.endswith(("s", "x", "ch", "sh", "ato")) else f"{food}s"


@functools.cache
def _foods() -> list[str]:
    return (data_folder("models") / "foods.txt").read_text(encoding="utf-8").split()


@functools.cache
def _foods_and_plurals() -> frozenset[str]:
    return frozenset([*_foods(), *map(_plural, _foods())])


@functools.cache
def _foods_by_sound() -> dict[str, list[str]]:
    by_sound: dict[str, list[str]] = {}
    for food in _foods():
        by_sound.setdefault(as_sounded([food]), []).append(food)
    return by_sound
