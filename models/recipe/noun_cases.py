"""Before `classifiers`: note the features of a mark's name where it is a noun, and where it is dictated."""

import argparse
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from edgestt.editing.nouns import CLASSIFIER, noun_features
from edgestt.families.shipped import MODELS
from edgestt.lm.load import open_scorer
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import normalise
from edgestt.text.spoken_marks import CLOSING, SpokenMark, spoken_marks
from models.recipe.design import ALPHABET, SCORER

_MARKS = spoken_marks()["en"]
_CLOSING = [mark for mark in _MARKS.marks if mark.kind == CLOSING]
_NAME = re.compile(rf"\b({'|'.join(' '.join(mark.words) for mark in _CLOSING)}) ")

Case = tuple[str, SpokenMark, str, str]  # Its kind, the mark, and the text before and after.


def _nouns(sentences: list[str], chance: random.Random) -> Iterator[Case]:
    """Most names are too rare in text, so they also stand in for the common ones."""
    for sentence in sentences:
        if (name := _NAME.search(sentence)) and (mark := _MARKS.at_start_of(name[1].split())):
            before, after = sentence[: name.start()].rpartition(",")[2], sentence[name.end() :]
            yield "noun", mark, before, after
            yield "noun, renamed", chance.choice(_CLOSING), before, after


def _dictated(sentences: list[str], chance: random.Random) -> Iterator[Case]:
    for sentence in sentences:
        *clauses, last = sentence.split(", ")
        if clauses:
            yield "comma", _named(",", chance), clauses[-1], last
        yield "end", _named(chance.choice([*"...?!:;", "\n"]), chance), last, chance.choice(sentences)


def _named(written: str, chance: random.Random) -> SpokenMark:
    return chance.choice([mark for mark in _CLOSING if mark.written == written])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a file of JSON lines")
    parser.add_argument("texts", type=Path, nargs="+", help="English, with a sentence on each line")
    args = parser.parse_args()

    chance = random.Random(0)
    trie = open_scorer(MODELS / "en-small" / SCORER, Alphabet.of(list(ALPHABET))).trie
    by_file = [path.read_text(encoding="utf-8").splitlines() for path in args.texts]
    nouns = list(_nouns([line for lines in by_file for line in lines], chance))
    share = 3 * len(nouns) // len(by_file)
    drawn = [line for lines in by_file for line in chance.sample(lines, min(share, len(lines)))]
    cases = [*nouns, *_dictated(drawn, chance)]
    chance.shuffle(cases)
    with args.output.open("w") as output:
        for kind, mark, *texts in cases:
            before, after = (normalise(text).split() for text in texts)
            if before and after and before[-1] not in _MARKS.determiners:
                features = noun_features(mark, before, after, _MARKS, trie)
                case = {"classifier": CLASSIFIER, "kind": kind, "features": features, "answer": "noun" in kind}
                print(json.dumps(case), file=output)


if __name__ == "__main__":
    main()
