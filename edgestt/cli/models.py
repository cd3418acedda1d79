"""`edgestt models list` and `edgestt models get`."""

import argparse
import re

from edgestt.families import catalogue
from edgestt.output.console import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="show the named models")
    get = actions.add_parser("get", help="download a model, and print the path to give to --model")
    get.add_argument("name", metavar="NAME|URL")
    get.add_argument("--sha256", type=str.lower, help="the checksum that a URL's file must have")


def run(args: argparse.Namespace) -> int:
    entries = catalogue.entries()
    if args.action == "get":
        if args.sha256 is not None and (args.name in entries or not re.fullmatch("[0-9a-f]{64}", args.sha256)):
            args.usage_error("--sha256 takes 64 hexadecimal digits, and goes with a URL")
        print(catalogue.get(args.name, args.sha256))
        return 0
    rows = [
        [each.name, f"{each.megabytes} MB", "yes" if each.is_installed else "no", each.licence, each.about]
        for each in entries.values()
    ]
    print(table([["model", "download", "here", "licence", "what it is"], *rows]))
    return 0
