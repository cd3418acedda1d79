"""`edgestt serve`."""

import argparse
import asyncio
import functools
import os
import re
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TypeGuard

from edgestt import ConfigError
from edgestt.cli.arguments import add_style_option, ranged
from edgestt.cli.options import add_recognizer_options, add_wake_options, hot_words_from, recognizer_from
from edgestt.families.load import load_model
from edgestt.output.style import SPOKEN, WRITTEN
from edgestt.placement.board import load_board
from edgestt.placement.choice import model_for
from edgestt.server.listening import Address, Limits, parse_uri, serve
from edgestt.server.service import Service
from edgestt.server.vocabulary import ServedVocabulary, Sources
from edgestt.system.extras import require_extra
from edgestt.system.textfile import read_text
from edgestt.text.languages import as_tag

TOKEN_VARIABLE = "EDGESTT_HOME_TOKEN"
KEY_VARIABLE = "EDGESTT_API_KEY"
_USUAL_URI = "tcp://127.0.0.1:10300"


def _origin(text: str) -> str:
    """As a browser writes it."""
    origin = re.sub(r"^(http://[^/]+):80$|^(https://[^/]+):443$", r"\1\2", text.lower().rstrip("/"))
    if text == "file://":
        return text
    if not re.fullmatch(r"null|[a-z][a-z0-9+.-]*://[^/*\s]+", origin):
        raise argparse.ArgumentTypeError(f"{text!r} is not an origin, such as https://example.org; a key admits any")
    return origin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    meaning = (
        f"tcp://HOST:PORT or unix://PATH for Wyoming, or http://HOST:PORT; may be repeated (default: {_USUAL_URI})"
    )
    add("--uri", action="append", help=meaning)
    add(
        "--api-key-file",
        type=Path,
        metavar="FILE",
        help=f"holds the key that HTTP clients need (default: ${KEY_VARIABLE})",
    )
    add("--no-api-key", action="store_true", help="serve HTTP with no key, even beyond this machine")
    meaning = "admit a web page or a desktop app with no key, such as tauri://localhost; may be repeated"
    add("--allow-origin", type=_origin, action="append", default=[], metavar="ORIGIN", help=meaning)
    add("--max-upload-mb", type=ranged(0.001, 1e6), default=2000.0, metavar="MB", help="default: 2000")
    add("--home", metavar="URL|FILE", help="expect the commands of this Home Assistant, or of the home in this file")
    add("--home-token-file", type=Path, metavar="FILE", help=f"holds its access token (default: ${TOKEN_VARIABLE})")
    add("--zeroconf", action="store_true", help="let Home Assistant discover this server")
    add("--log-utterances", action="store_true", help="log each utterance's text, match and delay")
    add("--max-clients", type=ranged(1, 512), default=32, metavar="N", help="default: 32")
    add("--idle-seconds", type=ranged(0.1, 86400), default=60.0, metavar="S", help="drop a silent client (default: 60)")
    add_style_option(parser, usual="spoken, and with --home written")
    add_wake_options(parser, "also offer Wyoming's wake service, with this phrase")
    add_recognizer_options(parser)


def _token(path: Path | None) -> str:
    token = (read_text(path) if path else os.environ.get(TOKEN_VARIABLE, "")).strip()
    if not token:
        raise ConfigError(f"--home needs an access token, in the variable {TOKEN_VARIABLE} or in a --home-token-file")
    return token


def _service(args: argparse.Namespace) -> Service:
    own = argparse.Namespace(**vars(args))
    own.model = args.model or model_for(load_board(args.board), args.language and as_tag(args.language), args.translate)
    if len(load_model(own.model).languages) == 1:  # Then the flag only says what clients are told.
        own.language = None
    if args.home:  # Its phrases may use the home's names, so they are compiled with those.
        own.phrases, own.fall_back = None, False
        own.near_voice = args.near_voice is not False
    recognizer = recognizer_from(own, wake=args.wake, wake_sensitivity=args.wake_sensitivity)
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
        style=args.style or (WRITTEN if args.home or args.dictation else SPOKEN),
        logs_utterances=args.log_utterances,
        fall_back=args.fall_back or bool(args.home),
        has_home=bool(args.home),
        wake_phrases=tuple(args.wake),
    )


def _api_key(args: argparse.Namespace, addresses: list[Address]) -> str | None:
    if args.no_api_key:
        return None
    key = (read_text(args.api_key_file) if args.api_key_file else os.environ.get(KEY_VARIABLE, "")).strip()
    if (key or args.api_key_file) and not re.fullmatch("[!-~]+", key):
        raise ConfigError(
            f"{args.api_key_file or KEY_VARIABLE}: the key must be one word of ASCII letters, digits or signs"
        )
    for address in addresses:
        if not key and not address.is_loopback:
            raise ConfigError(
                f"others can reach {address}, so it needs a key, in the variable {KEY_VARIABLE} or in an "
                "--api-key-file; --no-api-key waives that"
            )
    return key or None


def _is_http(address: Path | Address) -> TypeGuard[Address]:
    return isinstance(address, Address) and address.scheme == "http"


def _addresses(args: argparse.Namespace) -> list[Path | Address]:
    try:
        addresses = [parse_uri(uri) for uri in args.uri or [_USUAL_URI]]
    except ConfigError as error:
        args.usage_error(str(error))
    if args.zeroconf and not any(isinstance(each, Address) and each.scheme == "tcp" for each in addresses):
        args.usage_error("--zeroconf announces a tcp:// address")
    if (args.wake or args.home) and all(map(_is_http, addresses)):
        args.usage_error("--wake and --home are for Wyoming's clients, so they need a tcp:// or unix:// address")
    if args.allow_origin and not any(map(_is_http, addresses)):
        args.usage_error("--allow-origin is for an http:// address")
    if args.dictation and args.home:
        args.usage_error("--dictation is free text, so it cannot go with --home")
    if args.no_api_key and args.api_key_file:
        args.usage_error("--no-api-key cannot go with --api-key-file")
    return addresses


def _server(
    address: Path | Address, service: Service, limits: Limits, key: str | None, args: argparse.Namespace
) -> AbstractAsyncContextManager[None]:
    if _is_http(address):
        from edgestt.server.openai.access import Access
        from edgestt.server.openai.server import HttpServer

        return HttpServer(service, limits, Access(key, tuple(args.allow_origin))).serving(address)
    from edgestt.server.wyoming.server import Server

    return Server(service, limits, announces=args.zeroconf).serving(address)


def run(args: argparse.Namespace) -> int:
    addresses = _addresses(args)
    http_addresses = list(filter(_is_http, addresses))
    require_extra("serve", "the server", ["aiohttp" if _is_http(each) else "wyoming" for each in addresses])
    if args.home:
        require_extra("home", "--home", ["hassil", "home_assistant_intents", "websockets"])
    if args.zeroconf:
        require_extra("home", "--zeroconf", ["zeroconf"])
    key = _api_key(args, http_addresses) if http_addresses else None
    limits = Limits(args.max_clients, args.idle_seconds, upload_bytes=round(args.max_upload_mb * 1e6))
    service = _service(args)
    servers = [_server(each, service, limits, key, args) for each in addresses]
    asyncio.run(serve(service, servers, limits))
    return 0
