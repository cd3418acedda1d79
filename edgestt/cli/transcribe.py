"""`edgestt transcribe`."""

import argparse
import collections
import os
from pathlib import Path

from edgestt import AudioError, Recognizer, Result
from edgestt.audio.folders import files_under, is_named_like_audio
from edgestt.audio.reader import STANDARD_INPUT
from edgestt.cli.arguments import ranged
from edgestt.cli.options import add_recognizer_options, add_stream_options, recognizer_from, stream_options_from
from edgestt.cli.writing import add_output_options, destinations_from, text_for
from edgestt.output.console import FAILED, complain, say, speed_line
from edgestt.output.destination import Destination, plan_all
from edgestt.output.formats import FORMATS, Transcript
from edgestt.pipeline.transcription import Transcription
from edgestt.system.progress import progress_bar
from edgestt.system.signals import in_one_step


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("audio", nargs="+", metavar="AUDIO", help="files, folders, or - for standard input")
    add("--live", action="store_true", help="use the short chunks of `edgestt listen`")
    add_output_options(parser)
    add("--track", type=ranged(1, 1000), metavar="N", help="which audio track of several, from 1")
    add("--split-channels", action="store_true", help="take each channel for a speaker of its own")
    add_stream_options(parser)
    add_recognizer_options(parser)


def _inputs(given: str) -> list[tuple[str, Path]]:
    """Each input that a name stands for, with its name inside an output folder."""
    if given == STANDARD_INPUT:
        return [(given, Path("stdin"))]
    try:
        if os.path.isdir(given):
            return _folder_inputs(Path(given))
        os.stat(given)
    except OSError as error:
        raise AudioError(f"{given}: {error.strerror}") from error
    return [(given, Path(Path(given).name))]


def _folder_inputs(folder: Path) -> list[tuple[str, Path]]:
    inputs, passed_over = [], collections.Counter[str]()
    for path in files_under(folder):
        if is_named_like_audio(path) or path.is_dir():  # A folder that cannot be read will say so in its turn.
            inputs.append((str(path), path.relative_to(folder)))
        else:
            passed_over[path.suffix.lower() or "no suffix"] += 1
    if not inputs:
        raise AudioError(f"{folder}: the folder holds no audio files")
    if passed_over:
        kinds = ", ".join(f"{count} with {suffix}" for suffix, count in passed_over.most_common())
        say(f"{folder}: passed over the files that are not named like audio ({kinds}); name one to have it read")
    return inputs


class _Batch:
    def __init__(self, args: argparse.Namespace, recognizer: Recognizer, destinations: list[Destination]) -> None:
        self._args = args
        self._recognizer = recognizer
        self._destinations = destinations
        self._is_batch = len(args.audio) > 1 or os.path.isdir(args.audio[0])
        self._load_note = f"; loaded in {recognizer.load_seconds:.2f} s"

    def transcribe(self, source: str) -> None:
        args = self._args
        with progress_bar(source, "s") as progress:
            transcription = Transcription(
                lambda: self._recognizer.stream(live=args.live), args.split_channels, progress
            )
            try:
                transcription.read(source, args.track)
            except KeyboardInterrupt:
                self._keep_partial(source, transcription.finish())
                raise
        with in_one_step():
            result = transcription.finish()
            for destination in self._waiting_for(source):
                destination.write(source, self._text(destination, source, result, is_partial=False))
        say(f"{source}: {speed_line(result)}{self._load_note}")
        self._load_note = ""

    def _keep_partial(self, source: str, result: Result) -> None:
        say(f"{source}: interrupted after {result.audio_seconds:.1f} s of its audio, so its transcript is partial")
        if result.segments:
            for destination in self._waiting_for(source):
                destination.write_partial(source, self._text(destination, source, result, is_partial=True))

    def _waiting_for(self, source: str) -> list[Destination]:
        return [each for each in self._destinations if not each.is_done(source)]

    def _text(self, destination: Destination, source: str, result: Result, is_partial: bool) -> str:
        load_seconds = self._recognizer.load_seconds
        transcript = Transcript(result, file=source, load_seconds=load_seconds, is_partial=is_partial)
        return text_for(destination, transcript, self._args, self._is_batch)


def _check_usage(args: argparse.Namespace, destinations: list[Destination]) -> None:
    if args.speakers and args.split_channels:
        args.usage_error("--split-channels takes each channel for a speaker, so it cannot go with --speakers")
    if any(each.format is FORMATS["rttm"] for each in destinations) and not (args.speakers or args.split_channels):
        args.usage_error("the rttm format lists speakers, so it needs --speakers or --split-channels")


def run(args: argparse.Namespace) -> int:
    status, inputs = 0, []
    for given in args.audio:
        try:
            inputs += _inputs(given)
        except AudioError as error:
            complain(error)
            status = FAILED
    if not inputs:
        return FAILED

    destinations = destinations_from(args, len(inputs))
    _check_usage(args, destinations)
    settings_files = filter(None, (args.phrases, args.hot_words, args.replace, args.scorer, args.model, args.board))
    plan_all(destinations, dict(inputs), list(settings_files))
    sources = [source for source, _ in inputs if not all(each.is_done(source) for each in destinations)]
    if done := len(inputs) - len(sources):
        say(f"skipped {done} of {len(inputs)} recordings that are done already; --overwrite does them again")
    if not sources:
        return status

    batch = _Batch(args, recognizer_from(args, **stream_options_from(args)), destinations)
    for source in sources:
        try:
            batch.transcribe(source)
        except AudioError as error:
            complain(error)
            status = FAILED
    return status
