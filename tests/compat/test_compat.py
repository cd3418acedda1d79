import json
import sys

import numpy as np
import pytest

import edgestt.compat as stt
from edgestt import Recognizer
from tests.support.command import edgestt
from tests.support.data import CLIP, WORDS, samples

pytestmark = pytest.mark.default_model

COMMAND = [sys.executable, "-P", "-m", "edgestt.compat"]


@pytest.fixture
def model():
    return stt.Model("en-small")


def test_a_coqui_file_gives_what_the_recognizer_gives(small_coqui):
    model = stt.Model(str(small_coqui))
    assert (model.sampleRate(), model.setBeamWidth(8), model.beamWidth()) == (16_000, 0, 8)
    audio = np.diff(samples() // 2)  # With no offset, which only the recognizer would remove.
    stream = Recognizer(small_coqui, beam_width=8).stream(live=False)
    stream.feed(audio)
    assert model.stt(audio) == stream.finish().text != ""


def test_metadata_spells_the_text_in_time(model):
    best, second = model.sttWithMetadata(samples(), 2).transcripts
    assert "".join(token.text for token in best.tokens) == WORDS and best.confidence > second.confidence
    assert all(token.start_time == pytest.approx(token.timestep * 0.02) for token in best.tokens)


def test_a_stream_can_be_flushed_and_go_on(model):
    stream, (first, rest) = model.createStream(), np.split(samples(), [34_000])
    stream.feedAudioContent(first)
    assert 0 < len(stream.intermediateDecode()) < len(stream.intermediateDecodeFlushBuffers())
    stream.feedAudioContent(rest)
    assert stream.intermediateDecodeWithMetadata().transcripts[0].tokens[0].text == "h"
    assert stream.finishStream() == WORDS
    with pytest.raises(RuntimeError, match="not valid"):
        stream.feedAudioContent(rest)


def test_scorer_and_hot_word_calls(model, shared):
    assert (model.disableExternalScorer(), model.setScorerAlphaBeta(1, 1)) == (0, 0x2004)
    with pytest.raises(RuntimeError, match="not enabled"):
        model.addHotWord("dashwood", 10)
    model.enableExternalScorer(str(shared / "coqui/pruned_lm.scorer"))
    assert model.setScorerAlphaBeta(0.8, 1.5) == 0
    model.addHotWord("dashwood", 15)
    assert "dashwood" in model.stt(samples("dashwood"))
    model.eraseHotWord("dashwood")
    assert "dashwood" not in model.stt(samples("dashwood"))
    with pytest.raises(RuntimeError, match="EraseHotWord"):
        model.eraseHotWord("dashwood")


def test_failures_have_their_types(model):
    with pytest.raises(RuntimeError, match="CreateModel failed"):
        stt.Model("absent.tflite")
    with pytest.raises(TypeError, match="int16"):
        model.stt(np.zeros(10))


def test_their_flags(shared):
    flags = ["--model", "en-small", "--audio", CLIP, "--scorer", shared / "coqui/pruned_lm.scorer", "--beam_width", 50]
    flags += ["--lm_alpha", 0.7, "--lm_beta", 1.2, "--hot_words", "amiable:5,kitchen:-2"]
    assert edgestt(*flags, "--extended", command=COMMAND).stdout == WORDS + "\n"
    found = json.loads(edgestt(*flags, "--json", "--candidate_transcripts", 2, command=COMMAND).stdout)["transcripts"]
    assert len(found) == 2 and [each["word"] for each in found[0]["words"]] == WORDS.split()
    assert set(found[0]["words"][0]) == {"word", "start_time", "duration"}


def test_the_flags_of_their_cpp_client():
    flags = ["--model", "en-small", "--audio", CLIP]
    for streaming in ("--stream", "--extended_stream"):
        *partials, final = edgestt(*flags, streaming, 3200, command=COMMAND).stdout.splitlines()
        assert final == WORDS and any(0 < len(partial) < len(WORDS) for partial in partials)
    text, times = edgestt(*flags, "-t", command=COMMAND).stdout.splitlines()
    assert text == WORDS and times.startswith("cpu_time_overall=")
