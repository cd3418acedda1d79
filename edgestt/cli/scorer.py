"""`edgestt scorer build`."""

import argparse
import math
from pathlib import Path

from edgestt.cli.arguments import ranged
from edgestt.families import catalogue
from edgestt.families.load import load_model
from edgestt.lm.scorer import LARGEST_WEIGHT
from edgestt.lm.sentences import model_from_texts
from edgestt.lm.trie import HIGHEST_ORDER, MAGIC
from edgestt.lm.writer import Weights, serialise
from edgestt.output.console import say
from edgestt.output.files import check_output, write_output
from edgestt.text.spoken import Speller

_FEW_WORDS = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    add = actions.add_parser("build", help="make a scorer, and print its path", allow_abbrev=False).add_argument
    add("text", type=Path, nargs="+", metavar="TEXT", help="files of sentences")
    add("-o", "--output", type=Path, metavar="PATH", help="default: the first file's name, ending in .scorer")
    add("--model", default=catalogue.DEFAULT, metavar="NAME|PATH", help="the model whose alphabet it uses")
    add("--language", metavar="CODE", help="in which to read numbers, for a model that states none")
    add("--order", type=ranged(2, HIGHEST_ORDER), default=3, help="the n-grams' length (default: 3)")
    add("--alpha", type=ranged(0.0, LARGEST_WEIGHT), default=Weights.alpha, help="the language model's weight")
    add("--beta", type=ranged(-LARGEST_WEIGHT, LARGEST_WEIGHT), default=Weights.beta, help="the bonus for each word")
    add("--closed-vocabulary", action="store_true", help="never give a word that the text lacks")


def _is_scorer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def run(args: argparse.Namespace) -> int:
    output = args.output or args.text[0].parent / f"{args.text[0].stem}.scorer"
    check_output(output, args.text, may_replace=_is_scorer)
    acoustic_model = load_model(args.model)
    alphabet = acoustic_model.alphabet
    speller = Speller(acoustic_model.language or args.language, alphabet)
    model = model_from_texts(args.text, alphabet, speller, args.order)
    weights = Weights(args.alpha, args.beta, math.inf if args.closed_vocabulary else Weights.unknown_letter)
    write_output(output, serialise(model, alphabet, weights))
    word_count = sum(word[0] != "<" for word in model.words)
    say(f"{word_count} words; use it with --scorer {output}")
    if word_count < _FEW_WORDS:
        say("with so few, it will mishear all other speech; to add words to the usual scorer's, use --hot-word instead")
    print(output)
    return 0
