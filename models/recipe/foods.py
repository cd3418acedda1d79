"""Apart from the other steps: list WordNet's one-word names for food and drink."""

import argparse
import collections
import re
from collections.abc import Iterator
from pathlib import Path

_FOOD_FILE = "13"  # The number of the lexicographer file noun.food.
_COMMON_COUNT = 15


def _food_lemmas(nouns: Path) -> Iterator[str]:
    """A synset's line has its offset, file, type and count of lemmas, and then each lemma with a number after it."""
    for line in nouns.read_text(encoding="utf-8").splitlines():
        fields = line.split()
        if not line.startswith(" ") and fields[1] == _FOOD_FILE:
            count = int(fields[3], 16)
            yield from fields[4 : 4 + 2 * count : 2]


def _common_in_other_senses(sense_counts: Path) -> set[str]:
    """Such as "piece" and "white". A line has a sense's key, its number, and how often a tagged corpus uses it."""
    lead = collections.Counter[str]()
    for line in sense_counts.read_text(encoding="utf-8").splitlines():
        key, _, count = line.split()
        lemma, sense = key.split("%")
        is_food = sense.split(":")[1] == _FOOD_FILE
        lead[lemma] += -int(count) if is_food else int(count)
    return {lemma for lemma, count in lead.items() if count >= _COMMON_COUNT}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="WordNet 3.0's folder, which Debian has in wordnet-base")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    lemmas = _food_lemmas(args.wordnet / "data.noun")
    words = {lemma.lower() for lemma in lemmas if re.fullmatch("[A-Za-z]{3,}", lemma)}
    words -= _common_in_other_senses(args.wordnet / "cntlist.rev")
    args.output.write_text("".join(f"{word}\n" for word in sorted(words)), encoding="utf-8")


if __name__ == "__main__":
    main()
