"""Where the servers listen, within which limits, and until when."""

import asyncio
import contextlib
import ipaddress
import logging
import signal
import socket
import urllib.parse
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from edgestt import ConfigError
from edgestt.server.service import Service
from edgestt.system.memory import share_one_heap

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    """They hold for each address."""

    clients: int
    idle_seconds: float
    upload_bytes: int


@dataclass(frozen=True)
class Address:
    """`scheme` is tcp for Wyoming, or http."""

    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        with naming_address(self):
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        return all(ipaddress.ip_address(each[4][0]).is_loopback for each in found)

    def as_bound(self, server: asyncio.Server) -> "Address":
        return Address(self.scheme, *server.sockets[0].getsockname()[:2])


def parse_uri(uri: str) -> Path | Address:
    if uri.startswith("unix://") and uri != "unix://":
        return Path(uri.removeprefix("unix://"))
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(uri)
        if parts.scheme in ("tcp", "http") and parts.port is not None:
            return Address(parts.scheme, parts.hostname or "127.0.0.1", parts.port)
    raise ConfigError(f"{uri!r} is none of tcp://HOST:PORT, unix://PATH and http://HOST:PORT")


@contextlib.contextmanager
def naming_address(address: Path | Address) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"cannot listen on {address}: {getattr(error, 'strerror', None) or error}") from error


def log_serving(service: Service, uri: object) -> None:
    recognizer = service.recognizer
    _log.info("serving %s at %s; %s on %s", recognizer.model, uri, recognizer.delegate, recognizer.device)


async def serve(
    service: Service, servers: Sequence[contextlib.AbstractAsyncContextManager[None]], limits: Limits
) -> None:
    """Until SIGINT or SIGTERM. SIGHUP reads the vocabulary's files again."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    share_one_heap()
    # A worker for each client, so that no first pass waits behind another client's second.
    loop.set_default_executor(ThreadPoolExecutor(limits.clients * len(servers) + 1))
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    loop.add_signal_handler(signal.SIGHUP, lambda: loop.run_in_executor(None, service.reload))
    async with contextlib.AsyncExitStack() as running:
        for server in servers:
            await running.enter_async_context(server)
        await stop.wait()
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
