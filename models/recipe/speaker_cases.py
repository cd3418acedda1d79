"""Before `classifiers`: cluster made-up conversations, and note each merge's features and whether it was due."""

import argparse
import collections
import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from edgestt import Recognizer
from edgestt.families.classifiers import Features
from edgestt.features.logmel import SAMPLE_RATE
from edgestt.speakers import labelling
from edgestt.speakers.clustering import cluster_words, ever_fewer_clusters
from edgestt.speakers.clusters import CLASSIFIER
from edgestt.speakers.embedding import WordEmbeddings
from edgestt.speakers.wanted import MOST_SPEAKERS
from models.recipe.conversations import CHAT, INTERVIEW, SPEECHES, Conversation, Readers, conversation
from models.recipe.corpora import Clip, read_manifest

_SPEAKER_COUNTS = (1, 2, 2, 1, 2, 3, 2, 4)
_FEWEST_CLIPS = 20
_CLIP_SHARES = (0.1, 0.25, 1)
_STYLES = (CHAT, CHAT, CHAT, CHAT, INTERVIEW, SPEECHES)
_CALL_SHARE = 0.75
_LONG_EVERY = 41
_LONG_SECONDS = 500


def conversations(clips: list[Clip], sexes: Path, count: int) -> Iterator[Conversation]:
    """Some have few clips to draw on, so a voice passes from one day's recording to another's, as a real one drifts."""
    chance = random.Random(0)
    for number in range(count):
        seconds = 15 * 12 ** chance.random() if number % _LONG_EVERY else _LONG_SECONDS
        speaker_count = _SPEAKER_COUNTS[number % len(_SPEAKER_COUNTS)]
        share = chance.choice(_CLIP_SHARES) if number % _LONG_EVERY else 1
        by_reader = itertools.groupby(clips, key=lambda clip: clip.speaker)
        drawn = [clip for _, own in by_reader for clip in _some(list(own), share, chance)]
        voices = Readers(drawn, sexes).voices(speaker_count, seconds, are_alike=True, chance=chance)
        yield conversation(voices, seconds, chance.random() < _CALL_SHARE, chance, style=chance.choice(_STYLES))


def _some(clips: list[Clip], share: float, chance: random.Random) -> list[Clip]:
    return chance.sample(clips, max(_FEWEST_CLIPS // 2, round(share * len(clips))))


def merges(words: WordEmbeddings, speaker_count: int) -> Iterator[tuple[Features, bool]]:
    """Down to the first one too many."""
    for clusters in ever_fewer_clusters(words, MOST_SPEAKERS):
        if len(clusters) >= max(2, speaker_count):
            yield clusters.features(), len(clusters) > speaker_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a file of JSON lines")
    parser.add_argument("readers", type=Path, nargs="+", help="manifests of LibriSpeech clips")
    parser.add_argument("--sexes", type=Path, required=True, help="LibriSpeech's SPEAKERS.TXT")
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--count", type=int, default=700)
    args = parser.parse_args()

    clips = [clip for manifest in args.readers for clip in read_manifest(manifest)]
    clip_counts = collections.Counter(clip.speaker for clip in clips)
    clips = sorted(
        (clip for clip in clips if clip_counts[clip.speaker] >= _FEWEST_CLIPS), key=lambda clip: clip.speaker
    )
    recognizer = Recognizer(args.model, threads=1)
    with args.output.open("w", buffering=1) as output:
        for made in conversations(clips, args.sexes, args.count):
            with mock.patch.object(labelling, "cluster_words", wraps=cluster_words) as clustering:
                recognizer.transcribe(made.samples, sample_rate=SAMPLE_RATE, speakers=1)
            for features, is_due in merges(clustering.call_args.args[0], made.speaker_count):
                case = {"classifier": CLASSIFIER, "kind": "conversation", "features": features, "answer": is_due}
                print(json.dumps(case), file=output)


if __name__ == "__main__":
    main()
