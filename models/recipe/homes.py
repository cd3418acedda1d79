"""Before `cases`: made-up commands for a made-up home, in quiet, in noise and beside another voice."""

import argparse
import json
import random
import re
from pathlib import Path

import numpy as np
import soundfile

from edgestt.features.logmel import SAMPLE_RATE
from models.recipe.augment import load
from models.recipe.corpora import Clip, audio_files, read_manifest, write_manifest
from models.recipe.items import item_command
from models.recipe.rooms import in_room, room, with_background
from models.recipe.voices import Voices

AREAS = ["Attic", "Cellar", "Study", "Studio", "Pantry", "Laundry", "Guest Room", "Dining Room", "Loft", "Lounge"]
_ENTITIES = {
    "light": ["Reading Lamp", "Niamh's Lamp", "Govee Strip", "Spot 4", "Spot 5", "Lantern"],
    "switch": ["Kettle", "Heater", "Tasmota Plug", "Fish Tank", "Sprinkler"],
    "cover": ["Skylight", "Awning", "Shutters"],
    "lock": ["Side Door", "Garden Gate"],
    "media_player": ["Roku", "Denon", "Radio"],
    "scene": ["Dinner", "Good Night"],
    "todo": ["Groceries", "Chores"],
}
# Names that the decoder has seldom met.
_ENTITIES["light"] += ["Yeelight", "Nanoleaf", "Tradfri", "Lifx Beam", "Wiz Orb", "Siobhan's Desk", "Foyer Sconce"]
_ENTITIES["switch"] += ["Aqara Relay", "Shelly Uno", "Kasa Mini", "Meross", "Dyson", "Zojirushi", "Eve Aqua", "Aga"]
_ENTITIES["media_player"] += ["Onkyo", "Wiim", "Kodi", "Tivo", "Naim Muso"]
DOMAINS = {name: domain for domain, names in _ENTITIES.items() for name in names}
_FREE_TEXTS = {
    "item": "rice, lentils, olive oil, tin foil, flour, quinoa, basil, kitchen roll, light bulbs, soy sauce and leeks",
    "task": "water the plants, call the plumber, hoover the stairs, descale the kettle, pay the rent, mow the lawn",
    "timer": "eggs, tea, laundry, bread, pizza, yoga, roast, noodles, nap",
    "message": "lunch is ready, the taxi is here, it is time for bed, somebody is at the door, we leave in a moment",
    "music": "some jazz, moonlight sonata, the four seasons, sea shanties, rain sounds, piano music, the morning news",
}
_COMMANDS = (
    *("turn (on|off) the {light}", "switch (on|off) the {switch}", "turn the {switch} (on|off)"),
    *("turn (on|off) (all the|the) lights in the {area}", "{area} lights (on|off)", "(open|close) the {cover}"),
    *("(lock|unlock) the {lock}", "is the {lock} (locked|unlocked)", "(pause|resume) the {media_player}"),
    *("set the {light} to (red|green|blue|white)", "set the {light} brightness to {number} percent"),
    *("(set|start) a timer for {number} (minutes|seconds)", "add {number} minutes to the timer", "activate {scene}"),
    *("what is the temperature in the {area}", "what time is it", "set the volume to {number} percent"),
    *("(add {item} to|put {item} on) the Groceries list", "add {task} to my Chores list", "play {music}"),
    *("start a {number} minute timer called {timer}", "(broadcast|announce) {message}"),
)
# None of these may cause an action.
_OTHER_SPEECH = (
    *("don't (lock|unlock) the {lock}", "what if I turn (on|off) the {switch}", "never open the {cover}"),
    *("turn (on|off) the lights in the (chapel|stable|gallery)", "turn on the (toaster|beacon|blender)"),
    *("set the {light} to (sparkle|rainbow)", "I turned (on|off) the {switch} yesterday"),
    *("switch off the (meter|geyser|sauna|Miele|Roomba|dryer|Tesla|aquarium)", "pause the (Bose|Xbox|cooker|Yamaha)"),
)
_NUMBERS = (5, 10, 13, 14, 15, 16, 17, 18, 19, 25, 30, 40, 45, 50, 60, 70, 80, 90)
CONDITIONS = ("quiet", "room and noise", "television", "talked over")
_ITEM_SHARE = 0.1
_OTHER_SHARE = 0.25


def _filled(template: str, chance: random.Random) -> str:
    lists = _ENTITIES | {"area": AREAS, "number": list(map(str, _NUMBERS))}
    lists |= {name: texts.split(", ") for name, texts in _FREE_TEXTS.items()}
    chosen = re.sub(r"\((.*?)\)", lambda choice: chance.choice(choice[1].split("|")), template)
    return re.sub(r"\{(\w+)\}", lambda name: chance.choice(lists[name[1]]), chosen)


def any_command(chance: random.Random) -> str:
    return _filled(chance.choice(_COMMANDS), chance)


def write_home(folder: Path) -> str:
    (folder / "home.json").write_text(json.dumps({"entities": DOMAINS, "areas": AREAS}))
    return str(folder / "home.json")


def _any_sentence(chance: random.Random) -> str:
    if chance.random() < _OTHER_SHARE:
        return _filled(chance.choice(_OTHER_SPEECH), chance)
    return item_command(chance) if chance.random() < _ITEM_SHARE else any_command(chance)


def _in_condition(
    speech: np.ndarray, condition: str, noise: np.ndarray, talker: np.ndarray, chance: random.Random
) -> np.ndarray:
    if condition != "quiet":
        speech = in_room(speech, room(chance))
    if condition == "room and noise":
        speech = with_background(speech, noise, chance.uniform(6, 18))
    elif condition == "television":
        margin = round(chance.uniform(0.4, 2) * SAMPLE_RATE)
        speech = with_background(speech, talker, chance.uniform(15, 22), margin)
    elif condition == "talked over":
        speech = with_background(speech, talker[SAMPLE_RATE:], chance.uniform(4, 12))
    return np.asarray(speech / np.abs(speech).max() / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the clips, their manifest.tsv and the home.json go")
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="Piper .onnx files")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of recordings that training never used")
    parser.add_argument("--talkers", type=Path, required=True, help="a manifest of speech for the background")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    chance, noises, talkers = random.Random(args.seed), audio_files(args.noise), list(read_manifest(args.talkers))
    voices, clips = Voices(args.voices, chance), []
    args.folder.mkdir(parents=True, exist_ok=True)
    write_home(args.folder)
    for number in range(args.count):
        clip = Clip(
            args.folder / f"{number:05}.wav", _any_sentence(chance), speaker=CONDITIONS[number % len(CONDITIONS)]
        )
        backgrounds = load(chance.choice(noises)), load(chance.choice(talkers).path)
        soundfile.write(
            clip.path, _in_condition(voices.say(clip.sentence), clip.speaker, *backgrounds, chance), SAMPLE_RATE
        )
        clips.append(clip)
    write_manifest(args.folder / "manifest.tsv", clips)


if __name__ == "__main__":
    main()
