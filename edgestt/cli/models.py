"""`edgestt models list` and `edgestt models get`."""

import argparse
import re

from edgestt.evaluate.count import Cost
from edgestt.evaluate.estimate import estimate
from edgestt.families import catalogue
from edgestt.output.console import paragraph, table
from edgestt.placement.board import Board, load_board


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    listing = actions.add_parser("list", help="show the named models")
    listing.add_argument("--board", metavar="NAME|TOML", help="estimate speeds for this board (default: detect it)")
    get = actions.add_parser("get", help="download a model, and print the path to give to --model")
    get.add_argument("name", metavar="NAME|URL")
    get.add_argument("--sha256", type=str.lower, help="the checksum that a URL's file must have")


def _row(entry: catalogue.Entry, board: Board) -> list[str]:
    work = dict(entry.needs)
    memory_mb, speed = work.pop("memory_mb"), "-"
    if board.hardware:
        found = estimate(Cost(**work), board.hardware, board.threads)
        speed = f"{found.rtf_low:.2f} to {found.rtf_high:.2f}"
    languages = entry.languages[0] if len(entry.languages) == 1 else str(len(entry.languages))
    return [
        entry.name,
        languages,
        f"{entry.megabytes} MB",
        "yes" if entry.is_installed else "no",
        f"{memory_mb:g} MB",
        speed,
    ]


def run(args: argparse.Namespace) -> int:
    entries = catalogue.entries()
    if args.action == "get":
        if args.sha256 is not None and (args.name in entries or not re.fullmatch("[0-9a-f]{64}", args.sha256)):
            args.usage_error("--sha256 takes 64 hexadecimal digits, and goes with a URL")
        print(catalogue.get(args.name, args.sha256))
        return 0
    board = load_board(getattr(args, "board", None))
    print(
        table(
            [
                ["model", "languages", "download", "here", "memory", "RTF"],
                *(_row(each, board) for each in entries.values()),
            ]
        )
    )
    speeds = f"The real-time factors are estimates for files on a {board.title}."
    print("", paragraph(speeds if board.hardware else "`--board NAME` gives estimates of speed."), "", sep="\n")
    print(
        table(
            [["model", "licence", "what it is"], *([each.name, each.licence, each.about] for each in entries.values())]
        )
    )
    return 0
