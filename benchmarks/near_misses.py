"""Whether a phrase list lets its own sentences through in noise, and keeps out those that differ by one word.

The speech is made up on the spot, in Piper's and Flite's voices.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, pcm
from benchmarks.rooms import with_background
from benchmarks.voices import Voices
from edgestt import Recognizer
from edgestt.audio.folders import audio_files

# In each <listed/other>, only the first is on the list.
_TEMPLATES = (
    "turn <on/off> the reading lamp",
    "switch the heater <off/on>",
    "please turn <off/on> all the lights in the cellar",
    "<lock/unlock> the side door",
    "<unlock/lock> the garden gate",
    "set a timer for <fifteen/fifty> minutes",
    "set the blinds to <sixty/sixteen> percent",
    "warm the <bedroom/bathroom> to <thirteen/thirty> degrees",
    "turn on the fan in the <ballroom/boardroom>",
    "dim the lights in the <pantry/laundry>",
    "<open/close> the skylight in the <study/studio>",
    "turn the radio <up/down> a little",
    "<start/stop> the dishwasher",
    "a large <latte/lager> with <oat/goat> milk and <two/ten> sugars",
)
_NOISE_DECIBELS = 10


def sentence(template: str, changed: int | None = None) -> str:
    """As it is listed, or with the other word in one of its places."""
    pieces = template.replace(">", "<").split("<")
    for place, pair in enumerate(pieces[1::2]):
        pieces[2 * place + 1] = pair.split("/")[place == changed]
    return "".join(pieces)


PHRASES = [sentence(template) for template in _TEMPLATES]


def clips(voices: list[Path], noise: Path, count: int, seed: int) -> Iterator[tuple[str, np.ndarray]]:
    """So many listed sentences in noise, and as many near misses, of which half are in noise too."""
    chance, noises = random.Random(seed), audio_files(noise)
    speakers = Voices(voices, chance)
    for number in range(2 * count):
        template = _TEMPLATES[number // 2 % len(_TEMPLATES)]
        text = sentence(template, changed=chance.randrange(template.count("<")) if number % 2 else None)
        speech = speakers.say(text)
        if text in PHRASES or chance.random() < 0.5:
            speech = with_background(speech, pcm(chance.choice(noises)) / 32768, _NOISE_DECIBELS)
        yield text, speech


def report(recognizer: Recognizer, said: list[tuple[str, np.ndarray]]) -> str:
    heard = [(text, recognizer.transcribe(speech, sample_rate=RATE, live=True).text) for text, speech in said]
    matched = [found == text for text, found in heard if text in PHRASES]
    forced = [bool(found) for text, found in heard if text not in PHRASES]
    return f"{sum(matched)} of {len(matched)} listed sentences match; {sum(forced)} of {len(forced)} near misses do"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="Piper .onnx files")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of recordings that training never used")
    parser.add_argument("--count", type=int, default=112)
    parser.add_argument("--seed", type=int, default=8, help="the margins were fitted with 0 to 5")
    args = parser.parse_args()
    said = list(clips(args.voices, args.noise, args.count, args.seed))
    for passes in (2, 1):
        print(f"--passes {passes}: {report(Recognizer(phrases=PHRASES, passes=passes), said)}")


if __name__ == "__main__":
    main()
