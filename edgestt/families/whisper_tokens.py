"""Whisper's tokens: its pieces of text, then its special tokens in a fixed order, then any that were added."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from edgestt.errors import ModelError
from edgestt.text.languages import NAMES
from edgestt.text.tokenizer import Tokenizer, pieces_of

LANGUAGES = tuple(NAMES)
_ENGLISH_PIECES = 50_256
_MULTILINGUAL_PIECES = 50_257
_SPECIAL_TOKENS = 1608  # With those for times.
_SPECIAL = re.compile(r"<\|(.*)\|>")


@dataclass(frozen=True)
class Vocabulary:
    """`pieces` is as vocab.json has it. `added` holds a fine-tuned model's further tokens, as plain text."""

    pieces: Mapping[str, int]
    added: Mapping[str, int] = field(default_factory=dict)


def whisper_tokens(vocabulary: Vocabulary, count: int) -> tuple[Tokenizer, list[range]]:
    """The tokens of a model that scores `count` of them, and the model's rows for them, in their order.

    Added pieces of text are moved up behind the others, and the tokens for times are left out.
    """
    own_pieces = _piece_count(vocabulary.pieces)
    _check_fit(own_pieces + _SPECIAL_TOKENS, vocabulary.added, count)
    beyond = range(own_pieces + _SPECIAL_TOKENS, count)
    added = {text: row for text, row in vocabulary.added.items() if row in beyond}
    added_pieces = {text: row for text, row in added.items() if not _SPECIAL.fullmatch(text)}
    added_codes = {text[2:-2]: row for text, row in added.items() if re.fullmatch(r"<\|[a-z]{2,3}\|>", text)}

    pieces = (*pieces_of(vocabulary.pieces, own_pieces), *(text.encode() for text in added_pieces))
    end = len(pieces)
    start = end + 1
    after_languages = start + 1 + len(LANGUAGES)
    _, transcribe, _, previous, no_speech, no_times = range(after_languages, after_languages + 6)
    languages = {code: token for token, code in enumerate(LANGUAGES, start + 1)}
    languages |= {code: token for token, code in enumerate(added_codes, no_times + 1)}
    is_multilingual = own_pieces == _MULTILINGUAL_PIECES
    tokenizer = Tokenizer(
        pieces=pieces,
        start=(start, transcribe, no_times) if is_multilingual else (start, no_times),
        previous=previous,
        end=end,
        no_speech=no_speech,
        languages=languages if is_multilingual else {},
    )
    rows = [range(own_pieces), *(range(row, row + 1) for row in added_pieces.values())]
    rows.append(range(own_pieces, own_pieces + no_times + 1 - end))
    if is_multilingual:
        rows += [range(row, row + 1) for row in added_codes.values()]
    return tokenizer, rows


def _piece_count(pieces: Mapping[str, int]) -> int:
    numbers = sorted(number for piece, number in pieces.items() if not _SPECIAL.fullmatch(piece))
    if len(numbers) not in (_ENGLISH_PIECES, _MULTILINGUAL_PIECES) or numbers != list(range(len(numbers))):
        raise ModelError(f"its vocabulary of {len(numbers)} pieces is not Whisper's; copy the original's vocab.json")
    return len(numbers)


def _check_fit(own_tokens: int, added: Mapping[str, int], count: int) -> None:
    """The English and the multilingual vocabulary differ by one token in size, and the wrong one writes rubbish."""
    has_added_rows = count > own_tokens and own_tokens in added.values()
    if count != own_tokens and not has_added_rows:
        raise ModelError(
            f"its weights have {count} tokens, but its vocabulary has {own_tokens}; "
            "copy the tokenizer's files from the Whisper that it was made from"
        )
