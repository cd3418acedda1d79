"""Optional, after step 1: cut single words and pairs out of training clips, digits above all.

Read speech has few utterances so short. The words' times are model-labelled, by PocketSphinx's forced alignment.
"""

import argparse
import collections
import random
import re
from pathlib import Path

import numpy as np
import soundfile
from pocketsphinx import Decoder

from edgestt.features.logmel import HOP, SAMPLE_RATE
from models.recipe.augment import load
from models.recipe.commands import DIGITS
from models.recipe.corpora import Clip, read_manifest, write_manifest

_SHORTEST_FRAMES = 22
_OTHERS_PER_CLIP = 1
_MOST_OF_ONE_TEXT = 150


def _aligned(aligner: Decoder, sentence: str, samples: np.ndarray) -> list[tuple[str, int, int]]:
    """Each word with its first frame and the one after its last; nothing if the dictionary lacks a word."""
    if not all(map(aligner.lookup_word, sentence.split())):
        return []
    aligner.set_align_text(sentence)
    aligner.start_utt()
    aligner.process_raw((np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
    aligner.end_utt()
    found = [(re.sub(r"\(.*", "", each.word), each.start_frame, each.end_frame + 1) for each in aligner.seg() or []]
    return [each for each in found if each[0][:1].isalpha()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the clips and their manifest.tsv go")
    parser.add_argument("manifests", type=Path, nargs="+", help="training manifests")
    args = parser.parse_args()

    chance, aligner, excerpts = random.Random(0), Decoder(lm=None, loglevel="FATAL"), list[Clip]()
    counts: collections.Counter[str] = collections.Counter()
    args.folder.mkdir(parents=True, exist_ok=True)
    for clip in (clip for manifest in args.manifests for clip in read_manifest(manifest)):
        if not any(word in DIGITS and counts[word] < _MOST_OF_ONE_TEXT for word in clip.sentence.split()):
            continue
        words = _aligned(aligner, clip.sentence, samples := load(clip.path))
        digits = [at for at, word in enumerate(words) if word[0] in DIGITS]
        spans = [
            words[at : at + 1] for at in digits + chance.sample(range(len(words)), min(len(words), _OTHERS_PER_CLIP))
        ]
        spans += [words[at : at + 2] for at in digits if chance.random() < 0.3]
        for span in spans:
            text, start, stop = " ".join(word for word, _, _ in span), span[0][1], span[-1][2]
            if stop - start >= _SHORTEST_FRAMES and counts[text] < _MOST_OF_ONE_TEXT:
                counts[text] += 1
                excerpts.append(Clip(args.folder / f"{len(excerpts):05}.wav", text, clip.speaker))
                soundfile.write(excerpts[-1].path, samples[start * HOP : stop * HOP], SAMPLE_RATE)
    write_manifest(args.folder / "manifest.tsv", excerpts)


if __name__ == "__main__":
    main()
