"""Step 4: the language model, a mix of trigrams from books, everyday sentences, commands and PocketSphinx."""

import argparse
import collections
import random
from pathlib import Path

import numpy as np

from edgestt.lm.estimate import estimate, word_numbers
from edgestt.lm.ngrams import START, NgramModel, vocabulary
from edgestt.lm.writer import Weights, serialise
from edgestt.system.files import write_whole
from edgestt.text.alphabet import Alphabet
from models.recipe.books import read_books
from models.recipe.commands import commands
from models.recipe.corpora import read_manifest
from models.recipe.design import ALPHABET
from models.recipe.mixture import mix, prune
from models.recipe.sentences import HeldOut, read_lines, spell
from models.recipe.sphinx import in_vocabulary, read_sphinx

_SHARES = {"books": 0.52, "sentences": 0.12, "commands": 0.03, "sphinx": 0.33}
_COMMANDS = 60_000
_FEWEST_SOURCES = 2  # The books or lines that must use a word which PocketSphinx lacks.
_BIGRAMS, _TRIGRAMS = 1_400_000, 3_000_000


def _perplexity(model: NgramModel, sentences: list[str]) -> float:
    """Over the words that the model knows."""
    trigrams = np.lib.stride_tricks.sliding_window_view(word_numbers(["", *sentences], model.words), 3)
    wanted = ~np.isin(trigrams[:, 2], [0, model.words[START]])
    return float(10 ** -model.score(trigrams[wanted]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("scorer", type=Path, help="the file to write")
    parser.add_argument("--books", type=Path, nargs="+", required=True, help="plain text, or TEI .xml")
    parser.add_argument("--book-lines", type=Path, nargs="+", required=True, help="transcripts of read books")
    parser.add_argument("--sentences", type=Path, nargs="+", required=True, help="everyday sentences, one to a line")
    parser.add_argument("--sphinx", type=Path, required=True, help="PocketSphinx's en-us.lm.bin")
    parser.add_argument("--exclude", type=Path, nargs="+", required=True, help="the scoring sets' sentences")
    args = parser.parse_args()

    tuning = sorted(args.work.glob("tuning/*.tsv"))
    held_out = HeldOut(args.exclude, tuning)
    books = list(read_books(args.books, held_out))
    lines = {
        "books": [line for path in args.book_lines for line in read_lines(path)],
        "sentences": sorted({line for path in args.sentences for line in read_lines(path)}),
        "commands": list(commands(_COMMANDS, random.Random(1))),
    }
    texts = {name: [each for each in map(spell, raw) if each and each not in held_out] for name, raw in lines.items()}
    sources = [*map(" ".join, books), *(line for text in texts.values() for line in text)]
    uses = collections.Counter(word for source in sources for word in set(source.split()))
    texts["books"] += [sentence for book in books for sentence in book]
    spellings, tables = read_sphinx(args.sphinx)
    known = [word for word in spellings if spell(word) == word]
    words = vocabulary([*known, *(word for word, count in sorted(uses.items()) if count >= _FEWEST_SOURCES)])

    parts = {name: estimate(text, words, 3) for name, text in texts.items()}
    parts["sphinx"] = in_vocabulary(spellings, tables, words)
    model = prune(mix([(parts[name], share) for name, share in _SHARES.items()]), _BIGRAMS, _TRIGRAMS)
    write_whole(args.scorer, serialise(model, Alphabet.of(ALPHABET), Weights(), quantised=True))
    print(f"{[len(level.keys) for level in model.levels]} n-grams, {args.scorer.stat().st_size / 1e6:.1f} MB")
    for manifest in tuning:
        sentences = [clip.sentence for clip in read_manifest(manifest)]
        print(f"  {manifest.stem}: perplexity {_perplexity(model, sentences):.0f}")


if __name__ == "__main__":
    main()
