"""`edgestt convert`."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from edgestt import ConfigError, Segment
from edgestt.audio.folders import files_under
from edgestt.cli.arguments import add_editing_options
from edgestt.cli.writing import add_output_options, destinations_from, text_for
from edgestt.editing import edited
from edgestt.errors import naming
from edgestt.output.console import FAILED, complain, say
from edgestt.output.destination import plan_all
from edgestt.output.formats import FORMATS, Transcript, format_of_suffix
from edgestt.output.saved import read_transcripts
from edgestt.results import split_names
from edgestt.system.textfile import read_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = "what `transcribe --format json` wrote: files, folders, or - for standard input"
    parser.add_argument("results", nargs="+", metavar="JSON", help=meaning)
    add_output_options(parser)
    parser.add_argument("--speakers", metavar="NAMES", help="such as Ann,Bob, in the order of their first words")
    add_editing_options(parser)


def _files(given: str) -> list[tuple[Path, Path]]:
    """Each file that a name stands for, with its name inside an output folder."""
    path = Path("/dev/stdin" if given == "-" else given)
    if not path.is_dir():
        return [(path, Path(path.name))]
    files = [each for each in files_under(path) if format_of_suffix(each.suffix.lower()) is FORMATS["json"]]
    if not files:
        raise ConfigError(f"{path}: the folder holds no JSON files")
    return [(each, each.relative_to(path)) for each in files]


def _edited(
    transcript: Transcript, args: argparse.Namespace, replacements: Callable[[Segment], Segment] | None
) -> Transcript:
    result = transcript.result
    if args.speakers is not None:
        result = result.rename_speakers(split_names(args.speakers))
    segments = edited(result.segments, replacements, args.remove_fillers)
    return replace(transcript, result=replace(result, segments=tuple(segments)))


def _read(path: Path, name: Path) -> Iterator[tuple[str, Path, Transcript]]:
    """Each result, with what to call it in a message and inside an output folder."""
    text = read_text(path)
    with naming(path, ConfigError):
        transcripts = read_transcripts(text)
    for number, transcript in enumerate(transcripts, 1):
        transcript = replace(transcript, file=transcript.file or name.name)
        if len(transcripts) == 1:
            yield str(path), name, transcript
        else:
            yield f"{path}, result {number}", name.with_name(Path(transcript.file).name or name.name), transcript


def run(args: argparse.Namespace) -> int:
    replacements = None
    if args.replace:
        from edgestt.editing.replacements import Replacements  # It brings in NumPy.

        replacements = Replacements.read(args.replace)
    files = [each for given in args.results for each in _files(given)]
    status = 0
    inputs: list[tuple[str, Path, Transcript]] = []
    for path, name in files:
        try:
            inputs += _read(path, name)
        except ConfigError as error:
            complain(error)
            status = FAILED
    destinations = destinations_from(args, len(inputs))
    read_files = [*(str(path) for path, _ in files), *filter(None, [args.replace])]
    plan_all(destinations, {source: name for source, name, _ in inputs}, read_files)
    is_batch = len(inputs) > 1 or Path(args.results[0]).is_dir()
    for source, _, transcript in inputs:
        try:
            with naming(source, ConfigError):
                changed = _edited(transcript, args, replacements)
                texts = [text_for(each, changed, args, is_batch) for each in destinations]
        except ConfigError as error:
            complain(error)
            status = FAILED
            continue
        for destination, text in zip(destinations, texts, strict=True):
            if destination.is_done(source):
                say(f"{source}: its {destination.format.suffix} file exists, and stays; --overwrite replaces it")
            else:
                destination.write(source, text)
    return status
