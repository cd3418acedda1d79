"""`edgestt doctor`."""

import argparse
import platform
import struct
from collections.abc import Iterator

from edgestt import EdgeSTTError, __version__
from edgestt.cli.options import add_model_options
from edgestt.delegates.native.processor import vector_instructions
from edgestt.delegates.opencl.devices import Device, all_devices
from edgestt.delegates.opencl.selftest import tested_session
from edgestt.delegates.tflite.feedforward import FeedForwardProgram
from edgestt.families import catalogue
from edgestt.families.load import load_model
from edgestt.families.parakeet_sources import ParakeetDownload
from edgestt.families.plain_whisper import WhisperDownload
from edgestt.output.console import FAILED, table
from edgestt.pipeline.engines import start_engine, with_passes
from edgestt.placement.board import PREFERRED, RULED_OUT, Board, load_board
from edgestt.placement.choice import model_for
from edgestt.placement.placement import Placement
from edgestt.system import host
from edgestt.system.health import health_warnings
from edgestt.tflite.interpreter import runtime

Row = tuple[str, str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)


def _machine(board: Board) -> Iterator[Row]:
    bits = 8 * struct.calcsize("P")
    yield "edgestt", f"{__version__}, on {bits}-bit Python {platform.python_version()}"
    yield "Machine", host.describe()
    remark = "" if board.is_this_machine() else " (not this machine)"
    yield "Board", f"{board.name}: {board.title}{remark}"
    yield from (("Warning", warning) for warning in health_warnings())
    yield "Vector instructions", vector_instructions()


def _interpreter() -> Iterator[Row]:
    try:
        found = runtime()
    except EdgeSTTError as error:
        yield "Interpreter", str(error)
        yield "XNNPACK", "none; all models whose layout we know still run on native"
        return
    yield "Interpreter", f"{found.package} {found.version}"
    if not found.has_xnnpack_products:
        yield "XNNPACK", "not for int8 products in this interpreter; ai-edge-litert, on a 64-bit OS, has it"
    else:
        yield "XNNPACK", "built in"


def _device(device: Device, board: Board) -> tuple[list[Row], bool]:
    """Its rows, and whether it is a GPU that works."""
    handle = device.handle
    sizes = f"{handle.global_mem_size / 1e6:.0f} MB, buffers of {handle.max_mem_alloc_size / 1e6:.0f} MB"
    limits = f"{handle.max_compute_units} compute units, groups of {handle.max_work_group_size}, {sizes}"
    rows = [(f"OpenCL device {device.number}", device.title), ("", limits)]
    try:
        tested_session(device, board.gpu_limits)
    except EdgeSTTError as error:
        return [*rows, ("", str(error))], False
    verdict = "self-test passed" if device.is_gpu else "self-test passed; not a GPU, so auto never takes it"
    return [*rows, ("", verdict)], device.is_gpu


def _opencl(board: Board) -> Iterator[Row]:
    if (choice := board.choice("opencl")).use == RULED_OUT:
        yield "OpenCL", f"none, and no step mends that: {choice.reason}"
        return
    worth = "yes, and auto takes it" if choice.use == PREFERRED else "seldom"
    yield "GPU worth it?", f"{worth}: {choice.reason}"
    try:
        reports = [_device(device, board) for device in all_devices()]
    except EdgeSTTError as error:
        reports = [([("OpenCL", str(error).partition("; `edgestt doctor`")[0])], False)]
    yield from (row for rows, _ in reports for row in rows)
    if not any(works for _, works in reports):
        steps = board.gpu_setup or ["This profile knows no steps"]
        yield from (("" if number else "To use the GPU", f"{number + 1}. {step}") for number, step in enumerate(steps))


def _model(args: argparse.Namespace, board: Board) -> Iterator[Row]:
    args.model = args.model or model_for(board, language=None)
    entry = catalogue.entries().get(args.model)
    if isinstance(entry, WhisperDownload | ParakeetDownload) and not entry.is_installed:
        yield "Model", f"it is fetched on first use, or by `edgestt models get {entry.name}`"
        return
    model = with_passes(load_model(args.model), args.passes, board)
    placement = Placement(model, board, args.delegate, args.threads, args.opencl_device)
    engine = start_engine(model, placement)
    main = placement.programs[engine.main_role]
    yield (
        "Will run",
        f"{model.name} with {main.program.delegate} on {main.program.device}, threads: {placement.threads}",
    )
    yield "Why", main.reason
    if entry and not entry.is_installed:
        yield "Model", f"its other networks are fetched on first use, or by `edgestt models get {entry.name}`"
        return
    engine.place_networks()
    yield "Passes", str(engine.passes)
    for role, placed in placement.programs.items():
        if role != engine.main_role:
            yield role.capitalize(), f"{placed.program.delegate} on {placed.program.device}"
            yield "Why", placed.reason
        if isinstance(placed.program, FeedForwardProgram) and runtime().has_xnnpack_products:
            left = sum(each.products_outside_xnnpack() for each in placed.program.interpreters)
            yield "", f"XNNPACK leaves out {left} of its products" if left else "XNNPACK runs all its products"


def run(args: argparse.Namespace) -> int:
    board, status = load_board(args.board), 0
    rows = [*_machine(board), *_interpreter(), *_opencl(board)]
    try:
        for row in _model(args, board):
            rows.append(row)
    except EdgeSTTError as error:
        rows.append(("Cannot run", str(error)))
        status = FAILED
    print(table(rows))
    return status
