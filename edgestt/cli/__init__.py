"""The `edgestt` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from edgestt import __version__
from edgestt.output.console import guarded

_COMMANDS = {
    "transcribe": "turn audio files into text",
    "convert": "write any format from a result that was saved as JSON",
    "listen": "turn the microphone, or a pipe, into text as it is spoken",
    "serve": "answer Home Assistant, OpenAI's clients and a browser",
    "bench": "measure each delegate, and estimate a board's speed",
    "eval": "score word and character errors against a manifest",
    "doctor": "check this machine, and say which delegate will run",
    "boards": "list the board profiles",
    "models": "list and download models",
    "scorer": "build a scorer from your own sentences",
}


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: _run(sys.argv[1:] if argv is None else argv))


def _run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="edgestt", description="Offline streaming speech-to-text for small boards.")
    parser.add_argument("--version", action="version", version=f"edgestt {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        # Abbreviated flags would stop working when a later release adds a like one.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in argv[:1]:  # Start-up time counts on a board, so the other commands are not imported.
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, usage_error=command.error)
    args = parser.parse_args(argv)
    return int(args.run(args))
