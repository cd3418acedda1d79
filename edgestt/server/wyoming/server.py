"""The Wyoming server. All clients share one recognizer."""

import asyncio
import contextlib
import logging
import socket
import time
from collections.abc import AsyncIterator
from pathlib import Path

from wyoming.error import Error

from edgestt import ConfigError, EdgeSTTError
from edgestt.server.listening import Address, Limits, log_serving, naming_address
from edgestt.server.service import Service
from edgestt.server.wyoming.connection import LONGEST_HEADER_BYTES, Connection, ProtocolError
from edgestt.server.wyoming.discovery import announced
from edgestt.server.wyoming.handover import Handovers

_GIVES_WAY_SECONDS = 5.0  # When the server is full, a client silent for this long loses its place.
_FAREWELL_SECONDS = 2.0

_log = logging.getLogger(__name__)


def _is_served(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Server:
    def __init__(self, service: Service, limits: Limits, announces: bool) -> None:
        self._service = service
        self._limits = limits
        self._announces = announces
        self._handovers = Handovers()
        self._connections: set[Connection] = set()

    @contextlib.asynccontextmanager
    async def serving(self, address: Path | Address) -> AsyncIterator[None]:
        with naming_address(address):
            server = await self._listen(address)
        try:
            async with (
                announced(server) if self._announces and isinstance(address, Address) else contextlib.nullcontext()
            ):
                yield
        finally:
            server.close()
            for connection in self._connections:
                connection.writer.transport.abort()
            if isinstance(address, Path):
                address.unlink(missing_ok=True)

    async def _listen(self, address: Path | Address) -> asyncio.Server:
        if isinstance(address, Path):
            if _is_served(address):
                raise ConfigError(f"another server is using {address}")
            server = await asyncio.start_unix_server(self._accept, address, limit=LONGEST_HEADER_BYTES)
            log_serving(self._service, f"unix://{address}")
            return server
        server = await asyncio.start_server(self._accept, address.host, address.port, limit=LONGEST_HEADER_BYTES)
        bound = address.as_bound(server)
        if not bound.is_loopback:
            _log.warning("the protocol has no authentication: anyone who reaches %s can use it", bound)
        log_serving(self._service, bound)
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
        connection = Connection(self._service, self._handovers, self._limits.idle_seconds, reader, writer)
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
