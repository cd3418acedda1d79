"""Speaker labels: how many words go to the wrong speaker, in made-up conversations and in real ones, and the cost."""

import argparse
import collections
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer, Word
from edgestt.output.console import table
from edgestt.system import host
from models.recipe.conversations import Conversation, Readers, Turn, conversation
from models.recipe.corpora import read_manifest

_SECONDS = (30, 180)


def made_up(readers: Readers, speaker_counts: Iterable[int], is_call: bool, seed: int) -> Iterator[Conversation]:
    """In a call, all are of one sex."""
    chance = random.Random(seed)
    for count in speaker_counts:
        seconds = chance.uniform(*_SECONDS)
        yield conversation(readers.voices(count, seconds, is_call, chance), seconds, is_call, chance)


def recorded_conversations(rttm: Path) -> Iterator[Conversation]:
    """Each recording is a FLAC file beside the RTTM file."""
    turns = collections.defaultdict(list)
    for _, name, _, start, length, _, _, speaker, *_ in map(str.split, rttm.read_text().splitlines()):
        turns[name].append(Turn(speaker, float(start), float(start) + float(length)))
    for name, each in turns.items():
        yield Conversation(pcm(rttm.with_name(f"{name}.flac")) / 32768, each)


def wrong_words(words: Sequence[Word], truth: Conversation) -> tuple[int, int]:
    """How many are wrong, of how many that one person said alone, once labels and people are best paired."""
    people = sorted({turn.speaker for turn in truth.turns})
    labels = list(dict.fromkeys(word.speaker for word in words))
    counts = np.zeros((len(labels), len(people)), np.int64)
    for word in words:
        if person := truth.speaker_at((word.start + word.end) / 2):
            counts[labels.index(word.speaker), people.index(person)] += 1
    return int(counts.sum() - counts[linear_sum_assignment(counts, maximize=True)].sum()), int(counts.sum())


def _row(recognizer: Recognizer, conversations: Iterable[Conversation], is_counted: bool, live: bool) -> list[str]:
    totals = collections.Counter[str]()
    seconds = all_seconds = 0.0
    for each in conversations:
        speakers = each.speaker_count if is_counted else "auto"
        result = recognizer.transcribe(each.samples, sample_rate=RATE, speakers=speakers, live=live)
        wrong, words = wrong_words(result.words, each)
        totals.update(
            wrong=wrong, words=words, right_counts=len(result.speakers) == each.speaker_count, conversations=1
        )
        seconds, all_seconds = seconds + result.stages["speakers"], all_seconds + result.compute_seconds
    return [
        f"{totals['wrong'] / totals['words']:.1%} of {totals['words']}",
        f"{totals['right_counts']} of {totals['conversations']}",
        f"{seconds / (all_seconds - seconds):.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", type=Path, help="a manifest of LibriSpeech clips")
    parser.add_argument("sexes", type=Path, help="LibriSpeech's SPEAKERS.TXT")
    parser.add_argument("rttm", type=Path, help="who speaks when in the real conversations")
    parser.add_argument("--share", type=float, default=1.0, help="of the made-up conversations to run")
    parser.add_argument("--model")
    parser.add_argument("--live", action="store_true")
    args = parser.parse_args()

    recognizer = Recognizer(args.model, threads=1)
    clips = [replace(clip, speaker=clip.path.name.split("-")[0]) for clip in read_manifest(args.readers)]
    readers, recorded = Readers(clips, args.sexes), list(recorded_conversations(args.rttm))
    sets = {
        "real, true count": (recorded, True),
        "real, auto": (recorded, False),
        "calls of two, auto": (made_up(readers, [2] * round(60 * args.share), is_call=True, seed=0), False),
        "one reader, auto": (made_up(readers, [1] * round(40 * args.share), is_call=True, seed=1), False),
        "rooms of 3 to 5, auto": (made_up(readers, [3, 4, 5] * round(5 * args.share), is_call=False, seed=2), False),
    }
    rows = [[title, *_row(recognizer, each, is_counted, args.live)] for title, (each, is_counted) in sets.items()]
    heading = ["", "words with the wrong speaker", "right counts", "time added"]
    print(f"One core of {host.describe()}\n{table([heading, *rows])}")


if __name__ == "__main__":
    main()
