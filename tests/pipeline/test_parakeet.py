"""Parakeet through the product. The quick tests use a tiny random model, and the slow ones the real one."""

import json
import logging
import subprocess
import sys
import types

import numpy as np
import pytest

from edgestt import ConfigError, Recognizer, format_result
from edgestt.audio.samples import read_samples
from edgestt.decoding.tokens import speech
from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.metrics import ErrorRates
from edgestt.pipeline.standalone import pipeline
from edgestt.placement import choice
from edgestt.placement.board import load_board
from edgestt.text.scripts import scripts_in
from tests.support.command import json_lines
from tests.support.data import CLIP, COMMAND_WORDS, RATE, SENTENCES, WRITTEN, samples, silence
from tests.support.parakeet import write_parakeet
from tests.support.voices import flite


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return Recognizer(write_parakeet(tmp_path_factory.mktemp("parakeet") / "tiny"))


@pytest.fixture(scope="module")
def folder(cached_model):
    return cached_model("parakeet")


@pytest.fixture(scope="module")
def parakeet(folder):
    return Recognizer(folder)


@pytest.fixture
def all_is_speech(monkeypatch):
    monkeypatch.setattr(speech, "is_speech", lambda classifier, features: True)


def test_the_size_of_the_blocks_changes_nothing_and_times_are_in_order(tiny, all_is_speech):
    audio, stream = samples(), tiny.stream(live=False)
    for block in np.array_split(audio, 37):
        stream.feed(block)
    result = stream.finish()
    times = [time for word in result.words for time in (word.start, word.end)]
    assert times and times == sorted(times) and times[-1] <= len(audio) / RATE
    assert result.segments == tiny.transcribe(audio, sample_rate=RATE).segments


@pytest.mark.parametrize("length", [1, 400, 1300])
def test_a_few_samples_are_no_error(tiny, length):
    assert tiny.transcribe(samples()[RATE:][:length], sample_rate=RATE).audio_seconds == length / RATE


@pytest.mark.parametrize(("language", "script"), [("de", "Latin"), ("ru", "Cyrillic"), ("el", "Greek")])
def test_a_language_bars_the_other_scripts(tiny, all_is_speech, language, script):
    assert scripts_in(tiny.transcribe(samples()[:RATE], sample_rate=RATE, language=language).written) == {script}


@pytest.mark.parametrize(("rtf", "has_partial"), [(0.05, True), (0.6, False)])
def test_partial_text_comes_only_with_time_to_spare_and_changes_nothing(
    tiny, all_is_speech, monkeypatch, rtf, has_partial
):
    clock = types.SimpleNamespace(monotonic=lambda: clock.seconds, seconds=0.0)
    monkeypatch.setattr(pipeline, "time", clock)
    audio, stream = samples()[: 2 * RATE], tiny.stream()
    monkeypatch.setattr(tiny._engine._pace, "rtf", rtf)  # noqa: SLF001
    stream.feed(audio)
    assert stream.partial().text == ""  # The audio came faster than it was spoken.
    clock.seconds += 2
    assert bool(stream.partial().text) == has_partial
    assert stream.finish().segments == tiny.transcribe(audio, sample_rate=RATE, live=True).segments


@pytest.mark.parametrize(
    ("board", "language", "translates", "model"),
    [
        ("rpi3", None, False, "en-small"),
        ("rpi3", "en-GB", False, "en-small"),
        ("rpi3", "de", False, "parakeet"),
        ("rpi3", "de", True, "whisper-base"),
        ("rpi3", "ja", False, "whisper-base"),
        ("rpi5", "ja", False, "whisper-small"),
        ("rpi-zero2", None, False, "en-tiny"),
        ("rpi-zero2", "de", False, "whisper-tiny"),
    ],
)
def test_the_profile_chooses_the_model_for_a_language(monkeypatch, caplog, board, language, translates, model):
    monkeypatch.setattr(choice, "spare_megabytes", lambda: 700)
    with caplog.at_level(logging.INFO, "edgestt"):
        assert choice.model_for(load_board(board), language, translates) == model
    assert (f"the model {model}, a download of" in caplog.text) == (not model.startswith("en-"))


