"""`edgestt boards`."""

import argparse

from edgestt.output.console import paragraph, table
from edgestt.placement.board import USES, Board, detect, load_board, shipped_boards


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("board", nargs="?", metavar="NAME|TOML", help="check one profile, and show its reasons")


def _row(board: Board) -> list[object]:
    uses = [", ".join(each.name for each in board.delegates if each.use == use) or "-" for use in USES]
    return [board.name, board.title, board.passes, *uses]


def run(args: argparse.Namespace) -> int:
    boards = [load_board(args.board)] if args.board else shipped_boards()
    print(table([["profile", "board", "passes", *USES], *map(_row, boards)]), end="\n\n")
    if args.board:
        print(f"It uses {boards[0].threads} threads and a beam of {boards[0].beam_width}.", end="\n\n")
        print(table([[each.name, each.use, each.reason] for each in boards[0].delegates]), end="\n\n")
        print(
            table([["role", "auto tries"], *([role, ", ".join(names)] for role, names in boards[0].placement.items())])
        )
    else:
        print(paragraph(f"This machine uses the {detect().name} profile. `edgestt boards NAME` tells more."))
    return 0
