"""The figures that we promise, on the scoring sets."""

import difflib

import numpy as np
import pytest
import soundfile

import edgestt
from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.metrics import ErrorRates, edit_distance
from tests.support.command import json_lines
from tests.support.data import RATE, SENTENCES, SPEECH, samples

pytestmark = pytest.mark.default_model

DIGITS = [str(digit) for digit in range(10)]
SIZES = {"test-clean": (200, 4110), "common-voice": (100, 895), "digits": (120, 120)}


def word_errors(folder, *flags):
    (report,) = json_lines("eval", folder / "manifest.tsv", "--json", *flags)
    assert (report["files"], report["words"]) == SIZES[folder.name]
    return report["wer"]


def written_errors(recognizer, folder, live):
    """As Whisper's own results are scored."""
    normalise = pytest.importorskip("whisper_normalizer.english").EnglishTextNormalizer()
    errors = words = 0
    for entry in read_manifest(folder / "manifest.tsv"):
        expected = normalise(entry.sentence).split()
        errors += edit_distance(expected, normalise(recognizer.transcribe(entry.path, live=live).written).split())
        words += len(expected)
    return errors / words


@pytest.mark.parametrize("live", [False, True])
def test_word_errors_on_the_example_speech(recognizer, live):
    assert written_errors(recognizer, SPEECH, live) <= 0.08


def test_word_errors_on_the_example_speech_with_one_pass(one_pass):
    assert written_errors(one_pass, SPEECH, live=False) <= 0.15


@pytest.mark.parametrize("decibels", [20, 10])
def test_the_example_speech_in_white_noise(recognizer, decibels):
    rates, chance = ErrorRates(), np.random.default_rng(0)
    for name, sentence in SENTENCES.items():
        speech = samples(name) / 32768
        noise = chance.normal(0, speech.std() * 10 ** (-decibels / 20), len(speech))
        rates.add(sentence, recognizer.transcribe(speech + noise, sample_rate=RATE).text)
        assert recognizer.transcribe(noise, sample_rate=RATE).text == ""
    assert rates.cer <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "most", "live_gap"),
    [("test-clean", 0.044, 0.01), ("common-voice", 0.103, 0.01), ("dictation", 0.061, 0.013)],
)
def test_word_errors_with_both_passes(shared, recognizer, name, most, live_gap):
    on_files = written_errors(recognizer, shared / "speech" / name, live=False)
    live = written_errors(recognizer, shared / "speech" / name, live=True)
    assert on_files <= most
    assert live <= on_files + live_gap


@pytest.mark.slow
def test_word_errors_on_conversation(shared, recognizer):
    assert written_errors(recognizer, shared / "speech/conversation", live=False) <= 0.19


@pytest.mark.slow
def test_word_errors_on_read_speech_with_one_pass(shared):
    on_files = word_errors(shared / "speech/test-clean", "--passes", 1)
    assert on_files <= 0.077
    live = word_errors(shared / "speech/test-clean", "--passes", 1, "--live")
    assert live <= on_files + 0.02


@pytest.mark.slow
def test_word_errors_with_no_scorer(shared):
    assert word_errors(shared / "speech/test-clean", "--scorer", "none", "--beam-width", 1) <= 0.30


def test_word_errors_on_home_microphones_with_one_pass(shared):
    assert word_errors(shared / "speech/common-voice", "--passes", 1) <= 0.21


@pytest.mark.slow
def test_word_errors_on_digits(shared, tmp_path):
    (tmp_path / "digits.txt").write_text("\n".join(DIGITS))
    assert word_errors(shared / "speech/digits", "--scorer", shared / "coqui/digits.scorer") <= 0.1
    for passes in (1, 2):
        assert word_errors(shared / "speech/digits", "--phrases", tmp_path / "digits.txt", "--passes", passes) <= 0.14


@pytest.mark.slow
@pytest.mark.parametrize("passes", [1, 2])
def test_other_speech_does_not_match_a_phrase_list(shared, passes):
    commands = ["[please] (turn|switch) (on|off) the (light|fan)", "stop", "yes", "no", "what time is it", *DIGITS]
    recognizer = edgestt.Recognizer(phrases=commands, passes=passes)
    entries = read_manifest(shared / "speech/test-clean/manifest.tsv")
    matches = {entry.sentence: text for entry in entries if (text := recognizer.transcribe(entry.path).text)}
    assert matches == {"did not the dancing amuse you no": "no"}  # That answer stands alone, after a second's pause.


@pytest.mark.parametrize("live", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_music_gives_no_words(shared, recognizer, live):
    pieces = sorted((shared / "speech/music").iterdir())
    assert [recognizer.transcribe(path, live=live).text for path in pieces] == ["", ""]


def test_words_start_where_the_first_pass_has_them(shared, recognizer, one_pass):
    distances = []
    for entry in read_manifest(shared / "speech/test-clean/manifest.tsv")[::20]:
        final, first = (each.transcribe(entry.path).words for each in (recognizer, one_pass))
        blocks = difflib.SequenceMatcher(a=[w.word for w in final], b=[w.word for w in first]).get_matching_blocks()
        distances += [final[a + n].start - first[b + n].start for a, b, size in blocks for n in range(size)]
    assert len(distances) > 100 and np.abs(distances).max() <= 0.2


@pytest.mark.parametrize("delegate", ["native", "tflite", "opencl"])
def test_a_coqui_model_agrees_with_its_own_runtime(request, shared, trained_coqui, delegate):
    if delegate == "opencl":
        request.getfixturevalue("opencl")
    recognizer, rates = edgestt.Recognizer(trained_coqui, delegate=delegate), ErrorRates()
    for entry in read_manifest(shared / "coqui/armspeech-reference.tsv"):
        rates.add(entry.sentence, recognizer.transcribe(entry.path).text)
    assert rates.cer <= 0.07


def test_an_unclear_command_is_not_taken_for_noise(shared, recognizer):
    (entry,) = (
        each for each in read_manifest(shared / "home/manifest.tsv") if each.sentence == "activate Mood Lighting"
    )
    speech = np.pad(soundfile.read(entry.path, dtype="int16")[0], 48_000)
    audio = (speech + np.random.default_rng(0).normal(0, 10, len(speech))).astype(np.int16)
    assert recognizer.transcribe(audio, sample_rate=16_000, live=True).text.startswith("activate")
