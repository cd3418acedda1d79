import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edgestt import Recognizer
from edgestt.delegates import native, packing, tflite
from edgestt.delegates.base import DelegateOptions
from edgestt.evaluate.count import count_acoustic
from edgestt.families.load import load_model
from edgestt.features import logmel
from edgestt.pipeline.engines import start_engine
from edgestt.placement.board import load_board
from edgestt.placement.placement import Placement
from edgestt.tflite.interpreter import runtime
from tests.support.data import CLIP, samples
from tests.support.kernels import check_integer_sums, check_kernel
from tests.support.networks import FEATURES, coqui_network, write_coqui_file

pytestmark = pytest.mark.default_model


def test_the_vector_kernel_is_exact():
    check_kernel(native.best_kernel(), trials=200)
    check_integer_sums(native.best_worker())


def test_threads_do_not_change_a_bit_of_the_encoder():
    network = load_model("en-small").features.load_encoder()
    patches, _ = logmel.patches((samples()[:16_000] / 32768).astype(np.float32))
    programs = [native.start(network, DelegateOptions(threads)) for threads in (1, 5)]
    assert len({each.run(patches, network.initial_state()).values.tobytes() for each in programs}) == 1
    plain = native.FeedForwardProgram(network, DelegateOptions(), "plain").run(patches, network.initial_state()).values
    assert np.median(np.abs(plain - programs[0].run(patches, network.initial_state()).values)) < 0.05


@pytest.mark.skipif(native.best_worker() != "avx512", reason="this processor has no AVX-512 with VNNI")
@pytest.mark.parametrize("live", [False, True])
def test_avx512_gives_the_results_of_avx2_to_the_bit(monkeypatch, live):
    results = []
    for worker in ("avx512", "avx2"):
        monkeypatch.setattr(native, "best_worker", lambda worker=worker: worker)
        stream = Recognizer(delegate="native").stream(live=live)
        stream.feed(samples())
        results.append(stream.finish())
    assert "AVX-512" in results[0].frontend_device and "AVX2" in results[1].frontend_device
    assert results[0].words and results[0].segments == results[1].segments


@pytest.mark.parametrize("threads", [1, 2, 5, 11])
def test_a_call_in_the_background_and_calls_meanwhile_give_what_they_give_alone(threads):
    network = load_model("en-small").features.load_encoder()
    patches, _ = logmel.patches((samples()[:16_000] / 32768).astype(np.float32))
    options, state = DelegateOptions(threads), network.initial_state()
    first, second = native.start(network, options), native.start(network, options)
    whole, short = (first.run(rows, state).values for rows in (patches, patches[:4]))
    for calls_meanwhile in (0, 1, 20):
        with first.running(patches, state) as output:
            assert all(np.array_equal(second.run(patches[:4], state).values, short) for _ in range(calls_meanwhile))
            assert np.array_equal(output().values, whole)
        with first.running(patches, state):  # It is cancelled.
            assert all(np.array_equal(second.run(patches[:4], state).values, short) for _ in range(calls_meanwhile))
    assert np.array_equal(second.run(patches, state).values, whole)


def test_callers_that_share_the_helpers_each_get_what_they_get_alone():
    network = load_model("en-small").features.load_encoder()
    patches, _ = logmel.patches((samples()[:16_000] / 32768).astype(np.float32))
    program, state = native.start(network, DelegateOptions(threads=3)), network.initial_state()
    alone = {rows: program.run(patches[:rows], state).values for rows in range(2, 26, 2)}

    def agrees(seed):
        background_rows, *rows_meanwhile = random.Random(seed).choices(list(alone), k=1 + seed % 3)
        with program.running(patches[:background_rows], state) as output:
            outputs = {rows: program.run(patches[:rows], state) for rows in rows_meanwhile}
            outputs[background_rows] = output()
        return all(np.array_equal(each.values, alone[rows]) for rows, each in outputs.items())

    with ThreadPoolExecutor(max_workers=3) as callers:
        assert all(callers.map(agrees, range(12)))


def test_kernel_and_thread_count_do_not_change_a_bit():
    network = coqui_network(width=200)
    packed = packing.pack_layers(network)
    features = np.random.default_rng(0).normal(size=(30, FEATURES))
    settings = [("plain", 1), (native.best_kernel(), 1), (native.best_kernel(), 5)]
    programs = [native.NativeProgram(network, packed, DelegateOptions(threads), kernel) for kernel, threads in settings]
    assert len({each.run(features, network.initial_state()).values.tobytes() for each in programs}) == 1


@pytest.mark.parametrize("steps", [1, 7, 37])
def test_threads_and_chunks_do_not_change_a_bit_of_an_lstm_that_is_multiplied_in_tiles(steps):
    network = load_model("en-small").acoustic
    features = np.random.default_rng(0).normal(size=(40, network.inputs))
    whole = native.start(network, DelegateOptions()).run(features, network.initial_state())
    program = native.start(network, DelegateOptions(threads=3))
    first = program.run(features[:steps], network.initial_state())
    rest = program.run(features[steps:], first.state)
    assert whole.values.any() and np.array_equal(np.concatenate([first.values, rest.values]), whole.values)


def test_four_bits_and_outliers_hold_the_weights_exactly():
    network = coqui_network(width=64)
    layer, packed = network.layers[3], packing.pack_layers(network)[3].matrices[1]
    assert packed.bits == 4 and len(packed.outliers)
    entries = packed.panels.view(np.int8).reshape(packed.blocks, packed.inputs, 32).astype(int)
    weights = np.concatenate([(entries & 15) - 8, entries >> 4], axis=2)
    blocks = np.repeat(np.arange(packed.blocks), np.diff(packed.starts).astype(int))
    weights[blocks, packed.outliers["column"], packed.outliers["row"]] += packed.outliers["excess"]
    unpacked = weights.reshape(packed.blocks, packed.inputs, 4, 16).transpose(2, 0, 3, 1).reshape(-1, packed.inputs)
    assert np.array_equal(unpacked, layer.recurrent.weights)


@pytest.mark.parametrize("live", [False, True])
def test_a_full_size_model_reads_a_third_of_the_stock_graphs_bytes(trained_coqui, live):
    model = load_model(trained_coqui)
    assert (
        0.42e9 < count_acoustic(start_engine(model, Placement(model, load_board("rpi3"))), live).weight_bytes <= 0.55e9
    )


def test_xnnpack_takes_every_product_where_it_can(small_coqui):
    model = load_model("en-small")
    for network in (model.acoustic, model.features.load_encoder(), load_model(small_coqui).acoustic):
        left = sum(each.products_outside_xnnpack() for each in tflite.start(network, DelegateOptions()).interpreters)
        assert (left == 0) == runtime().has_xnnpack_products


@pytest.mark.parametrize("delegate", ["native", "tflite"])
def test_an_edited_description_does_not_meet_an_old_cache(whole_folder, tmp_path, delegate):
    folder = shutil.copytree(whole_folder, tmp_path / "model")
    before = Recognizer(folder, delegate=delegate).transcribe(CLIP).words
    description = json.loads((folder / "model.json").read_text())
    description["acoustic"]["layers"][0]["cap"] = 0.01
    (folder / "model.json").write_text(json.dumps(description))
    assert Recognizer(folder, delegate=delegate).transcribe(CLIP).words != before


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
