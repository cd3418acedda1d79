"""The Wyoming server. All clients share one recognizer."""

import asyncio
import contextlib
import ipaddress
import logging
import signal
import socket
import time
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from wyoming.error import Error

from edgestt import ConfigError, EdgeSTTError
from edgestt.server.service import Service
from edgestt.server.wyoming.connection import LONGEST_HEADER_BYTES, Connection, ProtocolError
from edgestt.server.wyoming.discovery import announced
from edgestt.system.memory import share_one_heap

_GIVES_WAY_SECONDS = 5.0  # When the server is full, a client silent for this long loses its place.
_FAREWELL_SECONDS = 2.0

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    clients: int
    idle_seconds: float


def parse_uri(uri: str) -> Path | tuple[str, int]:
    if uri.startswith("unix://") and uri != "unix://":
        return Path(uri.removeprefix("unix://"))
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(uri)
        if parts.scheme == "tcp" and parts.port is not None:
            return parts.hostname or "127.0.0.1", parts.port
    raise ConfigError(f"{uri!r} is neither tcp://HOST:PORT nor unix://PATH")


def _is_served(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Server:
    def __init__(self, service: Service, limits: Limits, announces: bool) -> None:
        self._service = service
        self._limits = limits
        self._announces = announces
        self._connections: set[Connection] = set()

    async def run(self, address: Path | tuple[str, int]) -> None:
        """Serve until SIGINT or SIGTERM. SIGHUP reads the vocabulary's files again."""
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        share_one_heap()
        # A worker for each client, so that no first pass waits behind another client's second.
        loop.set_default_executor(ThreadPoolExecutor(self._limits.clients))
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop.set)
        loop.add_signal_handler(signal.SIGHUP, lambda: loop.run_in_executor(None, self._service.reload))
        server = await self._listen(address)
        async with announced(server) if self._announces else contextlib.nullcontext():
            await stop.wait()
        server.close()
        for connection in self._connections:
            connection.writer.transport.abort()
        if isinstance(address, Path):
            address.unlink(missing_ok=True)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    async def _listen(self, address: Path | tuple[str, int]) -> asyncio.Server:
        try:
            if isinstance(address, Path):
                if _is_served(address):
                    raise ConfigError(f"another server is using {address}")
                server = await asyncio.start_unix_server(self._accept, address, limit=LONGEST_HEADER_BYTES)
                uri = f"unix://{address}"
            else:
                server = await asyncio.start_server(self._accept, *address, limit=LONGEST_HEADER_BYTES)
                host, port = server.sockets[0].getsockname()[:2]
                uri = f"tcp://{f'[{host}]' if ':' in host else host}:{port}"
                if not ipaddress.ip_address(host).is_loopback:
                    _log.warning("the protocol has no authentication: anyone who reaches %s can use it", uri)
        except OSError as error:
            raise ConfigError(f"cannot listen on {address}: {error.strerror or error}") from error
        recognizer = self._service.recognizer
        _log.info("serving %s at %s; %s on %s", recognizer.model, uri, recognizer.delegate, recognizer.device)
        return server

    def _admit(self, newcomer: Connection) -> None:
        if len(self._connections) >= self._limits.clients:
            now = time.monotonic()
            idlest = min(self._connections, key=lambda each: each.waiting_since or now)
            if now - (idlest.waiting_since or now) < _GIVES_WAY_SECONDS:
                raise ProtocolError(f"the server has its limit of {self._limits.clients} clients; try again")
            _log.warning("dropped an idle client to make room")
            self._connections.remove(idlest)
            idlest.writer.transport.abort()
        self._connections.add(newcomer)

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(self._service, self._limits.idle_seconds, reader, writer)
        try:
            self._admit(connection)
            await connection.serve()
        except EdgeSTTError as error:
            _log.warning("dropped a client: %s", error)
            await connection.send(Error(str(error), type(error).__name__))
        except MemoryError:
            _log.warning("dropped a client: out of memory; lower --max-clients")
            await connection.send(Error("the server is out of memory", "MemoryError"))
        except (OSError, asyncio.IncompleteReadError, UnicodeError):
            _log.debug("a client vanished")
        finally:
            self._connections.discard(connection)
            writer.close()
            try:
                await asyncio.wait_for(writer.wait_closed(), _FAREWELL_SECONDS)
            except OSError:
                writer.transport.abort()
