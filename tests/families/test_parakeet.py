"""Parakeet's conversion and its networks, with a tiny random model."""

import hashlib
import json
import shutil

import numpy as np
import pytest

from edgestt import DelegateError, ModelError, Recognizer
from edgestt.delegates import refusal
from edgestt.delegates.base import DelegateOptions
from edgestt.delegates.native import FeedForwardProgram, best_worker
from edgestt.families import parakeet, parts
from edgestt.families.load import load_model
from edgestt.families.parakeet_sources import ParakeetDownload
from edgestt.families.safetensors import Tensors
from edgestt.features.normalised_mel import normalised_mel
from edgestt.network.layers import FourBitMatrix, Matrix
from edgestt.network.reference import run_reference
from edgestt.network.state import State
from edgestt.system import download
from tests.support.data import RATE, samples
from tests.support.parakeet import BANDS, CONFIG, PIECES, WIDTH, random_tensors, write_parakeet

SPEECH = samples("dashwood")[: 52 * 1280] / np.float32(32768)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_parakeet(tmp_path_factory.mktemp("parakeet") / "tiny")


@pytest.fixture(scope="module")
def transducer(source):
    return load_model(source).load_transducer()


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def reference(network, rows):
    return run_reference(network, rows, network.initial_state()).values


def test_the_features_are_those_of_transformers():
    pytest.importorskip("torch", reason="the `train` extra is not installed")
    from transformers import ParakeetFeatureExtractor

    expected = ParakeetFeatureExtractor(feature_size=128)(SPEECH, sampling_rate=RATE, return_tensors="np")
    assert error(normalised_mel(SPEECH, 128), expected["input_features"][0][expected["attention_mask"][0]]) < 1e-3


def test_the_networks_are_those_of_transformers(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="the `train` extra is not installed")
    from transformers import ParakeetForTDT

    monkeypatch.setattr(parakeet, "FourBitMatrix", Matrix)  # Rounding would hide a small fault.
    folder = write_parakeet(tmp_path / "tiny")
    ours, theirs = load_model(folder).load_transducer(), ParakeetForTDT.from_pretrained(folder).eval()
    spectra, tokens = normalised_mel(SPEECH, BANDS), [len(PIECES), 1, 7, 3, 9]
    frames = reference(ours.encoder, reference(ours.subsampling, spectra.reshape(-1, 8 * BANDS)))
    predictions = reference(ours.prediction, ours.embeddings.floats(tokens))
    with torch.no_grad():
        their_frames = theirs.encoder_projector(theirs.encoder(torch.from_numpy(spectra)[None]).last_hidden_state)[0]
        their_predictions = theirs.decoder(torch.tensor([tokens]))[0]
        logits = theirs.joint(their_predictions[-1], their_frames).numpy()
    assert error(frames, their_frames.numpy()) < 0.025 and error(predictions, their_predictions.numpy()) < 0.025
    assert error(reference(ours.joint, np.maximum(frames + predictions[-1], 0)), logits) < 0.03


def test_four_bits_keep_normal_weights_within_the_known_bound():
    weights = np.random.default_rng(0).normal(size=(64, 512)).astype(np.float32)
    matrix = FourBitMatrix.quantise(weights)
    assert matrix.weights.nbytes == weights.size // 2 and error(matrix.floats(), weights) < 0.115
    assert matrix.totals * matrix.scales == pytest.approx(matrix.floats().sum(axis=1), abs=1e-3)


@pytest.mark.parametrize("rows", [1, 5, 37])
@pytest.mark.parametrize("part", ["subsampling", "encoder"])
def test_the_kernels_agree_with_the_reference_and_with_plain_c(transducer, part, rows):
    network = getattr(transducer, part)
    given = np.random.default_rng(rows).normal(size=(rows, network.inputs)).astype(np.float32)
    plain, found = (
        FeedForwardProgram(network, DelegateOptions(threads=2), worker).run(given, State()).values
        for worker in ("plain", best_worker())
    )
    assert error(found, reference(network, given)) < 0.03 and error(found, plain) < 0.02


def test_more_rows_than_the_positions_reach_are_refused(transducer):
    program = FeedForwardProgram(transducer.encoder, DelegateOptions(), best_worker())
    assert np.isfinite(program.run(np.eye(parakeet.MOST_FRAMES, WIDTH), State()).values).all()
    with pytest.raises(DelegateError, match="reach over 250 rows"):
        program.run(np.zeros((parakeet.MOST_FRAMES + 1, WIDTH)), State())


