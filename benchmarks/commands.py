"""Made-up commands for a made-up home, in quiet, in noise and beside another voice. The verifier is fitted on these.

Home Assistant's own matcher says what each answer would do.
"""

import argparse
import collections
import json
import random
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hassil import Intents, TextSlotList, recognize_best
from home_assistant_intents import get_intents

from benchmarks.contest import RATE, pcm
from benchmarks.items import item_command
from benchmarks.rooms import in_room, room, with_background
from benchmarks.voices import Voices
from edgestt import Recognizer
from edgestt.audio.folders import audio_files
from edgestt.evaluate.manifest import read_manifest
from edgestt.output.console import table
from edgestt.server.service import Service
from edgestt.server.vocabulary import ServedVocabulary, Sources
from edgestt.server.wyoming.requests import Request

_AREAS = ["Attic", "Cellar", "Study", "Studio", "Pantry", "Laundry", "Guest Room", "Dining Room", "Loft", "Lounge"]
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
_DOMAINS = {name: domain for domain, names in _ENTITIES.items() for name in names}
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
_CONDITIONS = ("quiet", "room and noise", "television", "talked over")


@dataclass(frozen=True)
class Clip:
    condition: str
    sentence: str
    samples: np.ndarray


def _filled(template: str, chance: random.Random) -> str:
    lists = _ENTITIES | {"area": _AREAS, "number": list(map(str, _NUMBERS))}
    lists |= {name: texts.split(", ") for name, texts in _FREE_TEXTS.items()}
    chosen = re.sub(r"\((.*?)\)", lambda choice: chance.choice(choice[1].split("|")), template)
    return re.sub(r"\{(\w+)\}", lambda name: chance.choice(lists[name[1]]), chosen)


def any_command(chance: random.Random) -> str:
    return _filled(chance.choice(_COMMANDS), chance)


def write_home(folder: Path) -> str:
    (folder / "home.json").write_text(json.dumps({"entities": _DOMAINS, "areas": _AREAS}))
    return str(folder / "home.json")


def _any_sentence(chance: random.Random) -> str:
    return _filled(chance.choice(_OTHER_SPEECH if chance.random() < 0.25 else _COMMANDS), chance)


def clips(
    new_sentence: Callable[[random.Random], str], voices: list[Path], noise: Path, talkers: Path, count: int, seed: int
) -> Iterator[Clip]:
    chance, noises, others = random.Random(seed), audio_files(noise), read_manifest(talkers)
    speakers = Voices(voices, chance)
    for number in range(count):
        condition = _CONDITIONS[number % len(_CONDITIONS)]
        sentence = new_sentence(chance)
        speech, talker = speakers.say(sentence), pcm(chance.choice(others).path) / 32768
        if condition != "quiet":
            speech = in_room(speech, room(chance))
        if condition == "room and noise":
            speech = with_background(speech, pcm(chance.choice(noises)) / 32768, chance.uniform(6, 18))
        elif condition == "television":
            speech = with_background(speech, talker, chance.uniform(15, 22), margin=round(chance.uniform(1, 2) * RATE))
        elif condition == "talked over":
            speech = with_background(speech, talker[RATE:], chance.uniform(4, 12))
        yield Clip(condition, sentence, np.round(speech / np.abs(speech).max() * 16_000).astype("<i2"))


class Assistant:
    """A service with the home, and the matcher behind it."""

    def __init__(self, model: str = "en-small") -> None:
        recognizer = Recognizer(model, near_voice=True, language="en")
        with tempfile.TemporaryDirectory() as folder:
            vocabulary = ServedVocabulary(recognizer, Sources(home=write_home(Path(folder))))
        self._service = Service(recognizer, vocabulary, language="en", style="written", fall_back=True)
        self._intents = Intents.from_dict(get_intents("en") or {})
        self._lists = {
            "name": TextSlotList.from_tuples([(name, name, {"domain": domain}) for name, domain in _DOMAINS.items()]),
            "area": TextSlotList.from_strings(_AREAS),
            "floor": TextSlotList.from_strings([]),
        }

    def text(self, samples: np.ndarray) -> str:
        request = Request(self._service, requested_words=[], language=None)
        request.hear(samples, RATE)
        return request.finish()[1]

    def action(self, text: str) -> object:
        context = {"area": {"value": _AREAS[-1], "text": _AREAS[-1]}}
        found = recognize_best(text, self._intents, {**self._lists}, intent_context=context, best_slot_name="name")
        return found and (
            found.intent.name,
            {name: str(slot.value).lower().strip(" .?!,") for name, slot in found.entities.items()},
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voices", type=Path, nargs="+", required=True, help="Piper .onnx files")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of recordings that training never used")
    parser.add_argument("--talkers", type=Path, required=True, help="a manifest of speech for the background")
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0, help="the limits were fitted with 1")
    parser.add_argument("--items", action="store_true", help="say only lists' items and timers' names")
    args = parser.parse_args()

    assistant, counts = Assistant(), collections.Counter[tuple[str, str]]()
    new_sentence = item_command if args.items else _any_sentence
    for clip in clips(new_sentence, args.voices, args.noise, args.talkers, args.count, args.seed):
        wanted, done = assistant.action(clip.sentence), assistant.action(assistant.text(clip.samples))
        counts[clip.condition, "commands" if wanted else "other speech"] += 1
        if done:
            counts[clip.condition, "work" if done == wanted else "wrong actions"] += 1
    columns = ["commands", "other speech", "work", "wrong actions"]
    print(table([["", *columns], *([each, *(counts[each, column] for column in columns)] for each in _CONDITIONS)]))


if __name__ == "__main__":
    main()
