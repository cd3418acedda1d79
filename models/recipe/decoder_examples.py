"""Before `finetune`: augment and encode each clip once, and store what the decoder should write for it."""

import argparse
import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from edgestt.decoding.attention.state import SHORTLIST, AttentionDecoder, DecoderState
from edgestt.decoding.bias import HotWordTrie
from edgestt.decoding.tokens.search import TokenBeamSearch
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.features import logmel
from edgestt.features.frames import EncoderFrames
from edgestt.text.alignment import similarity
from edgestt.text.normalise import normalise
from models.recipe.augment import Augmenter, load
from models.recipe.corpora import Clip, audio_files, find_clips
from models.recipe.corrections import corrected
from models.recipe.design import STRIDE
from models.recipe.encoder import load_encoder, padded, whisper_decoder
from models.recipe.sentences import HeldOut, spell

_LIKELIEST = 24  # Tokens whose probabilities are kept, for each position.
_AUGMENTED_SHARE = 0.7
_PROMPTED_SHARE = 0.2
_NOISE_SHARE = 0.02
_JOINED_SHARE = 0.25  # With single sentences alone, the decoder would learn to stop where the speaker changes.
_MOST_NAMES = 4
_SHORTEST_NAME = 5
_LEAST_SIMILARITY = 0.5  # With less, the words cannot be heard, and the decoder would learn to invent them.
_LONGEST_SAMPLES = 16 * logmel.SAMPLE_RATE
_TALKERS = 150
_EXAMPLES_PER_FILE = 200


@dataclass(frozen=True)
class Example:
    """`tokens` end with the end of the text. Whisper's own likeliest tokens are given for each after the prompt.

    One that has no transcript only keeps the decoder as it was.
    """

    frames: torch.Tensor
    tokens: list[int]
    likeliest: torch.Tensor
    probabilities: torch.Tensor
    has_transcript: bool


class Listener:
    """The model before fine-tuning, on the product's own kernels."""

    def __init__(self, model: str) -> None:
        options = DelegateOptions(threads=torch.get_num_threads())
        self._encoder, decoder = load_encoder(model), whisper_decoder(model)
        self._encoding = start_program("native", self._encoder, options)
        networks = (replace(decoder.network, shortlist=SHORTLIST), decoder.context)
        programs = (start_program("native", each, options) for each in networks)
        self._decoder = AttentionDecoder(decoder, *programs)
        self._tokenizer = decoder.tokenizer

    def example(self, samples: np.ndarray, transcript: str | None, names: list[str]) -> Example | None:
        frames = self._encoding.run(logmel.patches(padded(samples))[0], self._encoder.initial_state()).values
        state = self._decoder.begin(EncoderFrames(frames, 0.0, frame_seconds=STRIDE * logmel.BLOCK_SECONDS))
        text = self._own_text(state, draft=normalise(transcript or ""))
        if transcript is not None:
            right = corrected(text, transcript)
            if similarity(normalise(text), normalise(right)) < _LEAST_SIMILARITY:
                return None
            text = right
        opening = [*self._tokenizer.prompt(names), *state.sot_sequence]
        tokens = [*opening, *self._tokenizer.encode(f" {text}".rstrip()), self._tokenizer.end]
        logits, _ = self._decoder.run(tokens[:-1], state.cache.empty_state)
        likeliest = torch.tensor(logits[len(opening) - 1 :]).softmax(dim=-1).topk(_LIKELIEST)
        return Example(
            frames=torch.tensor(frames).half(),
            tokens=tokens,
            likeliest=likeliest.indices,
            probabilities=likeliest.values,
            has_transcript=transcript is not None,
        )

    def _own_text(self, state: DecoderState, draft: str) -> str:
        search = TokenBeamSearch(state, HotWordTrie([]), draft, width=1)
        return self._tokenizer.decode(search.best(most_tokens=12 + len(draft) // 2).tokens).strip()


def _names(clip: Clip, clips: list[Clip], chance: random.Random) -> list[str]:
    """For a prompt: long words of other clips, and half of the time one of its own."""
    sources = chance.choices(clips, k=chance.randint(1, _MOST_NAMES))
    if chance.random() < 0.5:
        sources[chance.randrange(len(sources))] = clip
    names = []
    for source in sources:
        if words := [word for word in normalise(source.sentence).split() if len(word) >= _SHORTEST_NAME]:
            names.append(chance.choice(words).title())
    return list(dict.fromkeys(names))


def examples(listener: Listener, clips: list[Clip], noise: Path, seed: int) -> Iterator[Example | None]:
    chance = random.Random(seed)
    talkers = [load(clip.path) for clip in chance.choices(clips, k=_TALKERS)]
    augment = Augmenter([load(path) for path in audio_files(noise)], talkers, np.random.default_rng(seed))
    for clip in chance.sample(clips, len(clips)):
        if len(samples := load(clip.path)) > _LONGEST_SAMPLES:
            continue
        if chance.random() < _NOISE_SHARE:
            yield listener.example(augment.record(augment.noise(len(samples))), transcript=None, names=[])
        names = _names(clip, clips, chance) if chance.random() < _PROMPTED_SHARE else []
        transcript = clip.sentence
        if transcript and chance.random() < _JOINED_SHARE:
            for other in chance.choices(clips, k=chance.randint(1, 2)):
                joined = augment.record(augment.join([samples, load(other.path)]))
                if other.sentence and len(joined) <= _LONGEST_SAMPLES:
                    samples, transcript = joined, f"{transcript} {other.sentence}"
        heard = augment(samples) if chance.random() < _AUGMENTED_SHARE else samples
        yield listener.example(heard, transcript or None, names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the examples go; they take 100 MB for each hour")
    parser.add_argument("sources", type=Path, nargs="+", help="manifests or corpus folders")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of noise recordings")
    parser.add_argument("--exclude", type=Path, nargs="+", required=True, help="manifests of scoring and tuning sets")
    parser.add_argument("--most", type=int, help="make this many examples")
    parser.add_argument("--seed", type=int, default=0, help="another seed adds the clips again, in other conditions")
    parser.add_argument("--model", default="en-small", help="the model whose encoder and decoder to use")
    args = parser.parse_args()

    held_out = HeldOut(args.exclude)
    found = [clip for source in args.sources for clip in find_clips(source)]
    clips = [clip for clip in found if (spell(clip.sentence) or normalise(clip.sentence)) not in held_out]
    made = itertools.islice(filter(None, examples(Listener(args.model), clips, args.noise, args.seed)), args.most)
    args.folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count():
        if not (part := [vars(example) for example in itertools.islice(made, _EXAMPLES_PER_FILE)]):
            break
        torch.save(part, args.folder / f"{args.seed}-{number}.pt")


if __name__ == "__main__":
    main()
