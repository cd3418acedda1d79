"""Whisper's special tokens, which follow its pieces of text in a fixed order."""

from collections.abc import Mapping

from edgestt.errors import ModelError
from edgestt.text.tokens import Tokens, pieces_of

_CODES = """
    en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi he uk el ms cs ro da hu ta no th ur hr bg lt la mi ml
    cy sk te fa lv bn sr az sl kn et mk br eu is hy ne mn bs kk sq sw gl mr pa si km sn yo so af oc ka be tg sd gu am
    yi lo uz fo ht ps tk nn mt sa lb my bo tl mg as tt haw ln ha ba jw su
"""
LANGUAGES = tuple(_CODES.split())
_ENGLISH_COUNT = 51_864
_MULTILINGUAL_COUNT = 51_865
_AFTER_PIECES = 1608  # The special tokens, with those for times.


def whisper_tokens(vocabulary: Mapping[str, int], count: int) -> Tokens:
    """`count` is how many tokens the model scores, which tells whether it knows English alone."""
    if count not in (_ENGLISH_COUNT, _MULTILINGUAL_COUNT):
        raise ModelError(f"it has {count} tokens; Whisper's sizes up to large-v2 have {_MULTILINGUAL_COUNT}")
    end = count - _AFTER_PIECES
    start = end + 1
    after_languages = start + 1 + len(LANGUAGES)
    _, transcribe, _, previous, no_speech, no_times = range(after_languages, after_languages + 6)
    is_multilingual = count == _MULTILINGUAL_COUNT
    return Tokens(
        pieces=pieces_of(vocabulary, count=end),
        start=(start, transcribe, no_times) if is_multilingual else (start, no_times),
        previous=previous,
        end=end,
        no_speech=no_speech,
        languages={code: token for token, code in enumerate(LANGUAGES, start + 1)} if is_multilingual else {},
    )
