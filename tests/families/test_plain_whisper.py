"""Whisper with no LSTM, at its smallest size."""

import re

import numpy as np
import pytest

from edgestt import ConfigError, Recognizer
from edgestt.decoding.tokens.search import loop_start
from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.metrics import ErrorRates
from edgestt.results import joined
from edgestt.system import memory
from edgestt.text.scripts import split_words
from tests.support.command import edgestt, json_lines
from tests.support.data import CLIP, RATE, SENTENCES, SPEECH, WORDS, cer, samples, silence


@pytest.fixture(scope="module")
def tiny(tiny_folder):
    return Recognizer(tiny_folder)


def test_it_writes_detects_the_language_and_times_the_words(tiny, one_pass):
    result, timed = tiny.transcribe(SPEECH / "young-man.wav"), one_pass.transcribe(SPEECH / "young-man.wav")
    assert cer(SENTENCES["young-man"], result.text) < 0.1 and result.written.startswith("He was not")
    assert (result.language, list(result.placement)) == ("en", ["encoder", "decoder", "timing"])
    for at in (0, 1, 2, -2, -1):
        assert result.words[at].start == pytest.approx(timed.words[at].start, abs=0.3)


def test_the_gate_cuts_the_utterances_and_block_sizes_do_not_matter(tiny):
    audio = np.concatenate([silence(4), samples(), silence(3), *(samples(name) for name in SENTENCES)])
    stream = tiny.stream()
    for block in np.array_split(audio, 37):
        stream.feed(block)
    first, *others = segments = stream.finish().segments
    assert segments == tiny.transcribe(audio, sample_rate=RATE, live=True).segments
    assert cer(WORDS, first.text) < 0.1 and 3.9 < first.start < 4.5
    assert cer(" ".join(SENTENCES.values()), " ".join(each.text for each in others)) < 0.12


def test_german_and_spanish(shared, tiny):
    for language in ("de", "es"):
        rates, detected = ErrorRates(), []
        for entry in read_manifest(shared / f"speech/{language}/manifest.tsv")[::5]:
            rates.add(entry.sentence, tiny.transcribe(entry.path, language=language).text)
            detected.append(tiny.transcribe(entry.path).language)
        assert rates.wer < 0.55 and detected.count(language) >= 8


def test_a_lone_word_is_not_taken_for_noise(shared, tiny):
    entries = read_manifest(shared / "speech/digits/manifest.tsv")[::7]
    assert np.mean([bool(tiny.transcribe(entry.path, language="en").text) for entry in entries]) >= 0.6


def test_music_and_noise_give_next_to_no_words(shared, tiny):
    assert sum(len(tiny.transcribe(path).words) for path in (shared / "speech/music").iterdir()) <= 5
    assert tiny.transcribe(np.random.default_rng(0).normal(0, 0.01, 5 * RATE), sample_rate=RATE).text == ""


def test_a_loop_is_cut_back_but_a_repeated_word_is_not():
    assert loop_start((1, 2, *[3, 4] * 7)) == 4 and loop_start((9, *range(8), *range(8))) == 9
    assert loop_start((1, 2, 2, 2)) is None


def test_hot_words_and_phrases_need_no_letters(tiny):
    assert "DASHWOOD" in tiny.transcribe(SPEECH / "dashwood.wav", hot_words=["DASHWOOD"]).written
    phrases = ["please switch (on|off) the {room} Lights", "{room} = Kitchen | Hall"]
    (segment,) = tiny.transcribe(SPEECH / "command.wav", phrases=phrases).segments
    assert (segment.written, segment.slots) == ("please switch on the Kitchen Lights", {"room": "Kitchen"})
    assert tiny.transcribe(CLIP, phrases=phrases).text == ""


