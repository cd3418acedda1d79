"""Whisper folders as transformers saves them, and the other files that people take for one."""

import json
import shutil

import numpy as np
import pytest

from edgestt import ModelError, Recognizer
from edgestt.families import catalogue
from edgestt.families.load import load_model
from edgestt.system.files import cache_folder
from tests.support.data import CLIP, WORDS, cer


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers", reason="the `train` extra is not installed")


@pytest.fixture
def tiny(transformers):
    entry = catalogue.entries()["whisper-tiny"]
    kinds = (transformers.WhisperForConditionalGeneration, transformers.AutoTokenizer)
    model, tokenizer = (kind.from_pretrained(entry.repository, revision=entry.revision) for kind in kinds)
    return model.requires_grad_(False), tokenizer


def update(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_shards_added_tokens_an_untied_output_a_language_and_missing_heads(tiny, tmp_path):
    model, tokenizer = tiny
    tokenizer.add_tokens([" HIMSELF"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    (added,), (usual,) = (tokenizer.encode(word, add_special_tokens=False) for word in (" HIMSELF", " himself"))
    embeddings = model.model.decoder.embed_tokens.weight
    embeddings[added] = embeddings[usual]
    output = embeddings.clone()
    output[usual] = output[0]  # So that only the untied matrix can write the added token.
    embeddings[added] *= 0.9
    model.config.tie_word_embeddings = False
    model.proj_out.weight = type(embeddings)(output * 1.01)
    model.half().save_pretrained(tmp_path / "mine", max_shard_size="50MB")
    tokenizer.save_pretrained(tmp_path / "mine")
    update(tmp_path / "mine/generation_config.json", language="english", alignment_heads=[[7, 0], [10, 17]])

    recognizer = Recognizer(tmp_path / "mine")
    result = recognizer.transcribe(CLIP)
    assert len(list(tmp_path.glob("mine/*.safetensors"))) > 1 and (result.model, recognizer.language) == ("mine", "en")
    assert cer(WORDS, result.text) < 0.1 and "HIMSELF" in result.written and 2 < result.words[-1].start < 3


def test_a_vocabulary_that_does_not_fit_is_refused_until_it_is_mended(transformers, tiny, tmp_path):
    model, tokenizer = tiny
    model.save_pretrained(folder := tmp_path / "mine")
    transformers.AutoTokenizer.from_pretrained("openai/whisper-base.en").save_pretrained(folder)
    with pytest.raises(ModelError, match="51865 tokens, but its vocabulary has 51864"):
        load_model(folder)
    tokenizer.save_pretrained(folder)
    assert load_model(folder).language is None
    conversions = len(list(cache_folder().glob("models/converted-*")))
    update(folder / "generation_config.json", forced_decoder_ids=[[1, 50261]])
    assert load_model(folder).language == "de" and len(list(cache_folder().glob("models/converted-*"))) == conversions

    with (shutil.copytree(folder, tmp_path / "cut") / "model.safetensors").open("r+b") as file:
        file.truncate(1 << 20)
    with pytest.raises(ModelError, match="cut short"):
        load_model(tmp_path / "cut")


def test_large_v3_and_turbo_are_named(tmp_path):
    tensor = {"dtype": "F32", "shape": [2, 128, 3], "data_offsets": [0, 3072]}
    index = json.dumps({"model.encoder.conv1.weight": tensor}).encode()
    (tmp_path / "model.safetensors").write_bytes(np.uint64(len(index)).tobytes() + index + bytes(3072))
    with pytest.raises(ModelError, match=r"large-v3, turbo.*use whisper-small"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("ggml-base.bin", b"lmgg", "whisper.cpp; use whisper-tiny"),
        ("base.pt", b"PK\3\4", "openai-whisper.*use whisper-tiny"),
        ("pytorch_model.bin", b"PK\3\4", "pickle.*save_pretrained"),
        ("adapter_model.safetensors", bytes(8), "LoRA.*merge"),
        ("model.bin", b"\6\0\0\0", "faster-whisper"),
    ],
)
def test_other_formats_are_named_as_files_and_as_folders(tmp_path, name, start, message):
    (tmp_path / name).write_bytes(start)
    for path in (tmp_path / name, tmp_path):
        with pytest.raises(ModelError, match=message):
            load_model(path)