def test_a_delegate_that_cannot_run_the_encoder_says_why_and_runs_the_rest(source, transducer, caplog):
    assert "Conformer" in refusal("opencl", transducer.encoder)
    result = Recognizer(source, delegate="tflite").transcribe(SPEECH[:RATE], sample_rate=RATE)
    assert result.placement == {"encoder": "native", "prediction": "tflite", "joint": "tflite"}
    assert "tflite cannot run the encoder: only native" in caplog.text


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("config.json", json.dumps(CONFIG | {"model_type": "parakeet_ctc"}), "only parakeet_tdt runs"),
        ("config.json", json.dumps(CONFIG | {"durations": [0, 1]}), "do not fit together"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("model.safetensors", None, "no model.safetensors"),
        ("model.safetensors", "version https://git-lfs", "Git LFS pointer"),
    ],
)
def test_a_folder_that_cannot_be_used_is_named(source, tmp_path, name, contents, cause):
    folder = shutil.copytree(source, tmp_path / "broken")
    (folder / name).write_text(contents) if contents else (folder / name).unlink()
    with pytest.raises(ModelError, match=f"broken|converted.*{cause}") as raised:
        Recognizer(folder)
    assert cause in str(raised.value)


def test_weights_that_are_not_numbers_are_refused(tmp_path):
    tensors = random_tensors()
    tensors["encoder.layers.1.feed_forward2.linear1.weight"][3, 4] = np.nan
    with pytest.raises(ModelError, match="not numbers"):
        load_model(write_parakeet(tmp_path / "nan", tensors))


class Hub:
    """It serves the tiny model, and fails after so many requests."""

    def __init__(self, source):
        self.source, self.requests, self.most_requests = source, [], 1000
        weights = (source / "model.safetensors").read_bytes()
        header = weights[: 8 + int.from_bytes(weights[:8], "little")]
        index = Tensors.of_span(header, source, first_byte=0)
        contents = {name: (source / name).read_bytes() for name in ("config.json", "tokenizer.json")} | {
            "index": header
        }
        for part, prefixes in parakeet.prefixes(CONFIG).items():
            contents[part] = b"".join(weights[span.start : span.stop] for span in index.spans(prefixes))
        checksums = {name: hashlib.sha256(each).hexdigest() for name, each in contents.items()}
        self.entry = ParakeetDownload("tiny", "", "", 9, {"memory_mb": 1}, "a/b", "0" * 8, len(header), checksums)

    def read_url(self, url, span, progress):
        if len(self.requests) >= self.most_requests:
            raise ModelError("the line is down")
        self.requests.append(span)
        return (self.source / url.rpartition("/")[2]).read_bytes()[slice(*[span.start, span.stop] if span else [None])]


@pytest.fixture
def hub(source, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGESTT_CACHE", str(tmp_path))
    monkeypatch.setattr(download, "read_url", (hub := Hub(source)).read_url)
    return hub


def test_an_interrupted_download_resumes_and_keeps_no_floats(hub, source, transducer):
    hub.most_requests = 5
    with pytest.raises(ModelError, match="line is down"):
        hub.entry.get()
    assert not hub.entry.is_installed
    hub.most_requests = 1000
    folder = hub.entry.get()
    spans = [span for span in hub.requests if span and span.start]
    assert hub.entry.is_installed and len(spans) == len(set(spans))
    assert sum(path.stat().st_size for path in folder.iterdir()) < 0.4 * (source / "model.safetensors").stat().st_size
    given = np.ones((3, WIDTH), np.float32)
    assert np.array_equal(
        reference(load_model(folder).load_transducer().encoder, given), reference(transducer.encoder, given)
    )


def test_a_damaged_part_is_fetched_again_alone(hub):
    part = hub.entry.get() / "encoder-1.npz"
    whole = part.read_bytes()
    part.write_bytes(whole[:5000] + bytes(64) + whole[5064:])
    hub.requests.clear()
    assert hub.entry.get() == part.parent and part.read_bytes() == whole and len(hub.requests) == 4


def test_a_part_with_a_wrong_checksum_is_not_kept(hub):
    hub.entry.checksums["encoder-0"] = "0" * 64
    with pytest.raises(ModelError, match="SHA-256 of its encoder-0"):
        hub.entry.get()


def test_the_kernels_read_the_cached_weights_where_they_lie(hub):
    matrix = parts.load_network(hub.entry.get(), "encoder-0").layers[0].layers[1].matrix
    assert not matrix.weights.flags.owndata and matrix.weights.ctypes.data % 64 == 0
