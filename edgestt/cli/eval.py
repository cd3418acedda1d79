"""`edgestt eval`."""

import argparse
import json
from pathlib import Path

from edgestt import AudioError
from edgestt.cli.options import add_recognizer_options, recognizer_from
from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.metrics import ErrorRates, closest_reading
from edgestt.output.console import FAILED, complain, say
from edgestt.output.formats import places
from edgestt.system.progress import progress_bar
from edgestt.text.spoken import Speller


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, help="a table with the columns `path` and `sentence`")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--live", action="store_true", help="use the short chunks of `edgestt listen`")
    parser.add_argument("--show-errors", action="store_true", help="print each wrong transcript on standard error")
    add_recognizer_options(parser)


def run(args: argparse.Namespace) -> int:
    entries, recognizer = read_manifest(args.manifest), recognizer_from(args)
    rates, files, audio_seconds, compute_seconds, where = ErrorRates(), 0, 0.0, 0.0, {}
    with progress_bar(str(args.manifest), "files") as progress:
        for number, entry in enumerate(entries):
            progress(number, len(entries))
            try:
                result = recognizer.transcribe(entry.path, live=args.live)
            except AudioError as error:
                complain(error)
                continue
            errors_before = rates.word_errors
            rates.add(closest_reading(entry.sentence, result.text, Speller(result.language or "en")), result.text)
            if args.show_errors and rates.word_errors > errors_before:
                say(entry.path, f"  said:  {entry.sentence}", f"  heard: {result.text}")
            files, where = files + 1, places(result)
            audio_seconds += result.audio_seconds
            compute_seconds += result.compute_seconds
    if not files:
        return FAILED

    failed, rtf = len(entries) - files, compute_seconds / audio_seconds if audio_seconds else 0.0
    if args.json:
        counts = {"files": files, "words": rates.words, "failed": failed, "audio_seconds": audio_seconds}
        print(json.dumps({"wer": rates.wer, "cer": rates.cer, "rtf": rtf, **counts, **where}))
    else:
        scored = f"{files} files, {rates.words} words"
        if failed:
            scored += f"; {failed} more could not be read"
        print(f"WER {rates.wer:.1%}, CER {rates.cer:.1%} ({scored})")
        print(f"RTF {rtf:.3f}; {where['delegate']} on {where['device']}")
    return FAILED if failed else 0
