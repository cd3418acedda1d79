"""One suite for every delegate, against the NumPy reference."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edgestt import DelegateError
from edgestt.delegates import NAMES, refusal, start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families.load import load_model
from edgestt.network.layers import Attention, AveragePairs, CrossAttention, Positions, Regroup, Residual
from edgestt.network.network import Network
from edgestt.network.reference import run_reference
from edgestt.network.state import Context
from tests.support.networks import FEATURES, attention_block, context_block, coqui_layers, dense, lstm, norm

CHANCE = np.random.default_rng(0)
ROWS = 24


def network(inputs, *layers):
    return Network(inputs, layers, source=Path())


def feed_forward_block(width):
    widening = replace(dense(CHANCE, 3 * width, width, None), gelu=True)
    return Residual((norm(CHANCE, width), widening, dense(CHANCE, width, 3 * width, None)))


def positions(width):
    return Positions(CHANCE.normal(size=(ROWS, width)).astype(np.float32))


NETWORKS = {
    "coqui": network(FEATURES, *coqui_layers(width=96)),
    "odd sizes": network(5, dense(CHANCE, 37, 5), lstm(CHANCE, 67, 37), dense(CHANCE, 131, 67, None)),
    "int8, residual": network(
        20, lstm(CHANCE, 20, 20, 127, True), lstm(CHANCE, 20, 20, 7, True), dense(CHANCE, 3, 20, None)
    ),
    "no lstm": network(9, dense(CHANCE, 70, 9, cap=0.5), dense(CHANCE, 4, 70, None)),
    "en-small": load_model("en-small").acoustic,
    "encoder": network(
        48,
        *(Regroup(16), dense(CHANCE, 32, 16, None), Regroup(96), positions(96)),
        *(attention_block(CHANCE, 96, heads=3), feed_forward_block(96), norm(CHANCE, 96)),
    ),
    "pooled encoder": network(
        32,
        *(positions(32), attention_block(CHANCE, 32, heads=2), AveragePairs()),
        *(attention_block(CHANCE, 32, heads=2), feed_forward_block(32)),
    ),
    "adapted pairs": network(
        32,
        *(positions(32), attention_block(CHANCE, 32, heads=2)),
        *(Regroup(64), feed_forward_block(64), Regroup(32), AveragePairs(), attention_block(CHANCE, 32, heads=2)),
    ),
    "wide": network(384, attention_block(CHANCE, 384, heads=6), feed_forward_block(384)),
    "odd encoder": network(
        30,
        *(Regroup(10), dense(CHANCE, 8, 10, None), Regroup(24), positions(24)),
        *(attention_block(CHANCE, 24, heads=3), dense(CHANCE, 71, 24), norm(CHANCE, 71)),
    ),
    "decoder": network(
        32,
        *(positions(32), attention_block(CHANCE, 32, heads=2, causal=True), context_block(CHANCE, 32, heads=4)),
        *(feed_forward_block(32), attention_block(CHANCE, 32, heads=1, causal=True), dense(CHANCE, 50, 32, None)),
    ),
    "decoder with Whisper's heads": network(
        128, attention_block(CHANCE, 128, heads=2, causal=True), context_block(CHANCE, 128, heads=2)
    ),
}
REFUSED = {("opencl", "odd encoder"), ("opencl", "decoder"), ("opencl", "decoder with Whisper's heads")}
PAIRS = [(name, kind) for name in NAMES for kind in NETWORKS if (name, kind) not in REFUSED]


@pytest.fixture(scope="module", params=PAIRS, ids=str)
def started(request, tmp_path_factory):
    name, kind = request.param
    if name == "opencl":
        request.getfixturevalue("opencl")
    (source := tmp_path_factory.mktemp("network") / "weights").touch()
    network = replace(NETWORKS[kind], source=source)
    rows = np.random.default_rng(1).normal(size=(ROWS, network.inputs)).astype(np.float32)
    return start_program(name, network, DelegateOptions(threads=2, most_steps=ROWS, most_frames=ROWS)), network, rows


def first_state(network, seed=2):
    chance, state = np.random.default_rng(seed), network.initial_state(use_cache=True)
    shapes = [(2, each.heads, 11, each.query.width // each.heads) for each in network.each(CrossAttention)]
    if not shapes:
        return state
    keys_values = tuple(tuple(chance.normal(size=shape).astype(np.float32)) for shape in shapes)
    log_weights = chance.normal(size=11).astype(np.float32)
    tail = Context(tuple((values[:, 8:], keys[:, 8:]) for keys, values in keys_values), log_weights[:3])
    return replace(state, context=Context(keys_values, log_weights, tail))


def in_chunks(run, rows, state, network):
    parts = []
    for chunk in np.split(rows, [network.stride, 8, 10]):
        output = run(chunk, state)
        parts.append(output.values)
        state = output.state
    return np.concatenate(parts), state


def assert_close(found, expected, share=0.025):
    assert found.shape == expected.shape
    assert np.linalg.norm(found - expected) <= share * np.linalg.norm(expected)


@pytest.mark.parametrize("gain", [1, 0])
def test_it_agrees_with_the_reference(started, gain):
    program, network, rows = started
    found, state = in_chunks(program.run, rows * gain, first_state(network), network)
    expected, true_state = in_chunks(
        lambda *given: run_reference(network, *given), rows * gain, first_state(network), network
    )
    assert_close(found, expected)
    assert_close(state.recurrent, true_state.recurrent)
    for pair in zip(state.on_host().kv_cache or (), true_state.kv_cache or (), strict=True):
        assert_close(*pair)


def test_chunks_of_any_length_give_the_whole_and_leave_their_state_alone(started):
    program, network, rows = started
    state = first_state(network)
    chunked, _ = in_chunks(program.run, rows, state, network)
    assert not state.recurrent.any() and state.cached_rows == 0
    if all(layer.causal for layer in network.each(Attention)):
        assert_close(chunked, program.run(rows, state).values, 0.01)


def test_streams_on_threads_do_not_disturb_each_other(started):
    program, network, rows = started

    def stream(number):
        return in_chunks(program.run, rows * number, first_state(network, seed=number), network)[0].tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(stream, range(8))) == list(map(stream, range(8)))


def test_part_of_a_state_can_be_kept_and_used_again_later(started):
    program, network, rows = started
    runs = (program.run, lambda *given: run_reference(network, *given))
    states = [run(rows[:20], first_state(network)).state.keeping(2, 18) for run in runs]
    for other_rows in (rows[:0], rows):
        if len(other_rows):
            program.run(other_rows, first_state(network))
        assert_close(*(run(rows[20:], state).values for run, state in zip(runs, states, strict=True)))


def test_a_cached_row_can_stand_for_many(started):
    program, network, rows = started
    state = replace(run_reference(network, rows[:6], first_state(network)).state, cache_log_weight=np.log(16))
    assert_close(program.run(rows[6:], state).values, run_reference(network, rows[6:], state).values)


def test_a_cached_row_with_twice_the_weight_acts_as_two():
    network = NETWORKS["pooled encoder"]
    rows = np.random.default_rng(1).normal(size=(8, network.inputs)).astype(np.float32)
    state = run_reference(network, rows, first_state(network)).state
    doubled = replace(state, kv_cache=tuple(np.tile(each, (1, 1, 2, 1)) for each in state.kv_cache))
    weighted = replace(state, cache_log_weight=np.log(2))
    assert_close(run_reference(network, -rows, weighted).values, run_reference(network, -rows, doubled).values, 1e-5)


def test_a_shortlist_has_the_best_outputs_exactly_and_estimates_the_rest():
    whole = network(128, dense(CHANCE, 5003, 128, None))
    rows = 4 * CHANCE.normal(0.5, 1, size=(7, 128)).astype(np.float32)
    exact = run_reference(whole, rows, whole.initial_state()).values
    shortlisted = replace(whole, shortlist=256)
    found = start_program("native", shortlisted, DelegateOptions(threads=2)).run(rows, whole.initial_state()).values
    best = np.argsort(-exact, axis=1)[:, :3]
    np.testing.assert_allclose(np.take_along_axis(found, best, 1), np.take_along_axis(exact, best, 1), rtol=0.01)
    assert 0.1 < np.std(found - exact) / np.std(exact) < 0.45 and abs(np.mean(found - exact)) < 0.05 * np.std(exact)


def test_a_delegate_says_why_it_cannot_run_a_network():
    assert {(name, kind) for name in NAMES for kind in NETWORKS if refusal(name, NETWORKS[kind])} == REFUSED
    with pytest.raises(DelegateError, match="multiple of 16"):
        start_program("opencl", NETWORKS["decoder"], DelegateOptions())
