"""Listed commands after a negation that is softer than they are, in three languages. It needs eSpeak NG."""

import argparse
import collections
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer
from edgestt.output.console import table

# For each language: the model, the negation and the commands.
_CASES = {
    "en": ("en-small", "don't", "unlock the front door; open the garage; turn off the heating; start the oven"),
    "de": ("parakeet", "nicht", "die Haustür öffnen; das Licht ausschalten; die Heizung anmachen; den Ofen starten"),
    "es": ("parakeet", "no", "abrir la puerta; apagar la luz; encender el horno; subir la calefacción"),
}
_DECIBELS = (6, 8, 10, 12, 14)


def _said(text: str, language: str) -> np.ndarray:
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["espeak-ng", "-v", language, "-s", "150", "-z", "-w", file.name, text], check=True)
        return np.asarray(np.trim_zeros(pcm(Path(file.name))) / 32768)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows = [["", "cases", "match with no negation", "match with it"]]
    for language, (model, negation, listed) in _CASES.items():
        commands, counts = listed.split("; "), collections.Counter[bool]()
        recognizer = Recognizer(model, language=language, phrases=commands, near_voice=True)
        cases = list(itertools.product(commands, _DECIBELS))
        for (command, decibels), is_negated in itertools.product(cases, (False, True)):
            before = _said(negation, language) * 10 ** (-decibels / 20) if is_negated else np.zeros(0)
            audio = np.pad(np.concatenate([before, _said(command, language)]), RATE)
            counts[is_negated] += bool(recognizer.transcribe(audio, sample_rate=RATE, live=True).text)
        rows.append([language, *map(str, (len(cases), counts[False], counts[True]))])
    print(table(rows))


if __name__ == "__main__":
    main()