def test_it_loads_where_native_is_ruled_out(tiny_folder, tmp_path):
    delegates = '[{name = "tflite"}, {name = "native", use = "ruled-out"}]'
    (tmp_path / "board.toml").write_text(f"version = 2\ndelegates = {delegates}")
    result = Recognizer(tiny_folder, board=tmp_path / "board.toml").transcribe(CLIP)
    assert cer(WORDS, result.text) < 0.1 and set(result.placement.values()) == {"tflite"}


def test_speech_after_a_repeated_sentence_is_not_lost(shared, tiny):
    text = tiny.transcribe(shared / "faults/repeat-then-more.flac", language="en").text
    assert text.count("closing doors") == 2 and text.endswith("central library")


@pytest.mark.slow
def test_no_sentence_of_six_is_skipped(shared):
    """In floats too, whisper-base hears "once" for "doce" and misses "teatros", so their neighbours stand for them."""
    text = Recognizer("whisper-base").transcribe(shared / "faults/skipped-sentences.opus", language="es").text
    assert re.search("palom.* municipios .* a\xf1os .*segura.* \xe1vila .* escuadra", text), text


def test_music_does_not_give_the_hot_words_back(shared, tiny):
    result = tiny.transcribe(shared / "faults/hot-words-from-music.flac", language="en", hot_words=["Front Door"])
    assert "door" not in result.text


def test_one_word_does_not_fix_the_language_and_translation_gives_english(shared, tiny):
    result = tiny.transcribe(shared / "faults/language-change.flac", live=True)
    assert result.language == result.segments[-1].language == "de" and "gruppe" in result.text
    translated = tiny.transcribe(shared / "faults/language-change.flac", translate=True)
    assert "the" in translated.text.split() and "gruppe" not in translated.text and translated.language == "de"


def test_each_chinese_region_gets_its_script(shared, tiny):
    clip = shared / "faults/simplified-chinese.flac"
    assert "\u82f1\u56fd" in tiny.transcribe(clip, language="zh-CN").written
    assert "\u82f1\u570b" in tiny.transcribe(clip, language="zh-TW").written


def test_a_script_without_spaces():
    words = split_words("\u6211\u7528Python\u5199\u3002\u597d ok")
    assert len(words) == 6 and joined(words[:5]) == "\u6211\u7528Python\u5199\u3002\u597d"


def test_chinese_characters_are_words_and_survive_their_tokens(shared, tiny):
    result = tiny.transcribe(shared / "faults/simplified-chinese.flac", language="zh")
    assert len(result.words) >= 8 and "\u82f1" in [word.word for word in result.words]
    assert "\ufffd" not in result.written and all(len(split_words(word.word)) == 1 for word in result.words)


@pytest.mark.parametrize(("language", "way_out"), [("de", "whisper-tiny, whisper-base"), ("xx", "models list")])
def test_a_language_that_the_model_lacks(recognizer, language, way_out):
    with pytest.raises(ConfigError, match=way_out):
        recognizer.stream(language=language)


def test_a_model_that_is_too_large_is_not_even_fetched(monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "file:///offline")
    monkeypatch.setattr(memory, "free_megabytes", lambda: 350)
    with pytest.raises(ConfigError, match="whisper-small needs about"):
        Recognizer("whisper-small")


def test_the_list_and_the_bench(tiny_folder):
    rows = [line.split() for line in edgestt("models", "list", "--board", "rpi4").stdout.splitlines()]
    assert ["whisper-small", "99"] in [row[:2] for row in rows if "to" in row]
    flags = ("--model", tiny_folder, "--board", "rpi4", "--delegate", "native", "--repeats", 1, "--json")
    (report,) = json_lines("bench", CLIP, *flags)
    assert report["runs"][0]["rtf"] > 0 and 0 < report["estimate"]["rtf_low"] < 1
    listed = next(row for row in rows if row[:1] == ["whisper-tiny"] and "to" in row)
    assert float(listed[-1]) == pytest.approx(report["estimate"]["rtf_high"], rel=0.15)
