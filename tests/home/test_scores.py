"""The figures that we publish for spoken commands, with room: floats round differently on each CPU."""

import csv
import json
import re
import sys

import pytest
import soundfile

from edgestt import Recognizer
from tests.support.command import edgestt
from tests.support.server import serving, text_for

pytestmark = [pytest.mark.default_model, pytest.mark.slow]


def scored(shared, log_folder, *flags, name=".", language="en"):
    with serving(log_folder, *flags) as (uri, _):
        done = edgestt(shared / "home/score.py", uri, shared / "home" / name, language, command=[sys.executable])
    return json.loads(done.stdout)


def test_commands_as_free_text(shared, tmp_path):
    assert scored(shared, tmp_path, "--style", "written")["work"] >= 75


@pytest.mark.parametrize(
    ("name", "model", "language", "fewest_working", "most_wrong"),
    [
        (".", "en-small", "en", 102, 2),
        ("television", "en-small", "en", 15, 2),
        ("talked-over", "en-small", "en", 12, 2),
        ("french", "whisper-base", "fr", 35, 2),
        (".", "en-tiny", "en", 95, 3),
        (".", "parakeet", "en", 99, 2),
        ("french", "parakeet", "fr", 39, 2),
    ],
)
def test_commands_in_their_home(shared, tmp_path, name, model, language, fewest_working, most_wrong):
    flags = ("--home", shared / "home" / name / "home.json", "--model", model, "--language", language)
    counts = scored(shared, tmp_path, *flags, name=name, language=language)
    assert counts["work"] >= fewest_working and counts["wrong_actions"] <= most_wrong, counts


def test_coffee_orders_in_kitchen_noise(shared):
    folder, understood = shared / "home/orders", 0
    rows = csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
    expected = {row["path"]: set(row["values"].split("; ")) for row in rows}
    lines = (folder / "phrases.txt").read_text().splitlines()
    choices = [choice for line in lines for choice in re.findall(r"\((.*?)\)", line)[2:]]  # After "give me", "a".
    values = {value for choice in choices for value in choice.split("|")}
    pattern = "|".join(sorted(values, key=len, reverse=True))
    recognizer = Recognizer(phrases=folder / "phrases.txt")
    for name, wanted in expected.items():
        text = recognizer.transcribe(folder / name, live=True).text
        understood += set(re.findall(rf"\b(?:{pattern})\b", text)) == wanted
    assert understood >= 66


@pytest.mark.parametrize(
    ("clip", "home", "model", "language", "text"),
    [
        ("fifty", "../home/home.json", "en-small", "en", "set a timer for 50 minutes"),
        ("number-sign-name", "home-en.json", "en-small", "en", "turn on Plug #2"),
        ("chinese-command", "home-zh.json", "whisper-base", "zh-CN", "\u5173\u95ed\u53a8\u623f\u7684\u706f"),
        ("spanish-degrees", "home-es.json", "whisper-base", "es", "pon la temperatura a 21,5 grados"),
    ],
)
def test_numbers_signs_and_scripts_come_as_the_sentences_have_them(shared, tmp_path, clip, home, model, language, text):
    audio, rate = soundfile.read(shared / f"faults/{clip}.flac", dtype="int16")
    with serving(tmp_path, "--home", shared / "faults" / home, "--model", model, "--language", language) as (uri, _):
        assert text_for(uri, audio, rate, language=language) == text
