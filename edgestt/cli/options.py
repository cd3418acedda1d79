"""The flags that choose a model, where it runs and how it decodes."""

import argparse
import math
from pathlib import Path
from typing import Any

from edgestt import ConfigError, Endpoints, Recognizer
from edgestt.cli.arguments import add_editing_options, ranged
from edgestt.core import WIDEST_BEAM
from edgestt.decoding.hotwords import DEFAULT_BOOST, parse_hot_words, read_hot_words
from edgestt.decoding.settings import DEFAULT_MATCH_CONFIDENCE, DICTATION_ENDPOINTS, usual_endpoints
from edgestt.decoding.wake import DEFAULT_SENSITIVITY, DEFAULT_TIMEOUT_SECONDS
from edgestt.delegates import NAMES
from edgestt.delegates.base import MOST_THREADS
from edgestt.placement.placement import AUTO
from edgestt.speakers.wanted import Speakers


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model and board").add_argument
    meaning = "a name, a folder or a Coqui .tflite file (default: the profile's first that knows the language)"
    add("--model", metavar="NAME|PATH", help=meaning)
    add("--board", metavar="NAME|TOML", help="a board profile (default: detect it)")
    add("--delegate", default=AUTO, choices=(AUTO, *NAMES), help="what runs the networks")
    add("--opencl-device", metavar="N|NAME", help="one of the devices that `edgestt doctor` lists")
    add("--threads", type=ranged(1, MOST_THREADS), metavar="N", help="default: the profile's")
    add("--passes", type=int, choices=(1, 2), help="1 is the LSTM and its search alone (default: the profile's)")


def add_recognizer_options(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    add = parser.add_argument_group("decoding").add_argument
    add("--language", metavar="CODE", help="such as de (default: the model's own, or the one that it detects)")
    add("--translate", action="store_true", help="write English, with a multilingual Whisper")
    add("--scorer", metavar="PATH|none", help="a .scorer or ARPA file (default: the model's own)")
    add("--beam-width", type=ranged(1, WIDEST_BEAM), metavar="N", help="default: the profile's")
    boost = f"favour a word or several; may be repeated (default boost: {DEFAULT_BOOST:g})"
    add("--hot-word", action="append", default=[], metavar="WORD[:BOOST]", help=boost)
    add("--hot-words", metavar="FILE", help="the same, one to a line")
    add("--phrases", metavar="FILE", help="recognise only the sentences in this file")
    meaning = "the probability that a listed sentence needs (default: %(default)g)"
    add("--match-confidence", type=ranged(0.0, 1), default=DEFAULT_MATCH_CONFIDENCE, metavar="0..1", help=meaning)
    add("--fall-back", action="store_true", help="give other speech as free text, marked as unmatched")
    meaning = "leave out voices much fainter than the nearest, such as a television's (default: with --home or --wake)"
    add("--near-voice", action=argparse.BooleanOptionalAction, help=meaning)
    add("--dictation", action="store_true", help='obey spoken punctuation, "new line" and "scratch that"')
    add_editing_options(parser)
    add("--no-gate", action="store_true", help="run the networks on silence too")
    meaning = f"end an utterance after this much silence (default: {Endpoints.silence_seconds:g}"
    meaning += f", or {DICTATION_ENDPOINTS.silence_seconds:g} with --dictation)"
    add("--endpoint-silence", type=ranged(0.1, math.inf), metavar="SECONDS", help=meaning)
    meaning, seconds = "end an utterance at this length (default: %(default)g)", Endpoints.longest_seconds
    add("--endpoint-longest", type=ranged(1.0, math.inf), default=seconds, metavar="SECONDS", help=meaning)


def add_wake_options(parser: argparse.ArgumentParser, meaning: str) -> None:
    add = parser.add_argument_group("wake phrases").add_argument
    add("--wake", action="append", default=[], metavar="PHRASE[=SOUNDS]", help=f"{meaning}; may be repeated")
    meaning = "higher misses less, and wakes falsely more (default: %(default)g)"
    add("--wake-sensitivity", type=ranged(0.0, 1), default=DEFAULT_SENSITIVITY, metavar="0..1", help=meaning)


def add_stream_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that write a transcript."""
    meaning = "say who spoke, given how many people there are, or their names with commas between them"
    parser.add_argument("--speakers", type=_speakers, metavar="N|auto|NAMES", help=meaning)
    add_wake_options(parser, "write only what follows this phrase")
    meaning = "sleep again if no command has begun by then (default: %(default)g)"
    seconds = ranged(0.0, float("inf"))
    parser.add_argument(
        "--wake-timeout", type=seconds, default=DEFAULT_TIMEOUT_SECONDS, metavar="SECONDS", help=meaning
    )
    meaning = "after a command, stay awake so long for another"
    parser.add_argument("--follow-up", type=seconds, default=0.0, metavar="SECONDS", help=meaning)


def _speakers(text: str) -> str:
    try:
        Speakers.of(text)
    except ConfigError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return text


def stream_options_from(args: argparse.Namespace) -> dict[str, Any]:
    if args.follow_up and not args.wake:
        args.usage_error("--follow-up keeps it awake, so it needs --wake")
    return {name: getattr(args, name) for name in ("speakers", "wake", "wake_sensitivity", "wake_timeout", "follow_up")}


def hot_words_from(args: argparse.Namespace) -> dict[str, float]:
    listed = read_hot_words(Path(args.hot_words)) if args.hot_words else {}
    return listed | parse_hot_words(args.hot_word)


def recognizer_from(args: argparse.Namespace, **more: Any) -> Recognizer:
    usual = usual_endpoints(args.dictation)
    return Recognizer(
        args.model,
        scorer=args.scorer,
        board=args.board,
        delegate=args.delegate,
        opencl_device=args.opencl_device,
        threads=args.threads,
        beam_width=args.beam_width,
        hot_words=hot_words_from(args),
        fall_back=args.fall_back,
        phrases=args.phrases,
        endpoints=Endpoints(args.endpoint_silence or usual.silence_seconds, args.endpoint_longest),
        language=args.language,
        passes=args.passes,
        gate=not args.no_gate,
        translate=args.translate,
        near_voice=args.near_voice,
        match_confidence=args.match_confidence,
        dictation=args.dictation,
        replace=args.replace,
        remove_fillers=args.remove_fillers,
        **more,
    )
