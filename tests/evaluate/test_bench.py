import dataclasses

import pytest

from edgestt.evaluate.count import Cost
from edgestt.evaluate.estimate import estimate, estimate_32_bit, start_estimate
from edgestt.evaluate.measure import Run
from edgestt.evaluate.report import Report
from edgestt.evaluate.trace import Tracer
from edgestt.families.load import load_model
from edgestt.pipeline.engines import with_passes
from edgestt.placement.board import Hardware, load_board, shipped_boards
from edgestt.results import STAGES
from tests.support.command import edgestt, json_lines
from tests.support.data import CLIP

pytestmark = pytest.mark.default_model

STOCK_DEEPSPEECH = Cost(integer_multiply_adds=2.36e9, weight_bytes=1.72e9)
QUICK = (CLIP, "--repeats", 1)


def test_the_estimate_follows_its_formula():
    hardware = Hardware(4, 2.0, 5.0, 8, 2, 4, None, instructions_per_cycle=0.125)  # One thread has 0.1 s of work.
    found = estimate(Cost(8e9, 4e9, 2e9, weight_bytes=1e9), hardware, threads=3)  # Each product takes 1e9 cycles.
    assert (found.rtf_low, found.rtf_high) == pytest.approx((0.1 + 0.5, 1.55 * (0.1 + 0.5 + 0.2)))
    assert start_estimate(hardware) == pytest.approx((4.8, 1.55 * 4.8))


def test_the_estimate_agrees_with_a_published_point_that_it_was_not_fitted_to():
    assert estimate(STOCK_DEEPSPEECH, load_board("rpi4").hardware, threads=1).rtf_low < 1


@pytest.mark.parametrize(("live", "budget"), [(False, 1.7e9), (True, 3e9)])
def test_counted_work_fits_a_pi_3(trained_coqui, live, budget):
    board = load_board("rpi3")
    one, two, coqui = (
        estimate(Tracer(with_passes(load_model(model), passes, board), board).second_of_speech(live), board.hardware, 4)
        for model, passes in (("en-small", 1), ("en-small", 2), (trained_coqui, 1))
    )
    assert one.multiply_adds <= budget and one.rtf_high < two.rtf_high < 1 and coqui.rtf_high < 1
    assert two.rtf_high < 2.5 * two.rtf_low


def test_a_32_bit_system_slows_only_the_dense_kernel():
    pi5, dense, sparse = load_board("rpi5").hardware, Cost(integer_multiply_adds=1e9), Cost(sparse_multiply_adds=1e9)
    assert estimate_32_bit(dense, pi5, 4).rtf_low > 2 * estimate(dense, pi5, 4).rtf_low
    assert estimate_32_bit(sparse, pi5, 4) == estimate(sparse, pi5, 4)
    assert estimate_32_bit(dense, load_board("up").hardware, 4) is None


@pytest.mark.parametrize("board", shipped_boards(), ids=lambda board: board.name)
def test_every_profile(small_coqui, board):
    (report,) = json_lines(
        "bench", *QUICK, "--json", "--board", board.name, "--model", small_coqui, "--delegate", "native"
    )
    assert (report["board"], report["on_board"]) == (board.name, board.is_this_machine())
    assert (report["estimate"] is None) == (report["on_board"] or not board.hardware)
    (run,) = report["runs"]
    assert 0 < run["rtf_min"] <= run["rtf"] <= run["rtf_max"] and 0 < run["chunk_ms_median"] <= run["chunk_ms_p95"]


def test_the_table_keeps_measurement_and_estimate_apart(opencl):
    text = edgestt("bench", *QUICK, "--board", "rpi3").stdout
    assert max(map(len, text.splitlines())) <= 80
    text = " ".join(text.split())
    assert all(part in text for part in ("second_pass", "Command, wait", "Idle", "a wait of", "start", "memory budget"))
    assert all(f"{name}, " in text for name in ("tflite", "native", "opencl"))
    assert "this machine's" in text and "not a measurement" in text and "slowest stage" in text


def test_saved_tuning_steers_auto_and_needs_the_board_itself(tmp_path):
    edgestt("bench", *QUICK, "--save", "--delegate", "tflite", "--threads", 1, XDG_CONFIG_HOME=tmp_path)
    assert json_lines("transcribe", CLIP, "--format", "json", XDG_CONFIG_HOME=tmp_path)[0]["delegate"] == "tflite"
    other = next(board for board in shipped_boards() if not board.is_this_machine())
    assert "this machine is not" in edgestt("bench", "--save", "--board", other.name, status=1).stderr


def test_memory_is_judged_by_what_auto_would_use():
    stages = dict.fromkeys(STAGES, 1)
    large = Run("tflite", "CPU", "CPU", 4, 9, 0.5, 0.5, 0.5, stages, 400, 2, 1, 1, 1, peak_memory_mb=542)
    report = Report(load_board("rpi3"), "m", False, "here", True, [large], {}, None, None, [])
    assert not report.fits_memory and dataclasses.replace(report, auto_memory_mb=280).fits_memory


@pytest.mark.parametrize(
    ("gpu_rtf", "words"), [(0.5, "Real time on this board.*GPU helps"), (3.0, "Not real time.*does not help")]
)
def test_the_verdict(gpu_rtf, words):
    stages = dict.fromkeys(STAGES, 0) | {"frontend": 1, "acoustic": 3}
    cpu = Run("native", "CPU", "CPU", 4, 9, 1.5, 1.5, 1.5, stages, 400, 2, 1, 1, 1, 99)
    gpu = dataclasses.replace(cpu, delegate="opencl", device="GPU (OpenCL: Mali)", rtf=gpu_rtf)
    verdict = Report(load_board("rpi3"), "m", False, "here", True, [cpu, gpu], {}, None, None, []).fields()["verdict"]
    assert all(part in verdict for part in [*words.split(".*"), "acoustic, with 75%"])
