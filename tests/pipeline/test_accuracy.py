"""The figures that we promise, on the scoring sets."""

import pytest

import edgestt
from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.metrics import ErrorRates, edit_distance
from tests.support.command import json_lines

DIGITS = [str(digit) for digit in range(10)]
SIZES = {"test-clean": (200, 4110), "common-voice": (100, 894), "digits": (120, 120)}


def test_edit_distance_counts_each_kind_of_error():
    pairs = [("kitten", "sitting"), ("", "abc"), ("abc", ""), ("ab", "ba")]
    assert [edit_distance(*pair) for pair in pairs] == [3, 3, 3, 2]


def word_errors(folder, *flags):
    (report,) = json_lines("eval", folder / "manifest.tsv", "--json", *flags)
    assert (report["files"], report["words"]) == SIZES[folder.name]
    return report["wer"]


def test_word_errors_on_read_speech(shared):
    on_files = word_errors(shared / "speech/test-clean")
    assert on_files <= 0.085
    assert word_errors(shared / "speech/test-clean", "--live") <= on_files + 0.025


def test_word_errors_with_no_scorer(shared):
    assert word_errors(shared / "speech/test-clean", "--scorer", "none", "--beam-width", 1) <= 0.30


def test_word_errors_on_home_microphones(shared):
    assert word_errors(shared / "speech/common-voice") <= 0.25


def test_word_errors_on_digits(shared, tmp_path):
    (tmp_path / "digits.txt").write_text("\n".join(DIGITS))
    assert word_errors(shared / "speech/digits", "--scorer", shared / "coqui/digits.scorer") <= 0.1
    assert word_errors(shared / "speech/digits", "--phrases", tmp_path / "digits.txt") <= 0.1


def test_other_speech_does_not_match_a_phrase_list(shared):
    recognizer = edgestt.Recognizer(phrases=DIGITS)
    entries = read_manifest(shared / "speech/test-clean/manifest.tsv")
    assert [entry.path for entry in entries if recognizer.transcribe(entry.path).text] == []


@pytest.mark.parametrize("delegate", ["native", "tflite", "opencl"])
def test_a_coqui_model_agrees_with_its_own_runtime(request, shared, trained_coqui, delegate):
    if delegate == "opencl":
        request.getfixturevalue("opencl")
    recognizer, rates = edgestt.Recognizer(trained_coqui, delegate=delegate), ErrorRates()
    for entry in read_manifest(shared / "coqui/armspeech-reference.tsv"):
        rates.add(entry.sentence, recognizer.transcribe(entry.path).text)
    assert rates.cer <= 0.07
