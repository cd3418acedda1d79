"""`edgestt transcribe`."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from edgestt import AudioError, ConfigError, Recognizer, Result
from edgestt.audio.reader import STANDARD_INPUT, audio_files
from edgestt.cli.options import add_recognizer_options, recognizer_from
from edgestt.output.console import FAILED, complain, say, speed_line
from edgestt.output.files import check_output, write_output
from edgestt.output.formats import FORMATS, Transcript
from edgestt.system.progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help="files, folders, or - for standard input")
    parser.add_argument("--live", action="store_true", help="use the short chunks of `edgestt listen`")
    parser.add_argument("--format", choices=FORMATS, help="default: by the suffix of --output, or else text")
    parser.add_argument("-o", "--output", metavar="PATH", help="a file, or a folder/ for one file per input")
    add_recognizer_options(parser)


def _inputs(given: str) -> list[tuple[str, Path]]:
    """Each input, and its name inside an output folder."""
    if given == STANDARD_INPUT:
        return [(given, Path("stdin"))]
    if os.path.isdir(given):
        return [(str(path), path.relative_to(given)) for path in audio_files(Path(given))]
    os.stat(given)
    return [(given, Path(Path(given).name))]


def _find_inputs(names: list[str]) -> Iterator[tuple[str, Path] | None]:
    """None stands for a name that gave nothing, and has been reported."""
    for name in names:
        try:
            found = _inputs(name)
        except OSError as error:
            complain(f"{name}: {error.strerror}")
            yield None
            continue
        if not found:
            complain(f"{name}: the folder holds no audio files")
            yield None
        yield from found


def _targets(inputs: list[tuple[str, Path]], folder: Path, suffix: str) -> list[Path]:
    sources: dict[Path, str] = {}
    for source, name in inputs:
        if (target := folder / name.with_suffix(suffix)) in sources:
            raise ConfigError(f"{sources[target]} and {source} would both be written to {target}; run them apart")
        sources[target] = source
    return list(sources)


def _transcribe(recognizer: Recognizer, source: str, live: bool) -> Result | None:
    try:
        with progress_bar(source, "s") as progress:
            return recognizer.transcribe(source, live=live, progress=progress)
    except AudioError as error:
        complain(error)
        return None


def run(args: argparse.Namespace) -> int:
    output = None if args.output in (None, "-") else Path(args.output)
    to_folder = output is not None and (os.path.isdir(output) or args.output.endswith("/"))
    by_suffix = [each for each in FORMATS.values() if output and not to_folder and each.suffix == output.suffix.lower()]
    form = FORMATS[args.format] if args.format else [*by_suffix, FORMATS["text"]][0]
    found = list(_find_inputs(args.audio))
    inputs = [each for each in found if each]
    if len(inputs) > 1 and not (form.joins or to_folder):
        args.usage_error("subtitles for several inputs need a folder: --output FOLDER/")
    if not inputs:
        return FAILED
    targets = _targets(inputs, output, form.suffix) if output and to_folder else [output] if output else []
    read = [each for each in (args.phrases, args.scorer, args.model, args.board) if each]
    for target in targets:
        check_output(target, read + [source for source, _ in inputs] * (not to_folder))

    recognizer, done = recognizer_from(args), 0
    in_batch = not to_folder and (len(found) > 1 or os.path.isdir(args.audio[0]))
    gathered: list[bytes] = []
    try:
        for index, (source, _) in enumerate(inputs):
            if (result := _transcribe(recognizer, source, args.live)) is None:
                continue
            text = form.write(Transcript(source, result, recognizer.load_seconds, in_batch))
            data = text.encode(errors="surrogateescape")
            if to_folder:
                write_output(targets[index], data)
            elif output:
                gathered.append(data)
            else:
                print(text, end="", flush=True)
            say(f"{source}: {speed_line(result)}" + f"; loaded in {recognizer.load_seconds:.2f} s" * (not done))
            done += 1
    finally:
        if output and gathered:  # An interrupted batch keeps what it has finished.
            write_output(output, b"".join(gathered))
    return FAILED if done < len(found) else 0
