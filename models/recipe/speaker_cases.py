"""Before `classifiers`: cluster made-up conversations, and note each merge's features and whether it was due."""

import argparse
import collections
import json
import random
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from edgestt import Recognizer
from edgestt.families.classifiers import Features
from edgestt.features.logmel import SAMPLE_RATE
from edgestt.speakers import labelling
from edgestt.speakers.clustering import cluster_words, too_many_clusters
from edgestt.speakers.clusters import CLASSIFIER, Clusters
from edgestt.speakers.embedding import WordEmbeddings
from edgestt.speakers.wanted import MOST_SPEAKERS
from models.recipe.conversations import Readers, conversation
from models.recipe.corpora import read_manifest

_SPEAKER_COUNTS = (1, 2, 2, 1, 2, 3, 2, 4)
_FEWEST_CLIPS = 20
_LONG_EVERY = 41
_LONG_SECONDS = 500


def merges(words: WordEmbeddings, speaker_count: int) -> Iterator[tuple[Features, bool]]:
    """Down to the first one too many."""
    clusters = Clusters.of(words, too_many_clusters(words, MOST_SPEAKERS))
    while len(clusters) > max(1, speaker_count - 1):
        pair = clusters.nearest_pair()
        yield clusters.features(*pair), len(clusters) > speaker_count
        clusters = clusters.merged(*pair)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a file of JSON lines")
    parser.add_argument("readers", type=Path, nargs="+", help="manifests of people whom the head has not learned")
    parser.add_argument("--sexes", type=Path, required=True, help="LibriSpeech's SPEAKERS.TXT")
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--count", type=int, default=300)
    args = parser.parse_args()

    clips = [clip for manifest in args.readers for clip in read_manifest(manifest)]
    clip_counts = collections.Counter(clip.speaker for clip in clips)
    readers = Readers([clip for clip in clips if clip_counts[clip.speaker] >= _FEWEST_CLIPS], args.sexes)
    chance, recognizer = random.Random(0), Recognizer(args.model, threads=1)
    with args.output.open("w", buffering=1) as output:
        for number in range(args.count):
            seconds = 12 * 12 ** chance.random() if number % _LONG_EVERY else _LONG_SECONDS
            count = _SPEAKER_COUNTS[number % len(_SPEAKER_COUNTS)]
            voices = readers.voices(count, seconds, are_alike=chance.random() < 0.75, chance=chance)
            made = conversation(voices, seconds, is_call=chance.random() < 0.6, chance=chance)
            with mock.patch.object(labelling, "cluster_words", wraps=cluster_words) as clustering:
                recognizer.transcribe(made.samples, sample_rate=SAMPLE_RATE, speakers=1)
            for features, is_due in merges(clustering.call_args.args[0], made.speaker_count):
                case = {"classifier": CLASSIFIER, "kind": "conversation", "features": features, "answer": is_due}
                print(json.dumps(case), file=output)


if __name__ == "__main__":
    main()
