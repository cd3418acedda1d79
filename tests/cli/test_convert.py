import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import ConfigError, format_result
from edgestt.output.formats import FORMATS
from edgestt.output.saved import read_transcripts
from tests.support.command import edgestt
from tests.support.data import CLIP
from tests.support.results import result_of, segment_of

TALK = result_of(
    [segment_of("Um, ask Lucas.", 0, speaker="Speaker 1"), segment_of("The the end.", 3, speaker="Speaker 2")]
)


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talk.json").write_text(format_result(TALK, "json", file="my talk.mp3"))
    return tmp_path / "talk.json"


@pytest.mark.default_model
def test_every_format_is_what_transcribe_writes(tmp_path):
    def outputs(stem):
        return [part for each in FORMATS.values() for part in ("--output", tmp_path / f"{stem}{each.suffix}")]

    edgestt("transcribe", CLIP, "--speakers", "Ann,", *outputs("first"))
    edgestt("convert", tmp_path / "first.json", *outputs("second"))
    for each in FORMATS.values():
        first, second = ((tmp_path / f"{stem}{each.suffix}").read_text() for stem in ("first", "second"))
        assert first == second and "Ann" in first


def test_names_replacements_and_fillers(talk):
    talk.with_name("own").write_text("lucas = \u0141ukasz")
    flags = ["--speakers", "Ann, Bob", "--replace", talk.with_name("own"), "--remove-fillers", "--format", "md"]
    assert edgestt("convert", talk, *flags).stdout == (
        "# my talk\n\nLength: 0:00:05\n\n**0:00:00 Ann** Ask \u0141ukasz.\n\n**0:00:03 Bob** The end.\n"
    )
    assert "Speaker 1, Speaker 2" in edgestt("convert", talk, "--speakers", "Ann", status=1).stderr


def test_a_folder_and_a_batch_go_into_one_markdown_file_despite_a_bad_file(talk, tmp_path):
    batch = [format_result(TALK, "json", file=name) for name in ("a.wav", "b.wav")]
    talk.with_name("batch.jsonl").write_text(
        "".join(json.dumps(json.loads(each), indent=1) for each in batch), "utf-16"
    )
    talk.with_name("broken.json").write_text("{")
    done = edgestt("convert", tmp_path, "--output", tmp_path / "all.md", status=1)
    headings = [line for line in (tmp_path / "all.md").read_text().splitlines() if line.startswith("#")]
    assert headings == ["# a", "# b", "# my talk"] and "broken.json: it is not valid JSON" in done.stderr


def test_nothing_is_replaced_unasked(talk):
    assert "also an input" in edgestt("convert", talk, "--output", talk, "--overwrite", status=1).stderr
    talk.with_suffix(".srt").write_text("corrected")
    assert "--overwrite" in edgestt("convert", talk, "--output", talk.with_suffix(".srt"), status=1).stderr


def test_a_correction_in_one_place_alone_is_not_dropped_in_silence(talk):
    with pytest.raises(ConfigError, match="segment 2: its text is not that of its `words`"):
        read_transcripts(talk.read_text().replace('"written": "The the end."', '"written": "The end."'))


VALUES = st.sampled_from([None, -1, 1e99, float("nan"), True, "", "a\n\x1b", "\ud800", [], [1], {}, {"a": 1}])


@given(st.sampled_from(["top", "words", "segments"]), st.integers(0, 30), VALUES)
def test_any_damaged_field_is_read_or_refused(place, number, value):
    fields = json.loads(format_result(TALK, "json"))
    damaged = fields if place == "top" else fields[place][0]
    damaged[list(damaged)[number % len(damaged)]] = value
    try:
        (transcript,) = read_transcripts(json.dumps(fields))
    except ConfigError:
        return
    for form in ("text", "json", "srt", "vtt", "md"):
        assert "end" in FORMATS[form].write(transcript) and b"\x1b" not in FORMATS[form].write(transcript).encode()


def test_python_renames_speakers():
    assert TALK.rename_speakers({"Speaker 2": "Bob"}).speakers == ("Speaker 1", "Bob")
    assert {word.speaker for word in TALK.rename_speakers(["Ann", "Ann"]).words} == {"Ann"}
    for names in ({"Ann": "Bob"}, ["Ann"], ["Ann", "B\nob"], "Ann,Bob"):
        with pytest.raises(ConfigError):
            TALK.rename_speakers(names)
    assert replace(TALK, segments=()).rename_speakers(["Ann"]).speakers == ()
