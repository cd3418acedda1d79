import numpy as np
import pytest

from edgestt import Recognizer
from edgestt.delegates import native, packing, tflite
from edgestt.delegates.base import DelegateOptions
from edgestt.evaluate.count import count_layers
from edgestt.families.load import load_model
from edgestt.pipeline.board import load_board
from edgestt.pipeline.placement import Acoustics
from edgestt.tflite.interpreter import runtime
from tests.support.data import CLIP
from tests.support.kernels import check_kernel
from tests.support.networks import FEATURES, coqui_layers, write_coqui_file


def test_the_vector_kernel_is_exact():
    check_kernel(native.best_kernel(), trials=200)


def test_kernel_and_thread_count_do_not_change_a_bit():
    packed = packing.pack_layers(coqui_layers(width=200))
    features = np.random.default_rng(0).normal(size=(30, FEATURES))
    settings = [("plain", 1), (native.best_kernel(), 1), (native.best_kernel(), 5)]
    delegates = [native.NativeDelegate(packed, DelegateOptions(threads), kernel) for kernel, threads in settings]
    assert len({each.run(features, each.initial_state()).scores.tobytes() for each in delegates}) == 1


def test_four_bits_and_outliers_hold_the_weights_exactly():
    layer = coqui_layers(width=64)[3]
    packed = packing.pack_layers([layer])[0].matrices[1]
    assert packed.bits == 4 and len(packed.outliers)
    entries = packed.panels.view(np.int8).reshape(packed.blocks, packed.inputs, 32).astype(int)
    weights = np.concatenate([(entries & 15) - 8, entries >> 4], axis=2)
    blocks = np.repeat(np.arange(packed.blocks), np.diff(packed.starts))
    weights[blocks, packed.outliers["column"], packed.outliers["row"]] += packed.outliers["excess"]
    unpacked = weights.reshape(packed.blocks, packed.inputs, 4, 16).transpose(2, 0, 3, 1).reshape(-1, packed.inputs)
    assert np.array_equal(unpacked, layer.recurrent.weights)


@pytest.mark.parametrize("live", [False, True])
def test_a_full_size_model_reads_a_third_of_the_stock_graphs_bytes(trained_coqui, live):
    assert 0.42e9 < count_layers(Acoustics(load_model(trained_coqui), load_board("rpi3")), live).weight_bytes <= 0.55e9


def test_xnnpack_takes_every_product_where_it_can(small_coqui):
    for model in (load_model("en-small"), load_model(small_coqui)):
        left = sum(each.products_outside_xnnpack() for each in tflite.TfliteDelegate(model, 1).interpreters())
        assert (left == 0) == runtime().has_xnnpack_products


@pytest.mark.parametrize("delegate", ["native", "tflite"])
def test_the_cache_is_reused_and_a_damaged_one_is_rebuilt(tmp_path, monkeypatch, delegate):
    monkeypatch.setenv("EDGESTT_CACHE", str(tmp_path / "cache"))
    path = write_coqui_file(tmp_path / "model.tflite")
    first = Recognizer(path, delegate=delegate).transcribe(CLIP).words
    made = {file: file.stat().st_mtime_ns for file in tmp_path.glob("cache/derived/*")}
    Recognizer(path, delegate=delegate)
    assert made and made == {file: file.stat().st_mtime_ns for file in made}
    for file in made:
        file.write_bytes(b"\x55" * 9 + file.read_bytes()[9:])
    assert Recognizer(path, delegate=delegate).transcribe(CLIP).words == first
