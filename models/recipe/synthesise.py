"""Optional, before step 1: a corpus of digits, single words and commands in synthetic voices."""

import argparse
import random
import subprocess
import wave
from pathlib import Path

from piper import PiperVoice, SynthesisConfig

from edgestt.lm.load import open_scorer
from edgestt.system.files import data_folder
from edgestt.text.alphabet import Alphabet
from models.recipe.commands import DIGITS, commands, confusable, repeated_digits, verb_first, wake_like
from models.recipe.corpora import Clip, read_manifest, write_manifest
from models.recipe.design import ALPHABET, SCORER
from models.recipe.household import Household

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


def _short_words(texts: list[str]) -> list[str]:
    return sorted({word for text in texts for word in text.split() if len(word) < 8})


def _short_sentences(texts: list[str], count: int, chance: random.Random) -> list[str]:
    words, twentieth = _short_words(texts), count // 20
    sentences = chance.choices(DIGITS, k=twentieth) + chance.sample(words, twentieth)
    sentences += [repeated_digits(chance) for _ in range(twentieth)]
    sentences += [wake_like(_NAMES + words[::40], chance) for _ in range(2 * twentieth)]
    sentences += [confusable(chance) for _ in range(5 * twentieth)]
    sentences += [verb_first(words, chance) for _ in range(6 * twentieth)]
    return [*sentences, *commands(count - len(sentences), chance)]


def _household_sentences(texts: list[str], count: int, chance: random.Random) -> list[str]:
    """Some are the openings of ordinary texts, so that a synthetic voice does not give a command away."""
    words, twentieth, models = _short_words(texts), count // 20, data_folder("models")
    foods = Path(__file__).with_name("foods.txt").read_text(encoding="utf-8").split()
    household = Household(words, foods, open_scorer(models / "en-small" / SCORER, Alphabet.of(ALPHABET)), chance)
    sentences = [" ".join(text.split()[: chance.randint(3, 8)]) for text in chance.choices(texts, k=2 * twentieth)]
    sentences += [household.near_miss() for _ in range(3 * twentieth)]
    sentences += [confusable(chance) for _ in range(twentieth)]
    sentences += [verb_first(words, chance) for _ in range(2 * twentieth)]
    return sentences + [household.command() for _ in range(count - len(sentences))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the clips and their manifest.tsv go")
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="Piper .onnx files")
    parser.add_argument("--words-from", type=Path, required=True, help="a training manifest to draw single words from")
    parser.add_argument("--count", type=int, default=3000, help="clips in all")
    parser.add_argument("--household", action="store_true", help="say Home Assistant's sentences, for `finetune`")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    chance = random.Random(args.seed)
    texts = [clip.sentence for clip in read_manifest(args.words_from)]
    new_sentences = _household_sentences if args.household else _short_sentences
    sentences = new_sentences(texts, args.count, chance)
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
