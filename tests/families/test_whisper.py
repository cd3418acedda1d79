"""Our conversion of Whisper, made afresh, against the one in `transformers`."""

import numpy as np
import pytest

from edgestt.decoding.attention.state import AttentionDecoder
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families import catalogue, whisper
from edgestt.families.safetensors import Tensors
from edgestt.families.whisper_tokens import Vocabulary
from edgestt.features import logmel
from edgestt.features.frames import EncoderFrames
from tests.support.data import RATE, WRITTEN, samples

SOURCE = catalogue.entries()["en-small"].whisper
PADDED = np.pad(samples() / 32768, (0, 30 * RATE - len(samples()))).astype(np.float32)


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers", reason="the `train` extra is not installed")


@pytest.fixture(scope="module")
def oracle(transformers):
    model = transformers.WhisperForConditionalGeneration.from_pretrained(
        SOURCE["repository"], revision=SOURCE["revision"]
    )
    return model.requires_grad_(False)


@pytest.fixture(scope="module")
def tensors(oracle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    oracle.save_pretrained(folder)
    return Tensors.of_files([folder / "model.safetensors"])


@pytest.fixture(scope="module")
def their_spectra(transformers):
    """At the level to which we bring all audio."""
    spectra = transformers.WhisperFeatureExtractor()(PADDED, sampling_rate=RATE, return_tensors="pt").input_features
    return spectra - spectra.max() + 1.25


def relative_error(found, expected):
    return np.linalg.norm(found - np.asarray(expected)) / np.linalg.norm(expected)


def test_the_log_mel(their_spectra):
    """But for the two lowest bands, since we take the offset out of each spectrum's samples."""
    patches, _ = logmel.patches(PADDED)
    middle_spectra = patches.reshape(len(patches), -1, logmel.BANDS)[:, 4]
    assert relative_error(middle_spectra[1:150, 2:], their_spectra[0].T[2:300:2, 2:]) < 0.002


def test_the_encoder(oracle, tensors, their_spectra):
    network = whisper.encoder_network(tensors)
    program = start_program("tflite", network, DelegateOptions())
    frames = program.run(logmel.patches(PADDED)[0], network.initial_state()).values
    assert relative_error(frames[:150], oracle.model.encoder(their_spectra).last_hidden_state[0, :150]) < 0.09


def test_the_decoder_and_its_tokens(transformers, oracle, tensors, their_spectra):
    text = " He might've paid Mr. Zorblat $1.50 at the café."
    tokenizer = transformers.AutoTokenizer.from_pretrained(SOURCE["repository"])
    decoder = whisper.decoder_of(tensors, Vocabulary(tokenizer.get_vocab()), whisper.encoder_network(tensors))
    tokens = decoder.tokenizer
    assert [*tokens.start, *tokens.encode(text), tokens.end] == tokenizer.encode(text)
    programs = [start_program("tflite", each, DelegateOptions()) for each in (decoder.network, decoder.context)]
    frames = oracle.model.encoder(their_spectra).last_hidden_state
    given = [*tokens.start, *tokens.encode(f" {WRITTEN}")]
    expected = (
        oracle(encoder_outputs=(frames,), decoder_input_ids=frames.new_tensor([given]).long()).logits[0, 1:].numpy()
    )
    # Ours reads the speech's own frames, and the stored tail for the rest.
    ours = AttentionDecoder(decoder, *programs)
    found = ours.run(given, ours.begin(EncoderFrames(frames[0, :190].numpy(), 0, 0.02)).cache.empty_state)[0][1:]
    assert found.argmax(axis=1).tolist() == expected.argmax(axis=1).tolist()
    own, theirs = (logits.max(axis=1) - np.logaddexp.reduce(logits, axis=1) for logits in (found, expected))
    assert np.abs(own - theirs).max() < 0.3
