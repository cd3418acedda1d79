"""A command beside a fainter voice."""

import numpy as np
import pytest

from tests.support.data import COMMAND_WORDS, RATE, samples
from tests.support.voices import flite

pytestmark = pytest.mark.default_model

PHRASES = ["[please] switch (on|off) the kitchen lights", "unlock the door"]


def beside_a_reader(speech, decibels=18):
    reader = np.concatenate([samples("dashwood"), samples("selfish")]) / 32768
    mixed = reader * (speech / 32768).std() / reader.std() * 10 ** (-decibels / 20)
    mixed[2 * RATE : 2 * RATE + len(speech)] += speech / 32768
    return mixed


def without_silence(speech):
    (loud,) = np.nonzero(np.abs(speech) > 0.01)
    return speech[loud[0] : loud[-1]]


def matches(recognizer, audio, **options):
    """Those that have ended by the audio's end, with no call to `finish`."""
    stream = recognizer.stream(phrases=PHRASES, **options)
    stream.feed(audio)
    return [segment.text for segment in stream.take_segments()]


def test_the_command_comes_while_the_other_voice_goes_on(recognizer):
    audio = beside_a_reader(samples("command"))[: 7 * RATE]
    assert matches(recognizer, audio, near_voice=True) == [COMMAND_WORDS]
    assert matches(recognizer, audio) == []


@pytest.mark.parametrize("before", ["", "don't", "what if I"])
def test_the_near_voices_own_words_are_never_left_out(recognizer, needs, before):
    needs("flite")
    audio = beside_a_reader(flite(f"{before} unlock the door"))[: 7 * RATE]
    assert matches(recognizer, audio, near_voice=True) == ([] if before else ["unlock the door"])


@pytest.mark.parametrize("decibels", [6, 10, 14])
@pytest.mark.parametrize("voice", ["rms", "slt"])
def test_a_softer_negation_is_part_of_the_command(recognizer, needs, voice, decibels):
    needs("flite")
    negation, command = (without_silence(flite(text, voice) / 32768) for text in ("don't", "unlock the door"))
    assert matches(recognizer, np.pad(command, 2 * RATE), near_voice=True) == ["unlock the door"]
    negated = np.concatenate([negation * 10 ** (-decibels / 20), command])
    assert matches(recognizer, np.pad(negated, 2 * RATE), near_voice=True) == []
