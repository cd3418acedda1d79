"""`edgestt serve`."""

import argparse
import asyncio
import functools
import os
from pathlib import Path

from edgestt import ConfigError
from edgestt.cli.options import add_recognizer_options, add_style_option, hot_words_from, ranged, recognizer_from
from edgestt.families.load import load_model
from edgestt.output.style import SPOKEN, WRITTEN
from edgestt.server.service import Service
from edgestt.server.vocabulary import ServedVocabulary, Sources
from edgestt.system.extras import require_extra
from edgestt.system.textfile import read_text

TOKEN_VARIABLE = "EDGESTT_HOME_TOKEN"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--uri", default="tcp://127.0.0.1:10300", help="tcp://HOST:PORT or unix://PATH (default: %(default)s)")
    add("--home", metavar="URL|FILE", help="expect the commands of this Home Assistant, or of the home in this file")
    add("--home-token-file", type=Path, metavar="FILE", help=f"holds its access token (default: ${TOKEN_VARIABLE})")
    add("--zeroconf", action="store_true", help="let Home Assistant discover this server")
    add("--log-utterances", action="store_true", help="log each utterance's text, match and delay")
    add("--max-clients", type=ranged(1, 512), default=32, metavar="N", help="default: 32")
    add("--idle-seconds", type=ranged(0.1, 86400), default=60.0, metavar="S", help="drop a silent client (default: 60)")
    add_style_option(parser, usual="spoken, and with --home written")
    add_recognizer_options(parser)


def _token(path: Path | None) -> str:
    token = (read_text(path) if path else os.environ.get(TOKEN_VARIABLE, "")).strip()
    if not token:
        raise ConfigError(f"--home needs an access token, in the variable {TOKEN_VARIABLE} or in a --home-token-file")
    return token


def _service(args: argparse.Namespace) -> Service:
    own = argparse.Namespace(**vars(args))
    if len(load_model(args.model).languages) == 1:  # Then the flag only says what clients are told.
        own.language = None
    if args.home:  # Its phrases may use the home's names, so they are compiled with those.
        own.phrases, own.fall_back = None, False
        own.near_voice = args.near_voice is not False
    recognizer = recognizer_from(own)
    sources = Sources(
        read_hot_words=functools.partial(hot_words_from, args),
        phrases=args.phrases,
        home=args.home,
        read_home_token=functools.partial(_token, args.home_token_file),
    )
    return Service(
        recognizer=recognizer,
        vocabulary=ServedVocabulary(recognizer, sources),
        language=args.language or recognizer.language,
        style=args.style or (WRITTEN if args.home else SPOKEN),
        logs_utterances=args.log_utterances,
        fall_back=args.fall_back or bool(args.home),
    )


def run(args: argparse.Namespace) -> int:
    require_extra("serve", "the server", ["wyoming"])
    if args.home:
        require_extra("home", "--home", ["hassil", "home_assistant_intents", "websockets"])
    if args.zeroconf:
        require_extra("home", "--zeroconf", ["zeroconf"])
    from edgestt.server.wyoming.server import Limits, Server, parse_uri

    try:
        address = parse_uri(args.uri)
    except ConfigError as error:
        args.usage_error(str(error))
    if args.zeroconf and isinstance(address, Path):
        args.usage_error("--zeroconf announces a tcp:// address")

    limits = Limits(clients=args.max_clients, idle_seconds=args.idle_seconds)
    asyncio.run(Server(_service(args), limits, announces=args.zeroconf).run(address))
    return 0
