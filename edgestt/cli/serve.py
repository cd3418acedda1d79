"""`edgestt serve`."""

import argparse
import asyncio
import functools
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from edgestt import ConfigError
from edgestt.cli.options import add_recognizer_options, add_style_option, hot_words_from, ranged, recognizer_from
from edgestt.decoding.phrases import PhraseLines, phrase_grammar, phrase_lines
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.families.load import load_model
from edgestt.home.names import Home, read_home
from edgestt.lm.grammar import Grammar
from edgestt.output.console import say
from edgestt.output.style import SPOKEN, WRITTEN
from edgestt.pipeline.languages import known_languages
from edgestt.pipeline.vocabularies import GrammarSource
from edgestt.system.extras import require_extra
from edgestt.system.textfile import read_text

if TYPE_CHECKING:
    from edgestt.home.follower import Follower
    from edgestt.live.service import Service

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


class _Sources:
    """Makes the service's vocabulary from the user's files and the home."""

    def __init__(self, args: argparse.Namespace, service: "Service") -> None:
        self.is_home_remote = bool(args.home and "://" in args.home)
        self._args = args
        self._service = service
        self._home: Home | None = None
        self._phrases: PhraseLines | None = None
        self._lock = threading.Lock()
        self.follower: Follower | None = None

    def load(self) -> None:
        """If a file is wrong, nothing changes."""
        if self.follower:
            self.follower.retry_now()
        args, hot_words = self._args, hot_words_from(self._args)
        phrases = phrase_lines(args.phrases) if args.phrases else None
        with self._lock:
            home = read_home(Path(args.home)) if args.home and not self.is_home_remote else self._home
            self._build(home, phrases, hot_words)

    def take_home(self, home: Home) -> None:
        with self._lock:
            self._build(home, self._phrases, self._service.hot_words)

    def _build(self, home: Home | None, phrases: PhraseLines | None, hot_words: dict[str, float]) -> None:
        source: GrammarSource | None = None
        if self._args.home:
            from edgestt.home.sentences import home_grammar

            if home:
                source = functools.partial(home_grammar, home, phrases=phrases)
            elif phrases:  # A mistake in them is reported now, and not when Home Assistant comes back.
                empty = Home(entities={}, areas=[], floors=[], sentences=[])
                self._service.recognizer.stream(phrases=functools.partial(home_grammar, empty, phrases=phrases))
        elif phrases:
            source = functools.partial(_listed, phrases)
        self._service.recognizer.stream(
            hot_words=hot_words, phrases=source
        )  # This compiles them, or says what is wrong.
        self._service.hot_words, self._service.phrases = hot_words, source
        self._home, self._phrases = home, phrases
        if home:
            say(f"edgestt: the home has {home}")


def _listed(phrases: PhraseLines, vocabulary: Vocabulary) -> Grammar:
    return phrase_grammar(*phrases, vocabulary.alphabet, vocabulary.speller)


def _service(args: argparse.Namespace) -> "Service":
    from edgestt.live.service import Service

    own = argparse.Namespace(**vars(args))
    if len(known_languages(load_model(args.model))) == 1:  # Then the flag only says what clients are told.
        own.language = None
    if args.home:  # Its phrases may use the home's names, so they are compiled with those.
        own.phrases, own.fall_back = None, False
    recognizer = recognizer_from(own)
    return Service(
        recognizer=recognizer,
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
    from edgestt.live.server import Limits, Server, parse_uri

    try:
        address = parse_uri(args.uri)
    except ConfigError as error:
        args.usage_error(str(error))
    if args.zeroconf and isinstance(address, Path):
        args.usage_error("--zeroconf announces a tcp:// address")

    service = _service(args)
    sources = _Sources(args, service)
    sources.load()
    if sources.is_home_remote:
        from edgestt.home.follower import Follower

        sources.follower = Follower(args.home, functools.partial(_token, args.home_token_file), sources.take_home)
        sources.follower.start()
    limits = Limits(clients=args.max_clients, idle_seconds=args.idle_seconds)
    asyncio.run(Server(service, limits, reload=sources.load, announces=args.zeroconf).run(address))
    return 0
