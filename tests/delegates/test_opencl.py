import gc
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from edgestt import DelegateError, Recognizer
from edgestt.delegates.base import GpuLimits
from edgestt.delegates.opencl import devices, selftest, session
from edgestt.delegates.opencl.network import OpenclProgram
from edgestt.delegates.packing import cached_layers, pack_layers
from edgestt.families.load import load_model
from edgestt.network.reference import run_reference
from edgestt.placement.board import load_board
from edgestt.system import host
from tests.support.command import edgestt, json_lines
from tests.support.data import CLIP, ROOT, WORDS, WRITTEN, samples
from tests.support.networks import FEATURES, coqui_network

pytestmark = pytest.mark.default_model

CALLS = ("Buffer", "enqueue_copy", "enqueue_nd_range_kernel")


@pytest.fixture
def calls(opencl, monkeypatch):
    """The arguments of each call to the driver, by name."""
    seen, library = {name: [] for name in CALLS}, devices.opencl()

    def watched(name, real):
        return lambda *args, **named: seen[name].append((args, named)) or real(*args, **named)

    for name in CALLS:
        monkeypatch.setattr(library, name, watched(name, getattr(library, name)))
    return seen


@pytest.fixture
def gpu_first(tmp_path_factory):
    """A profile of version 2, in which the encoder follows the LSTM to the GPU."""
    path = tmp_path_factory.mktemp("profile") / "gpu.toml"
    path.write_text('version = 2\ndelegates = [{name = "opencl"}, {name = "native"}]\n')
    return path


@pytest.fixture
def gpu_board(gpu_first, opencl, monkeypatch):
    """A profile that prefers the GPU, with the test device taken for one."""
    monkeypatch.setattr(devices.Device, "is_gpu", True)
    return gpu_first


def test_the_full_size_model_keeps_to_the_pi_3s_limits(opencl, calls, trained_coqui):
    started = session.Session(opencl, load_board("rpi3").gpu_limits)
    network = load_model(trained_coqui).acoustic
    program = OpenclProgram(started, network, cached_layers(network), 64)
    sizes = [named["hostbuf"].nbytes for _, named in calls["Buffer"]]
    assert max(sizes) <= 32e6 and sum(sizes) <= 64e6
    first = program.run(np.ones((64, FEATURES), np.float32), network.initial_state())
    second = program.run(np.ones((64, FEATURES), np.float32), first.state)
    assert second.kernel_seconds > 0 and second.transfer_seconds > 0
    assert len(calls["Buffer"]) == len(sizes) and len(calls["enqueue_copy"]) == 4
    assert calls["enqueue_copy"][2][0][2].nbytes < 64 * (FEATURES + 16) * 4  # The state stayed on the device.
    assert max(np.prod(args[3]) for args, _ in calls["enqueue_nd_range_kernel"]) <= 12


@pytest.mark.parametrize("wanted_items", [1, 40, 5000])
def test_split_buffers_and_sliced_launches_give_the_same_scores(opencl, wanted_items):
    started, network = session.Session(opencl, GpuLimits(largest_buffer_mb=0.07)), coqui_network(width=200)
    started.wanted_items = wanted_items
    program = OpenclProgram(started, network, pack_layers(network), 7)
    features = np.random.default_rng(0).normal(size=(7, FEATURES)).astype(np.float32)
    expected = run_reference(network, features, network.initial_state()).values
    np.testing.assert_allclose(program.run(features, network.initial_state()).values, expected, atol=5e-3)


@pytest.mark.parametrize("limits", ["--max-wgsize 12 --compute-units 1 --local-mem-size 1", "--compute-units 4"])
def test_oclgrind_finds_no_race_or_invalid_access(needs, tmp_path, limits):
    checks = ["--data-races", "--uniform-writes", "--check-api", "--global-mem-size", "64000000", *limits.split()]
    command = [needs("oclgrind"), *checks, "--log", str(tmp_path / "log"), sys.executable, "-m", "tests.support.grind"]
    assert "software" in edgestt(command=command, cwd=ROOT).stdout
    assert (tmp_path / "log").read_text() == ""


def test_the_kernels_use_nothing_that_vc4cl_lacks():
    code = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in session.SOURCES), flags=re.DOTALL)
    assert not re.findall(r"\b(?:__)?(?:half|u?long|double|local|barrier|printf|image\dd_t)\d*\b", code)
    limits = re.findall(r"clamp\([^;]*?, ([^,;]*), ([^,;]*)\)[;)]", code)
    assert len(limits) == code.count("clamp(") and all(each.startswith("(float16)") for pair in limits for each in pair)


def test_memory_is_flat_over_10000_chunks_and_1000_streams(opencl, small_coqui, monkeypatch):
    recognizer = Recognizer(small_coqui, delegate="opencl", beam_width=2)
    monkeypatch.setattr(devices.opencl(), "Buffer", None)

    def run(streams):
        for _ in range(streams):
            stream = recognizer.stream()
            stream.feed(samples()[: 10 * 5120])
            assert stream.finish().delegate == "opencl"
        gc.collect()
        return host.memory_megabytes("VmRSS")

    before = run(100)
    assert run(1000) - before < 5


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("8 * total", "7 * total", "fails the self-test"),
        ("- mean) * scale", "+ mean) * scale", "fails the self-test"),
        ("rsqrt", "unknown", "driver is there, but does not compile"),
    ],
)
def test_a_wrong_kernel_is_found(opencl, tmp_path, monkeypatch, right, wrong, cause):
    (tmp_path / "all.cl").write_text("".join(path.read_text() for path in session.SOURCES).replace(right, wrong))
    monkeypatch.setattr(session, "SOURCES", [tmp_path / "all.cl"])
    with pytest.raises(DelegateError, match=cause):
        selftest.tested_session(opencl, GpuLimits())


