"""How many made-up commands work in a made-up home. Home Assistant's own matcher says what each answer would do."""

import argparse
import collections
import tempfile
from pathlib import Path

import numpy as np
from hassil import Intents, TextSlotList, recognize_best
from home_assistant_intents import get_intents

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer
from edgestt.output.console import table
from edgestt.server.service import Service
from edgestt.server.vocabulary import ServedVocabulary, Sources
from edgestt.server.wyoming.requests import Request
from models.recipe.corpora import read_manifest
from models.recipe.homes import AREAS, CONDITIONS, DOMAINS, write_home


class Assistant:
    """A service with the home, and the matcher behind it."""

    def __init__(self, model: str = "en-small") -> None:
        recognizer = Recognizer(model, near_voice=True, language="en")
        with tempfile.TemporaryDirectory() as folder:
            vocabulary = ServedVocabulary(recognizer, Sources(home=write_home(Path(folder))))
        self._service = Service(recognizer, vocabulary, language="en", style="written", fall_back=True)
        self._intents = Intents.from_dict(get_intents("en") or {})
        self._lists = {
            "name": TextSlotList.from_tuples([(name, name, {"domain": domain}) for name, domain in DOMAINS.items()]),
            "area": TextSlotList.from_strings(AREAS),
            "floor": TextSlotList.from_strings([]),
        }

    def text(self, samples: np.ndarray) -> str:
        request = Request(self._service, requested_words=[], language=None)
        request.hear(samples, RATE)
        return request.finish()[1]

    def action(self, text: str) -> object:
        context = {"area": {"value": AREAS[-1], "text": AREAS[-1]}}
        found = recognize_best(text, self._intents, {**self._lists}, intent_context=context, best_slot_name="name")
        return found and (
            found.intent.name,
            {name: str(slot.value).lower().strip(" .?!,") for name, slot in found.entities.items()},
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="from models.recipe.homes, with another seed than the fit's")
    parser.add_argument("--model", default="en-small")
    args = parser.parse_args()

    assistant, counts = Assistant(args.model), collections.Counter[tuple[str, str]]()
    for clip in read_manifest(args.folder / "manifest.tsv"):
        wanted, done = assistant.action(clip.sentence), assistant.action(assistant.text(pcm(clip.path)))
        counts[clip.speaker, "commands" if wanted else "other speech"] += 1
        if done:
            counts[clip.speaker, "work" if done == wanted else "wrong actions"] += 1
    columns = ["commands", "other speech", "work", "wrong actions"]
    print(table([["", *columns], *([each, *(counts[each, column] for column in columns)] for each in CONDITIONS)]))


if __name__ == "__main__":
    main()
