"""Speaker labels: how many words go to the wrong speaker, in joined conversations and in real ones, and the cost."""

import argparse
import collections
import functools
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer, Word
from edgestt.evaluate.manifest import read_manifest
from edgestt.output.console import table
from edgestt.system import host
from models.recipe.rooms import in_room, room, with_background

_TURN_SECONDS = (2, 10)
_TURNS_PER_SPEAKER = 4
_PAUSE_SECONDS = (0.0, 0.5)
_LEVEL_DECIBELS = 3  # Each speaker is up to so much louder or softer than the usual.
_HISS_DECIBELS = 30


@dataclass(frozen=True)
class Turn:
    speaker: str
    start: float
    end: float


@dataclass(frozen=True)
class Conversation:
    samples: np.ndarray
    turns: list[Turn]

    @property
    def speaker_count(self) -> int:
        return len({turn.speaker for turn in self.turns})


def joined_conversations(manifest: Path, count: int, seed: int) -> Iterator[Conversation]:
    """Of two to five LibriSpeech readers, who all sit in one made-up room."""
    chance, clips = random.Random(seed), collections.defaultdict(list)
    for entry in read_manifest(manifest):
        clips[entry.path.name.split("-")[0]].append(entry.path)
    for number in range(count):
        readers = chance.sample(sorted(clips), 2 + number % 4)
        yield _joined({reader: _voice(clips[reader], chance) for reader in readers}, chance)


def _voice(clips: list[Path], chance: random.Random) -> np.ndarray:
    speech = np.concatenate([pcm(path) for path in chance.sample(clips, min(len(clips), 10))])
    return np.asarray(speech / speech.std() * 0.03 * 10 ** (chance.uniform(-_LEVEL_DECIBELS, _LEVEL_DECIBELS) / 20))


def _joined(voices: dict[str, np.ndarray], chance: random.Random) -> Conversation:
    order: list[str] = []
    while len(order) < _TURNS_PER_SPEAKER * len(voices):
        next_round = chance.sample(sorted(voices), len(voices))
        order += next_round if next_round[:1] != order[-1:] else []
    pieces, turns, seconds = [], [], 0.0
    for speaker in order:
        length, pause = (round(chance.uniform(*limits) * RATE) for limits in (_TURN_SECONDS, _PAUSE_SECONDS))
        pieces += [voices[speaker][:length], np.zeros(pause)]
        voices[speaker] = np.roll(voices[speaker], -length)
        turns.append(Turn(speaker, seconds, seconds + length / RATE))
        seconds += (length + pause) / RATE
    speech = in_room(np.concatenate(pieces), room(chance))
    hiss = np.random.default_rng(chance.getrandbits(32)).standard_normal(len(speech))
    return Conversation(with_background(speech, hiss, _HISS_DECIBELS), turns)


def recorded_conversations(rttm: Path) -> Iterator[Conversation]:
    """Each recording is a FLAC file beside the RTTM file."""
    turns = collections.defaultdict(list)
    for _, name, _, start, length, _, _, speaker, *_ in map(str.split, rttm.read_text().splitlines()):
        turns[name].append(Turn(speaker, float(start), float(start) + float(length)))
    for name, each in turns.items():
        yield Conversation(pcm(rttm.with_name(f"{name}.flac")) / 32768, each)


def wrong_words(words: Sequence[Word], turns: Sequence[Turn]) -> tuple[int, int]:
    """How many are wrong, of how many that one person said alone, once labels and people are best paired."""
    people = sorted({turn.speaker for turn in turns})
    labels = list(dict.fromkeys(word.speaker for word in words))
    counts = np.zeros((len(labels), len(people)), np.int64)
    for word in words:
        speaking = {turn.speaker for turn in turns if turn.start <= (word.start + word.end) / 2 < turn.end}
        if len(speaking) == 1:
            counts[labels.index(word.speaker), people.index(speaking.pop())] += 1
    return int(counts.sum() - counts[linear_sum_assignment(counts, maximize=True)].sum()), int(counts.sum())


def _row(recognizer: Recognizer, conversations: Iterable[Conversation], is_counted: bool, live: bool) -> list[str]:
    totals = collections.Counter[str]()
    seconds = all_seconds = 0.0
    for each in conversations:
        speakers = each.speaker_count if is_counted else "auto"
        result = recognizer.transcribe(each.samples, sample_rate=RATE, speakers=speakers, live=live)
        wrong, words = wrong_words(result.words, each.turns)
        is_right = len({word.speaker for word in result.words}) == each.speaker_count
        totals.update(wrong=wrong, words=words, right_counts=is_right, conversations=1)
        seconds, all_seconds = seconds + result.stages["speakers"], all_seconds + result.compute_seconds
    return [
        f"{totals['wrong'] / totals['words']:.1%} of {totals['words']}",
        f"{totals['right_counts']} of {totals['conversations']}",
        f"{seconds / (all_seconds - seconds):.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", type=Path, help="a manifest of LibriSpeech clips")
    parser.add_argument("rttm", type=Path, help="who speaks when in the real conversations")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--live", action="store_true")
    args = parser.parse_args()

    recognizer = Recognizer(threads=1)
    joined = functools.partial(joined_conversations, args.readers, args.count, args.seed)
    recorded = list(recorded_conversations(args.rttm))
    rows = [
        ["", "words with the wrong speaker", "right counts", "time added"],
        ["joined, true count", *_row(recognizer, joined(), is_counted=True, live=args.live)],
        ["joined, auto", *_row(recognizer, joined(), is_counted=False, live=args.live)],
        ["real, true count", *_row(recognizer, recorded, is_counted=True, live=args.live)],
        ["real, auto", *_row(recognizer, recorded, is_counted=False, live=args.live)],
    ]
    print(f"One core of {host.describe()}\n{table(rows)}")


if __name__ == "__main__":
    main()