def test_auto_takes_no_cpu_for_a_gpu_and_a_named_device_is_told_truly(opencl, gpu_first, caplog):
    if opencl.is_gpu:
        pytest.skip("this machine's first OpenCL device is a real GPU")
    assert Recognizer(board=gpu_first).delegate == "native" and "no OpenCL device is a GPU" in caplog.text
    (result,) = json_lines("transcribe", CLIP, "--opencl-device", 0, "--format", "json")
    assert (result["text"], result["delegate"]) == (WORDS, "opencl") and result["device"].startswith("CPU (OpenCL")
    assert result["stages"]["transfer"] > 0
    with pytest.raises(DelegateError, match="no OpenCL device matches 'vc9'; there are 0: "):
        Recognizer(opencl_device="vc9")


def test_with_no_driver(tmp_path, gpu_first):
    failed = edgestt(
        "transcribe", CLIP, "--delegate", "opencl", status=1, OCL_ICD_VENDORS=tmp_path, PYOPENCL_NO_CACHE=1
    )
    assert "no OpenCL driver" in failed.stderr and failed.stdout == ""
    done = edgestt("transcribe", CLIP, "--board", gpu_first, OCL_ICD_VENDORS=tmp_path)
    assert done.stdout.strip() == WRITTEN and done.stderr.count("warning") == 1


def test_a_gpu_without_the_memory_hands_over(gpu_board, tmp_path, caplog):
    (tmp_path / "my.toml").write_text(gpu_board.read_text() + "opencl.memory_mb = 2\n")
    assert Recognizer(board=tmp_path / "my.toml").delegate == "native" and "out of memory" in caplog.text


@pytest.mark.parametrize("fault", ["error", "stuck"])
def test_a_fault_in_mid_stream_loses_no_words(gpu_board, monkeypatch, caplog, fault):
    sessions, tested_session = [], selftest.tested_session
    monkeypatch.setattr(
        selftest, "tested_session", lambda *given: sessions.append(tested_session(*given)) or sessions[-1]
    )
    recognizer, library = Recognizer(board=gpu_board), devices.opencl()
    stream = recognizer.stream()
    stream.feed(samples()[:30_000])
    assert stream.partial().delegate == "opencl" and stream.partial().words
    queue = sessions[0].queue
    gate = library.UserEvent(queue.context)
    if fault == "stuck":
        monkeypatch.setattr(session, "TIMEOUT_SECONDS", 0.2)
        library.enqueue_barrier(queue, [gate])
    else:
        monkeypatch.setattr(library, "enqueue_copy", lambda *args, **named: library.Buffer(queue.context, 0, 1 << 60))
    stream.feed(samples()[30_000:])
    result = stream.finish()
    gate.set_status(library.command_execution_status.COMPLETE)
    assert (result.text, result.delegate) == (WORDS, "native") and "OpenCL" in result.device
    assert "opencl" not in result.placement.values()
    assert [record.levelname for record in caplog.records] == ["WARNING"] * 2  # The encoder's, and the LSTM's.


def test_the_encoder_fits_a_pi_3_and_its_keys_and_values_stay_on_the_device(opencl, calls):
    recognizer = Recognizer(board="rpi3", delegate="opencl", passes=1)
    stream, sizes = recognizer.stream(), [named["hostbuf"].nbytes for _, named in calls["Buffer"]]
    assert max(sizes) <= 32e6 and sum(sizes) <= 64e6
    calls["enqueue_copy"].clear()
    stream.feed(samples())
    assert stream.finish().text == WORDS and set(stream.finish().placement.values()) == {"opencl"}
    copied = [each.nbytes for args, _ in calls["enqueue_copy"] for each in args[1:] if isinstance(each, np.ndarray)]
    assert max(copied) < 1e6 and max(np.prod(args[3]) for args, _ in calls["enqueue_nd_range_kernel"]) <= 12


def test_a_device_with_no_clock(opencl, monkeypatch, small_coqui):
    monkeypatch.setattr(devices.opencl().Device, "queue_properties", 0)
    result = Recognizer(small_coqui, delegate="opencl").transcribe(CLIP)
    assert "host's clock" in result.device and result.stages["acoustic"] > result.stages["transfer"] == 0


@pytest.mark.slow
def test_the_common_tests_pass_on_rusticl(needs):
    driver = Path("/etc/OpenCL/vendors/rusticl.icd")
    if not driver.exists():
        needs("mesa-opencl-icd")
    command = [sys.executable, "-m", "pytest", "-q", "tests/delegates/test_common.py", "-k", "opencl"]
    done = edgestt(command=command, cwd=ROOT, OCL_ICD_VENDORS=driver, RUSTICL_ENABLE="llvmpipe", CI="true")
    assert " passed" in done.stdout and "skipped" not in done.stdout
