"""Count the runs of letters that tell Parakeet's languages apart, in Common Voice's sentences and Home Assistant's."""

import argparse
import json
import random
import re
from pathlib import Path

import numpy as np
from home_assistant_intents import get_intents

from edgestt.families.parakeet_sources import LANGUAGES
from edgestt.system.archive import write_archive
from edgestt.text.identification import BUCKETS, STEPS_PER_NAT, trigram_buckets
from edgestt.text.normalise import normalise
from models.recipe.sentences import read_lines

_MOST_SENTENCES = 10_000
_SET_ASIDE = 10  # One sentence in so many.
_UNSEEN_SHARE = 0.03


def _household_words(language: str) -> list[str]:
    intents = get_intents(language) or {}
    texts = [
        text for intent in intents.get("intents", {}).values() for each in intent["data"] for text in each["sentences"]
    ]
    texts += [*intents.get("expansion_rules", {}).values(), *intents.get("responses", {}).get("errors", {}).values()]
    return sorted({re.sub(r"\{.*?\}+|<.*?>|[][]", "", json.dumps(text, ensure_ascii=False)) for text in texts})


def _counts(texts: list[str]) -> np.ndarray:
    return np.bincount(trigram_buckets(" ".join(texts)), minlength=BUCKETS).astype(float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="Common Voice's server/data, with a folder for each language")
    parser.add_argument("output", type=Path)
    parser.add_argument("--exclude", type=Path, nargs="+", required=True, help="manifests of the scoring sets")
    args = parser.parse_args()

    held_out, costs, tests = {normalise(line) for path in args.exclude for line in read_lines(path)}, {}, {}
    for language in LANGUAGES:
        lines = [line for path in sorted(args.sentences.glob(f"{language}*/*.txt")) for line in read_lines(path)]
        drawn = random.Random(0).sample(lines, min(len(lines), _MOST_SENTENCES))
        kept = [line for line in drawn if normalise(line) not in held_out]
        tests[language], training = kept[: len(kept) // _SET_ASIDE], kept[len(kept) // _SET_ASIDE :]
        counts = _counts(training + _household_words(language))
        unseen = max(_UNSEEN_SHARE, (counts == 1).sum() / counts.sum())  # Good and Turing's estimate.
        shares = (1 - unseen) * counts / counts.sum() + unseen / BUCKETS
        costs[language] = np.round(-STEPS_PER_NAT * np.log(shares)).astype(np.uint8)
    write_archive(args.output, costs)
    for language, lines in tests.items():
        found = [min(costs, key=lambda each: costs[each][buckets].sum()) for buckets in map(trigram_buckets, lines)]
        print(f"{language}: {found.count(language)} of {len(found)} sentences that were set aside")


if __name__ == "__main__":
    main()
