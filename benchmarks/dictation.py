"""Dictation in made-up voices: how many spoken marks come out right, how many nouns are changed, and what it costs."""

import argparse
import csv
import difflib
import random
import re
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE
from edgestt import Recognizer
from edgestt.system import host
from models.recipe.rooms import in_room, room
from models.recipe.voices import Voices

_NAMES = {
    ",": ["comma"],
    ".": ["period", "full stop"],
    "?": ["question mark"],
    "!": ["exclamation mark", "exclamation point"],
    ":": ["colon"],
    ";": ["semicolon"],
    "\n": ["new line"],
    "\n\n": ["new paragraph"],
}
_TOKEN = re.compile(r"[\w']+|\n+|[,.?!:;](?!\w)")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def as_spoken(text: str, chance: random.Random) -> str:
    """Half of the speakers pause a little after each mark."""
    pause = chance.choice(["", ","])
    return " ".join(chance.choice(_NAMES[each]) + pause if each in _NAMES else each for each in tokens(text)).strip(",")


def marks_in_place(expected: str, found: str) -> int:
    matcher = difflib.SequenceMatcher(None, tokens(expected), tokens(found), autojunk=False)
    kept = [token for at, _, size in matcher.get_matching_blocks() for token in tokens(expected)[at : at + size]]
    return sum(token in _NAMES for token in kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="Piper's .onnx files")
    parser.add_argument("--texts", type=Path, default=Path(__file__).with_suffix(".tsv"))
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    chance, recognizer = random.Random(args.seed), Recognizer(args.model, language="en", threads=1)
    voices = Voices(args.voices, chance)
    marks = right = added = nouns = changed = 0
    seconds = np.zeros(2)
    with args.texts.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        text = row["text"].replace("\\n", "\n")
        samples = voices.say(as_spoken(text, chance))
        samples = in_room(samples, room(chance)) if chance.random() < 0.3 else samples
        plain, result = (
            recognizer.transcribe(samples, sample_rate=RATE, live=True, dictation=on) for on in (False, True)
        )
        seconds += (plain.compute_seconds, result.compute_seconds)
        expected_count, found_count = (sum(each in _NAMES for each in tokens(one)) for one in (text, result.written))
        in_place = marks_in_place(text, result.written)
        if row["kind"] == "noun":
            nouns, changed = nouns + 1, changed + (found_count > expected_count)
        else:
            marks, right, added = marks + expected_count, right + in_place, added + found_count - in_place
        if not expected_count == found_count == in_place:
            print(f"{text!r}\n  came as {result.written!r}")
    print(f"{right} of {marks} marks are right, and {added} others were added; {changed} of {nouns} nouns were changed")
    print(f"dictation adds {seconds[1] / seconds[0] - 1:.0%} to the time on one core of {host.describe()}")


if __name__ == "__main__":
    main()
