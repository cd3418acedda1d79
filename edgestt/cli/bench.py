"""`edgestt bench`."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from edgestt import AudioError, ConfigError, DelegateError, EdgeSTTError
from edgestt.audio.samples import read_samples
from edgestt.cli.arguments import ranged
from edgestt.cli.options import add_model_options
from edgestt.delegates import NAMES
from edgestt.evaluate import EXAMPLE
from edgestt.evaluate.estimate import estimate, estimate_32_bit, start_estimate
from edgestt.evaluate.measure import Run, measure
from edgestt.evaluate.report import Report
from edgestt.evaluate.trace import Tracer
from edgestt.families.load import load_model
from edgestt.families.model import Model
from edgestt.network.network import StockGraph
from edgestt.output.console import paragraph, say, table
from edgestt.pipeline.engines import with_passes
from edgestt.placement.board import RULED_OUT, Board, load_board
from edgestt.placement.choice import model_for
from edgestt.placement.placement import AUTO
from edgestt.placement.tuning import Tuning, save_tuning, tuning_path
from edgestt.results import STAGES
from edgestt.system import host
from edgestt.system.health import health_warnings
from edgestt.system.progress import bar, progress_bar

_BAR_WIDTH = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="?", type=Path, default=EXAMPLE, help="your own speech (default: 25 s of ours)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--save", action="store_true", help="keep the fastest delegate and thread count for auto")
    parser.add_argument("--live", action="store_true", help="time every pass with the chunks of `edgestt listen`")
    parser.add_argument("--repeats", type=ranged(1, 1000), default=3, metavar="N", help="timed passes (default: 3)")
    parser.add_argument("--scorer", metavar="PATH|none", help="default: the model's own")
    add_model_options(parser)


def _measure_all(args: argparse.Namespace, board: Board) -> tuple[list[Run], dict[str, str]]:
    threads = {args.threads or min(board.threads, host.cores())}
    if args.save and not args.threads:
        threads |= {1, min(2, host.cores())}
    names = NAMES if args.delegate == AUTO else [args.delegate]
    skipped = {name: board.choice(name).reason for name in names if board.choice(name).use == RULED_OUT}
    trials, runs = [(name, each) for name in names for each in sorted(threads)], []
    with progress_bar("measuring", "runs") as progress:
        for number, (name, thread_count) in enumerate(trials):
            progress(number, len(trials))
            settings = {"model": args.model, "scorer": args.scorer, "board": args.board, "threads": thread_count}
            settings |= {"delegate": name, "opencl_device": args.opencl_device if name == "opencl" else None}
            if name in skipped:
                continue
            try:
                runs.append(measure(settings | {"passes": args.passes}, args.audio, args.repeats, args.live))
            except EdgeSTTError as error:
                skipped[name] = str(error)
    if not runs:
        raise DelegateError("; ".join(dict.fromkeys(skipped.values())))
    return runs, skipped


def _auto_memory_mb(args: argparse.Namespace) -> float:
    """`auto` may mix the delegates, so its memory is that of no other run."""
    settings = {name: getattr(args, name) for name in ("model", "scorer", "board", "threads", "passes")}
    return measure(settings, args.audio, repeats=1, live=args.live).peak_memory_mb


def _with_estimates(report: Report, model: Model, threads: int) -> Report:
    hardware = report.board.hardware
    has_unknown_layers = model.first_pass and isinstance(model.first_pass.acoustic, StockGraph)
    if report.on_board or not hardware or has_unknown_layers:
        return report
    tracer = Tracer(with_passes(model, report.runs[0].passes, report.board), report.board)
    live_cost = tracer.second_of_speech(live=True)
    cost = live_cost if report.live else tracer.second_of_speech(live=False)
    wait = estimate(tracer.wait_after_command(), hardware, threads)
    return replace(
        report,
        estimate=estimate(cost, hardware, threads),
        live_estimate=estimate(live_cost, hardware, threads),
        command_wait_estimate=(wait.rtf_low, wait.rtf_high),
        start_estimate=start_estimate(hardware),
        estimate_32_bit=estimate_32_bit(cost, hardware, threads),
        live_estimate_32_bit=estimate_32_bit(live_cost, hardware, threads),
    )


def _rows(runs: list[Run]) -> Iterator[list[str]]:
    slowest = max(run.rtf for run in runs)
    yield ["", *(f"{run.delegate}, {run.threads} {'threads' if run.threads > 1 else 'thread'}" for run in runs)]
    yield ["RTF", *(f"{run.rtf:.4f} {bar(run.rtf / slowest, _BAR_WIDTH)}" for run in runs)]
    yield ["  spread", *(f"{run.rtf_min:.4f} to {run.rtf_max:.4f}" for run in runs)]
    for stage in STAGES:
        shares = [run.stages[stage] / run.audio_seconds for run in runs]
        if stage != "speakers":  # The bench asks for none.
            yield [f"  {stage}", *(f"{share:.4f} {bar(share / slowest, _BAR_WIDTH)}" for share in shares)]
    yield ["CPU load", *(f"{run.cpu_percent:.0f}% of a core" for run in runs)]
    yield ["Live RTF", *(f"{run.live_rtf:.4f}" for run in runs)]
    yield ["Chunk, median", *(f"{run.chunk_ms_median:.0f} ms" for run in runs)]
    yield ["Chunk, 95%", *(f"{run.chunk_ms_p95:.0f} ms" for run in runs)]
    yield ["Command, wait", *(f"{run.command_wait_ms:.0f} ms" for run in runs)]
    yield ["Final line", *(f"{run.final_line_ms:.0f} ms" for run in runs)]
    yield ["Idle RTF", *(f"{run.idle_rtf:.4f}" for run in runs)]
    yield ["Load time", *(f"{run.load_seconds:.2f} s" for run in runs)]
    yield ["Peak memory", *(f"{run.peak_memory_mb:.0f} MB" for run in runs)]


def _paragraphs(report: Report) -> Iterator[str]:
    board, first = report.board, report.runs[0]
    heading = [report.model, "two passes" if first.passes == 2 else "one pass", f"{board.name} profile"]
    heading.append(f"{first.audio_seconds:.1f} s of {'live speech' if report.live else 'speech'}")
    lines = [", ".join(heading), f"Measured on: {report.measured_on}"]
    if not report.on_board:
        lines.append(f"These times are this machine's, not those of the profile's board ({board.title}).")
    yield "\n".join(map(paragraph, lines))
    yield table(list(_rows(report.runs)))
    places = {"front end": first.frontend_device} | {run.delegate: run.device for run in report.runs}
    yield table([*places.items(), *((name, f"not run: {reason}") for name, reason in report.skipped.items())])
    if report.estimate and report.live_estimate and report.command_wait_estimate and report.start_estimate:
        first_mode = "live" if report.live else "files"
        modes = {
            first_mode: report.estimate,
            "live": report.live_estimate,
            f"{first_mode}, 32-bit": report.estimate_32_bit,
            "live, 32-bit": report.live_estimate_32_bit,
        }
        ranges = [
            [f"  {mode}", f"RTF {each.rtf_low:.2f} to {each.rtf_high:.2f}"] for mode, each in modes.items() if each
        ]
        soonest, latest = report.command_wait_estimate
        ranges.append(["  command", f"a wait of {soonest:.1f} to {latest:.1f} s"])
        ranges.append(["  start", "{:.1f} to {:.1f} s".format(*report.start_estimate)])
        title = f"Estimate for a {board.title} on {report.estimate.threads} threads, by simulated cycles:"
        yield f"{title}\n{table(ranges)}"
    elif not report.on_board:
        yield "No estimate: that needs hardware figures, and a model whose layout we know."
    findings = [*(f"Warning: {warning}." for warning in report.warnings), *report.verdict()]
    yield "\n".join(map(paragraph, findings))


def _save(report: Report, model: Model, opencl_device: str | None) -> None:
    usable = [run for run in report.runs if run.delegate != "opencl" or run.on_gpu]
    if not usable:
        raise DelegateError("nothing was saved: auto never takes an OpenCL device that is not a GPU")
    best = min(usable, key=lambda run: run.rtf)
    device = opencl_device if best.on_gpu else None
    save_tuning(report.board.name, model, Tuning(best.delegate, best.threads, device, for_all_networks=True))
    say(f"auto now uses {best.delegate}, threads: {best.threads}; to undo that, delete {tuning_path()}")


def run(args: argparse.Namespace) -> int:
    board = load_board(args.board)
    if args.save and not board.is_this_machine():
        raise ConfigError(f"--save keeps a board's own times, and this machine is not the {board.name} profile's board")
    if args.audio.exists() and not args.audio.is_file():
        raise ConfigError(f"{args.audio}: the audio is read several times, so it must be a file")
    args.model = args.model or model_for(board, language=None)
    model = load_model(args.model)
    if not len(read_samples(args.audio, model.sample_rate, 1)):
        raise AudioError(f"{args.audio}: it has no samples to measure")
    runs, skipped = _measure_all(args, board)
    report = Report(
        board=board,
        model=model.name,
        live=args.live,
        measured_on=host.describe(),
        on_board=board.is_this_machine(),
        runs=runs,
        skipped=skipped,
        estimate=None,
        live_estimate=None,
        warnings=health_warnings(),
        auto_memory_mb=_auto_memory_mb(args) if args.delegate == AUTO else None,
    )
    if not report.fits_memory:
        budget = f"the profile's budget of {board.memory_budget_mb:g} MB"
        report.warnings.append(f"memory reached {report.peak_memory_mb:.0f} MB, over {budget}")
    report = _with_estimates(report, model, args.threads or board.threads)
    print(json.dumps(report.fields()) if args.json else "\n\n".join(_paragraphs(report)))
    if args.save:
        _save(report, model, args.opencl_device)
    return 0
