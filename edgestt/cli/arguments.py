"""The flags that need no model."""

import argparse
from collections.abc import Callable
from typing import Any

from edgestt.output.style import STYLES


def ranged(low: float, high: float) -> Callable[[str], Any]:
    """An argument type: a whole number if `low` is one."""

    def number(text: str) -> float:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"{text} is outside {low:g} to {high:g}")
        return value

    return number


def add_style_option(parser: argparse.ArgumentParser, usual: str) -> None:
    meaning = f"written text has capitals, punctuation and digits (default: {usual})"
    parser.add_argument("--style", choices=STYLES, help=meaning)


def add_editing_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replace", metavar="FILE", help="lines of `heard = written`, for whole words")
    parser.add_argument("--remove-fillers", action="store_true", help='leave out "um", "uh" and stutters')
