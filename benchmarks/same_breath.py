"""Commands in the same breath as the wake phrase, sent in real time and cut as Home Assistant cuts them."""

import argparse
import asyncio
import collections
import random
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import Assistant
from benchmarks.contest import RATE
from benchmarks.satellite import command_after_waking
from benchmarks.serving import serving
from models.recipe.homes import any_command, write_home
from models.recipe.rooms import in_room, room
from models.recipe.voices import Voices

_WAKE = "hey computer"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="Piper .onnx files")
    parser.add_argument("--count", type=int, default=20)
    args = parser.parse_args()

    chance, assistant, counts = random.Random(0), Assistant(), collections.Counter[str]()
    voices = Voices(args.voices, chance)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving("--wake", _WAKE, "--home", write_home(Path(folder))) as server,
    ):
        while counts["woke"] < args.count:
            sentence = any_command(chance)
            speech = np.pad(voices.say(f"{_WAKE} {sentence}"), RATE // 2)
            speech = in_room(speech, room(chance)) if counts["woke"] % 2 else speech
            samples = np.round(speech / np.abs(speech).max() * 16_000).astype("<i2")
            text = asyncio.run(command_after_waking(server.wyoming_uri, samples))
            print(f"{sentence!r}: {text!r}")
            if text is None:
                counts["did not wake"] += 1
                continue
            done = assistant.action(text)
            counts["woke"] += 1
            counts["kept the first word"] += text.lower().split()[:1] == sentence.lower().split()[:1]
            counts["became another command"] += bool(done) and done != assistant.action(sentence)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))


if __name__ == "__main__":
    main()
