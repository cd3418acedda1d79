"""WebSockets that take little memory, however many clients send large messages, and that notice a lost client."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, cast

from aiohttp import WSMessage, WSMsgType, web

LARGEST_MESSAGE_BYTES = 1 << 24  # OpenAI's own limit is 15 MB.
SMALL_MESSAGE_BYTES = 1 << 18
_SIGN_OF_LIFE_SECONDS = 2.0


class MeteredSocket(asyncio.Protocol):
    """It stands between the network and the library, which would read every client's messages at once.

    It reads only while its next message is wanted. For a large one, it also needs the lock that all clients share.
    """

    def __init__(
        self, request: web.Request, socket: web.WebSocketResponse, large_messages: asyncio.Lock, idle_seconds: float
    ) -> None:
        if request.transport is None:
            raise ConnectionResetError
        self._transport = request.transport
        self._library = cast(asyncio.Protocol, self._transport.get_protocol())
        self._socket = socket
        self._large_messages = large_messages
        self._idle_seconds = idle_seconds
        self._bytes_read = 0
        self._is_large = asyncio.get_running_loop().create_future()
        self._transport.set_protocol(self)
        self._transport.pause_reading()

    @contextlib.asynccontextmanager
    async def next_message(self) -> AsyncIterator[bytes | str | None]:
        """None at the end. The lock for a large one is held until the block ends."""
        async with contextlib.AsyncExitStack() as held:
            while (message := await self._receive(held)).type in (WSMsgType.PING, WSMsgType.PONG):
                await held.aclose()
                if message.type == WSMsgType.PING:
                    await self._in_time(self._socket.pong(message.data))
            yield message.data if message.type in (WSMsgType.TEXT, WSMsgType.BINARY) else None

    async def send(self, event: dict[str, Any]) -> None:
        await self._in_time(self._socket.send_json(event))

    async def _in_time(self, sending: Awaitable[None]) -> None:
        await asyncio.wait_for(sending, self._idle_seconds)

    async def _receive(self, held: contextlib.AsyncExitStack) -> WSMessage:
        """A client may stay silent between turns, as long as it answers pings."""
        self._is_large = asyncio.get_running_loop().create_future()
        receiving = asyncio.create_task(self._socket.receive())
        try:
            await asyncio.sleep(0)  # A message may have been read already.
            if not receiving.done():
                self._bytes_read = 0
                self._transport.resume_reading()
                either, first = (receiving, self._is_large), asyncio.FIRST_COMPLETED
                if not (await asyncio.wait(either, timeout=self._idle_seconds, return_when=first))[0]:
                    await self._in_time(self._socket.ping())
                    await asyncio.wait(either, timeout=self._idle_seconds / 2, return_when=first)
            if self._is_large.done() and not receiving.done():
                await held.enter_async_context(self._large_messages)
                self._transport.resume_reading()
                await asyncio.wait([receiving], timeout=self._idle_seconds)
            if not receiving.done():
                raise TimeoutError
            return receiving.result()
        finally:
            receiving.cancel()
            self._transport.pause_reading()

    def data_received(self, data: bytes) -> None:
        self._library.data_received(data)
        self._bytes_read += len(data)
        if self._bytes_read > SMALL_MESSAGE_BYTES and not self._is_large.done():
            self._transport.pause_reading()
            self._is_large.set_result(None)

    def eof_received(self) -> bool | None:
        return self._library.eof_received()

    def connection_lost(self, error: Exception | None) -> None:
        self._library.connection_lost(error)

    def pause_writing(self) -> None:
        self._library.pause_writing()

    def resume_writing(self) -> None:
        self._library.resume_writing()


@contextlib.asynccontextmanager
async def signs_of_life(send: Callable[[dict[str, Any]], Awaitable[None]]) -> AsyncIterator[None]:
    """By these, our page tells a busy server from a lost one."""

    async def keep_sending() -> None:
        with contextlib.suppress(ConnectionError, TimeoutError):
            while True:
                await asyncio.sleep(_SIGN_OF_LIFE_SECONDS)
                await send({"type": "edgestt.alive"})

    sending = asyncio.create_task(keep_sending())
    try:
        yield
    finally:
        sending.cancel()
