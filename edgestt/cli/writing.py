"""The flags that say where transcripts go and in what form, for `transcribe` and `convert`."""

import argparse
from dataclasses import replace

from edgestt.cli.arguments import add_style_option, ranged
from edgestt.output.destination import Destination, destinations_of
from edgestt.output.formats import FORMATS, Transcript
from edgestt.output.style import WRITTEN
from edgestt.output.subtitles import LINE_LENGTHS, READING_SPEEDS, Layout


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=FORMATS, help="default: by the suffix of --output, or else text")
    add_style_option(parser, usual=WRITTEN)
    meaning = "of subtitles, in characters (default: %(default)s)"
    add("--line-length", type=ranged(*LINE_LENGTHS), default=Layout.line_length, metavar="N", help=meaning)
    meaning = "keep subtitles up for a reader of so many characters a second (default: %(default)g)"
    add("--reading-speed", type=ranged(*READING_SPEEDS), default=Layout.reading_speed, metavar="N", help=meaning)
    meaning = "a file, or a folder/ for one file per input; may be repeated"
    add("-o", "--output", action="append", default=[], metavar="PATH", help=meaning)
    add("--overwrite", action="store_true", help="replace output files that exist")


def destinations_from(args: argparse.Namespace, input_count: int) -> list[Destination]:
    destinations = destinations_of(args.output, args.format, args.overwrite)
    for destination in destinations:
        form = destination.format
        if input_count > 1 and not (form.joins or destination.is_folder):
            args.usage_error(f"several inputs need a folder for their {form.suffix} files: --output FOLDER/")
    return destinations


def text_for(destination: Destination, transcript: Transcript, args: argparse.Namespace, is_batch: bool) -> str:
    shaped = replace(
        transcript,
        style=args.style or WRITTEN,
        layout=Layout(args.line_length, args.reading_speed),
        in_batch=is_batch and not destination.is_folder,
    )
    return destination.format.write(shaped)