def test_a_profile_may_list_only_known_models(tmp_path):
    (tmp_path / "mine.toml").write_text('version = 4\n[settings]\nmodels = ["parrot"]\n[[delegates]]\nname = "native"')
    with pytest.raises(ConfigError, match="lists the model 'parrot'"):
        Recognizer(board=tmp_path / "mine.toml")


@pytest.mark.slow
@pytest.mark.parametrize("language", ["de", "es"])
def test_word_errors_in_other_languages(shared, folder, language):
    manifest = shared / "speech" / language / "manifest.tsv"
    (report,) = json_lines("eval", manifest, "--model", folder, "--language", language, "--json")
    assert report["files"] == 50 and report["wer"] <= 0.055


@pytest.mark.slow
def test_joined_clips_are_heard_as_well_as_alone_and_in_their_languages(shared, parakeet):
    entries = [entry for name in ("de", "es") for entry in read_manifest(shared / "speech" / name / "manifest.tsv")[:6]]
    clips, alone, joined = [read_samples(entry.path, RATE, np.inf) for entry in entries], ErrorRates(), ErrorRates()
    for entry, clip in zip(entries, clips, strict=True):
        alone.add(entry.sentence, parakeet.transcribe(clip, sample_rate=RATE).text)
    for start, language in ((0, "de"), (6, "es")):
        result = parakeet.transcribe(np.concatenate(clips[start : start + 6]), sample_rate=RATE)
        joined.add(" ".join(entry.sentence for entry in entries[start : start + 6]), result.text)
        assert result.language == language
    assert joined.wer <= alone.wer + 0.02


@pytest.mark.slow
def test_music_and_noise_give_nothing(shared, parakeet):
    paths = [*sorted((shared / "speech/music").iterdir()), shared / "faults/kitchen.flac"]
    assert [parakeet.transcribe(path).text for path in paths] == [""] * 3


@pytest.mark.slow
@pytest.mark.default_model
def test_subtitles_phrases_wake_phrases_and_speakers(parakeet, needs):
    needs("flite")
    assert WRITTEN[:20] in format_result(parakeet.transcribe(CLIP), "srt")
    audio = np.concatenate([samples(), silence(1), flite("hey computer"), silence(1), samples("command"), silence(2)])
    listed = ["[please] switch (on|off) the kitchen lights"]
    (segment,) = parakeet.transcribe(audio, sample_rate=RATE, wake="hey computer", phrases=listed).segments
    assert (segment.text, segment.matched) == (COMMAND_WORDS, True)
    assert (
        parakeet.transcribe(samples("command"), sample_rate=RATE, phrases=["switch off the kitchen lights"]).text == ""
    )
    voices = np.concatenate([samples("dashwood"), silence(1), flite(SENTENCES["married"], "slt")])
    words = parakeet.transcribe(voices, sample_rate=RATE, speakers=2).words
    assert (words[0].speaker, words[-1].speaker) == ("Speaker 1", "Speaker 2")


@pytest.mark.slow
def test_both_servers(folder, tmp_path):
    pytest.importorskip("wyoming")
    import openai

    from tests.support.server import serving, text_for

    with serving(tmp_path, "--model", folder, "--style", "written") as (uri, _):
        assert text_for(uri, samples()) == WRITTEN
    with serving(tmp_path, "--model", folder, uri="http://127.0.0.1:0") as (uri, _):
        client = openai.OpenAI(base_url=f"{uri.rstrip('/')}/v1", api_key="none")
        assert client.audio.transcriptions.create(model="whisper-1", file=CLIP).text == WRITTEN


@pytest.mark.slow
def test_it_fits_a_board_with_a_gigabyte(folder):
    program = f"""
import edgestt, numpy, json
from edgestt.system import host
from tests.support.data import SENTENCES, samples
audio = numpy.concatenate([samples(name) for name in SENTENCES] * 3)
words = edgestt.Recognizer({str(folder)!r}).transcribe(audio, sample_rate=16000).words
print(json.dumps([len(words), host.memory_megabytes("VmHWM")]))
"""
    words, megabytes = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert words > 200 and megabytes <= 480
