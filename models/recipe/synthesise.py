"""Optional, before step 1: a corpus of digits, single words and commands in synthetic voices."""

import argparse
import random
import subprocess
import wave
from pathlib import Path

from piper import PiperVoice, SynthesisConfig

from models.recipe.commands import DIGITS, commands, confusable, repeated_digits, verb_first, wake_like
from models.recipe.corpora import Clip, read_manifest, write_manifest

_ACCENTS = ("en-us", "en-us", "en-gb", "en-gb-x-rp", "en-gb-scotland", "en-029", "en-gb-x-gbclan", "en-us-nyc")
_VARIANTS = (*(f"m{number}" for number in range(1, 9)), *(f"f{number}" for number in range(1, 6)), "klatt", "klatt2")
_FLITE_VOICES = ("awb", "rms", "slt", "kal16")
_SHARES = {"piper": 0.4, "flite": 0.35, "espeak": 0.25}
_NAME_LIST = """
    alexa jarvis mycroft marvin sheila rhasspy nabu siri cortana bixby robot buddy genie luna nova oscar felix
    olivia sophia isabella aurora hugo jasper juno kitt leo mabel nelson otto pixel quincy rosie stella toby ursula
    victor winston xavier yolanda zelda bumblebee porcupine snowboy gizmo butler friday edison galileo matilda
"""
_NAMES = _NAME_LIST.split()


def _espeak(sentence: str, path: Path, chance: random.Random) -> None:
    voice = f"{chance.choice(_ACCENTS)}+{chance.choice(_VARIANTS)}"
    manner = ["-s", str(chance.randint(130, 260)), "-p", str(chance.randint(20, 70))]
    subprocess.run(["espeak-ng", "-v", voice, *manner, "-w", str(path), sentence], check=True)


def _flite(sentence: str, path: Path, chance: random.Random) -> None:
    pace = f"duration_stretch={chance.uniform(0.75, 1.2):.2f}"
    voice = chance.choice(_FLITE_VOICES)
    subprocess.run(["flite", "-voice", voice, "--setf", pace, "-t", sentence, "-o", str(path)], check=True)


def _piper(voice: PiperVoice, sentence: str, path: Path, chance: random.Random) -> None:
    """The file's rate is misstated a little, which makes another speaker of the voice."""
    manner = SynthesisConfig(length_scale=chance.uniform(0.7, 1.2), noise_scale=chance.uniform(0.4, 0.9))
    chunks = voice.synthesize(sentence + chance.choice("..,!?"), manner)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, round(voice.config.sample_rate * chance.uniform(0.8, 1.1)), 0, "NONE", ""))
        file.writeframes(b"".join(chunk.audio_int16_bytes for chunk in chunks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the clips and their manifest.tsv go")
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="Piper .onnx files")
    parser.add_argument("--words-from", type=Path, required=True, help="a training manifest to draw single words from")
    parser.add_argument("--count", type=int, default=3000, help="clips in all")
    args = parser.parse_args()

    chance = random.Random(0)
    words = sorted({word for clip in read_manifest(args.words_from) for word in clip.sentence.split() if len(word) < 8})
    twentieth = args.count // 20
    sentences = chance.choices(DIGITS, k=twentieth) + chance.sample(words, twentieth)
    sentences += [repeated_digits(chance) for _ in range(twentieth)]
    sentences += [wake_like(_NAMES + words[::40], chance) for _ in range(2 * twentieth)]
    sentences += [confusable(chance) for _ in range(5 * twentieth)]
    sentences += [verb_first(words, chance) for _ in range(6 * twentieth)]
    sentences += commands(args.count - len(sentences), chance)
    voices = [PiperVoice.load(path) for path in args.voices]
    args.folder.mkdir(parents=True, exist_ok=True)
    clips = [Clip(args.folder / f"{number:05}.wav", sentence, "synthetic") for number, sentence in enumerate(sentences)]
    for clip in clips:
        (engine,) = chance.choices(list(_SHARES), list(_SHARES.values()))
        if engine == "espeak":
            _espeak(clip.sentence, clip.path, chance)
        elif engine == "flite":
            _flite(clip.sentence, clip.path, chance)
        else:
            _piper(chance.choice(voices), clip.sentence, clip.path, chance)
    write_manifest(args.folder / "manifest.tsv", clips)


if __name__ == "__main__":
    main()
