"""`edgestt serve`."""

import argparse
import asyncio
import importlib.util

from edgestt import ConfigError
from edgestt.cli.options import add_recognizer_options, add_style_option, ranged, recognizer_from
from edgestt.families.load import load_model
from edgestt.output.style import SPOKEN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--uri", default="tcp://127.0.0.1:10300", help="tcp://HOST:PORT or unix://PATH (default: %(default)s)")
    add("--max-clients", type=ranged(1, 512), default=32, metavar="N", help="default: 32")
    add("--idle-seconds", type=ranged(0.1, 86400), default=60.0, metavar="S", help="drop a silent client (default: 60)")
    add_style_option(parser, usual=SPOKEN)
    add_recognizer_options(parser)


def run(args: argparse.Namespace) -> int:
    if not importlib.util.find_spec("wyoming"):
        raise ConfigError("the server needs the wyoming package: pip install wyoming")
    from edgestt.live.server import Limits, Server, parse_uri

    try:
        address = parse_uri(args.uri)
    except ConfigError as error:
        args.usage_error(str(error))
    announced = args.language
    if load_model(args.model).language:  # Then the flag only says what clients are told.
        args.language = None
    recognizer = recognizer_from(args)
    limits = Limits(clients=args.max_clients, idle_seconds=args.idle_seconds)
    server = Server(recognizer, announced or recognizer.language or "en", limits, args.style or SPOKEN)
    asyncio.run(server.run(address))
    return 0
