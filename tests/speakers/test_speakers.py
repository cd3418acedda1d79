"""Speaker labels on real voices."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from edgestt import ConfigError, EdgeSTTError, Recognizer, format_result
from edgestt.evaluate.manifest import read_manifest
from edgestt.families.classifiers import classifiers_in
from edgestt.speakers.clusters import CLASSIFIER
from edgestt.system.files import data_folder
from tests.support.command import edgestt
from tests.support.data import CLIP, RATE, samples, silence

pytestmark = pytest.mark.default_model


@pytest.fixture(scope="module")
def interview(shared):
    """Two readers in turn, twice."""
    entries = read_manifest(shared / "speech/test-clean/manifest.tsv")
    other = [soundfile.read(entry.path, dtype="int16")[0][: 5 * RATE] for entry in entries[-2:]]
    turns = [samples("dashwood"), other[0], samples("selfish"), other[1]]
    return np.concatenate([part for turn in turns for part in (turn, silence(0.2))])


def turns_of(segments):
    speakers = [segment.speaker for segment in segments]
    return [speaker for at, speaker in enumerate(speakers) if speakers[at - 1 : at] != [speaker]]


@pytest.mark.parametrize(("speakers", "live"), [(2, False), ("auto", False), ("auto", True)])
def test_speakers_are_numbered_by_their_first_words_and_change_no_text(recognizer, interview, speakers, live):
    result = recognizer.transcribe(interview, sample_rate=RATE, speakers=speakers, live=live)
    assert turns_of(result.segments) == ["Speaker 1", "Speaker 2"] * 2
    assert result.text == recognizer.transcribe(interview, sample_rate=RATE, live=live).text
    assert result.placement["speakers"] == "native" and result.stages["speakers"] > 0


@pytest.mark.parametrize(("speakers", "live"), [("Ann,Bob", False), (["Ann", "Bob"], True)])
def test_they_can_be_named(recognizer, interview, speakers, live):
    result = recognizer.transcribe(interview, sample_rate=RATE, speakers=speakers, live=live)
    assert turns_of(result.segments) == ["Ann", "Bob"] * 2


def test_every_format_shows_them(recognizer, interview):
    result = recognizer.transcribe(interview, sample_rate=RATE, speakers=2)
    for form in ("text", "srt", "vtt", "md"):
        assert "Speaker 2" in format_result(result, form), form
    assert {each["speaker"] for each in json.loads(format_result(result, "json"))["segments"]} == {
        "Speaker 1",
        "Speaker 2",
    }


def test_rttm_has_ten_fields_whatever_the_files_name(tmp_path):
    shutil.copy(CLIP, tmp_path / "my call.wav")
    (line,) = edgestt(
        "transcribe", tmp_path / "my call.wav", "--speakers", "auto", "--format", "rttm"
    ).stdout.splitlines()
    kind, _, _, start, length, *rest = line.split()
    assert (kind, len(rest)) == ("SPEAKER", 5) and 0 <= float(start) < 1 < float(length) < len(samples()) / RATE


@pytest.mark.parametrize("speakers", [0, 13, 1.5, True, "many"])
def test_a_wrong_count_is_refused(recognizer, speakers):
    with pytest.raises(ConfigError, match="from 1 to 12"):
        recognizer.stream(speakers=speakers)


def test_a_model_with_no_speaker_head_is_refused(small_coqui):
    with pytest.raises(EdgeSTTError, match="speaker"):
        Recognizer(small_coqui, speakers=2)


@pytest.mark.slow
def test_one_person_stays_one_speaker(recognizer, shared):
    for entry in read_manifest(shared / "speech/dictation/manifest.tsv"):
        assert turns_of(recognizer.transcribe(entry.path, speakers="auto").segments) == ["Speaker 1"]


def test_four_voices_in_short_turns_are_not_taken_for_one(recognizer, shared):
    assert 3 <= len(recognizer.transcribe(shared / "default-faults/four-voices.opus", speakers="auto").speakers) <= 4


def test_a_real_conversation_of_two_has_two_speakers(recognizer, shared):
    assert len(recognizer.transcribe(shared / "speech/conversation/dev00.flac", speakers="auto").speakers) == 2


@pytest.mark.parametrize("model", ["en-small", "en-tiny"])
def test_a_whitened_heads_classifier_serves_that_head_alone(model, tmp_path):
    shipped = classifiers_in(data_folder("models") / model)[CLASSIFIER]
    assert shipped.weights != classifiers_in(tmp_path)[CLASSIFIER].weights
