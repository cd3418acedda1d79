"""The HTTP server: its routes, and what every request must pass."""

import asyncio
import contextlib
import functools
import logging
import socket
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from pathlib import Path
from typing import cast

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from edgestt import EdgeSTTError, __version__
from edgestt.server.listening import Address, Limits, log_serving, naming_address
from edgestt.server.openai.access import Access, is_preflight
from edgestt.server.openai.errors import ApiError
from edgestt.server.openai.files import FileRoutes
from edgestt.server.openai.realtime import RealtimeRoute
from edgestt.server.openai.storage import Storage
from edgestt.server.service import Service

_PAGE = Path(__file__).parents[1] / "page"
_PAGE_FILES = {"/": "index.html"} | {f"/{path.name}": path.name for path in _PAGE.iterdir()}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; media-src blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_OPEN_PATHS = (*_PAGE_FILES, "/health")
_FAREWELL_SECONDS = 0.2
_LINGERING_SECONDS = 2.0  # After a refusal, what the client still sends is dropped for so long, so that it reads why.

_log = logging.getLogger(__name__)


class _WithoutMalformedRequests(logging.Filter):
    """The library logs a traceback for each, though it has answered with an error."""

    def filter(self, record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))


class HttpServer:
    def __init__(self, service: Service, limits: Limits, access: Access) -> None:
        self._service = service
        self._limits = limits
        self._access = access
        self._clients = 0
        self._silent: dict[web.RequestHandler, asyncio.TimerHandle] = {}  # Those that have sent no request yet.

    @contextlib.asynccontextmanager
    async def serving(self, address: Address) -> AsyncIterator[None]:
        logging.getLogger("aiohttp.server").addFilter(_WithoutMalformedRequests())
        runner = web.AppRunner(
            self._application(),
            access_log=None,
            handler_cancellation=True,
            auto_decompress=False,
            keepalive_timeout=self._limits.idle_seconds,
            lingering_time=_LINGERING_SECONDS,
            shutdown_timeout=_FAREWELL_SECONDS,
        )
        await runner.setup()
        try:
            with naming_address(address):
                accept = functools.partial(self._accept, cast(web.Server, runner.server))
                server = await asyncio.get_running_loop().create_server(accept, address.host, address.port)
            for listener in server.sockets:  # The kernel then drops a client that reads none of what we send it.
                listener.setsockopt(
                    socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(1000 * self._limits.idle_seconds)
                )
            log_serving(self._service, address.as_bound(server))
            with contextlib.closing(server):
                yield
        finally:
            await runner.cleanup()

    def _accept(self, new_connection: Callable[[], web.RequestHandler]) -> web.RequestHandler:
        """The library would wait for a first request for ever."""
        connection = new_connection()
        loop = asyncio.get_running_loop()
        self._silent[connection] = loop.call_later(self._limits.idle_seconds, self._drop_silent, connection)
        return connection

    def _drop_silent(self, connection: web.RequestHandler) -> None:
        del self._silent[connection]
        connection.force_close()

    def _application(self) -> web.Application:
        storage = Storage(self._limits)
        files = FileRoutes(self._service, self._limits, storage)
        application = web.Application(middlewares=[self._answering_errors, self._admitting])
        application.on_response_prepare.append(self._access.add_cors_headers)
        application.add_routes(
            [
                web.post("/v1/audio/transcriptions", files.transcriptions),
                web.post("/v1/audio/translations", files.translations),
                web.get("/v1/realtime", RealtimeRoute(self._service, self._limits, storage).answer),
                web.get("/v1/models", self._models),
                web.get("/v1/models/{name:.+}", self._model),
                web.get("/health", self._health),
                web.post("/page/transcribe", files.for_the_page),
                web.post("/page/write", files.write_for_the_page),
                *(web.get(path, self._page_file) for path in _PAGE_FILES),
            ]
        )
        return application

    @web.middleware
    async def _answering_errors(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if timer := self._silent.pop(request.protocol, None):
            timer.cancel()
        try:
            return await handler(request)
        except web.HTTPError as error:
            refusal = ApiError(error.status, f"{request.method} {request.path:.80}: {error.reason}")
        except (EdgeSTTError, MemoryError) as error:
            refusal = ApiError.of(error)
            _log.warning("refused a request: %s", refusal)
        response = web.json_response({"error": refusal.fields()}, status=refusal.status)
        response.force_close()
        return response

    @web.middleware
    async def _admitting(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._access.check_origin(request)
        if is_preflight(request):
            return web.Response(status=HTTPStatus.NO_CONTENT)
        if request.path in _OPEN_PATHS:
            return await handler(request)
        self._access.check_key(request)
        if self._clients >= self._limits.clients:
            message = f"the server has its limit of {self._limits.clients} clients; try again"
            raise ApiError(HTTPStatus.TOO_MANY_REQUESTS, message, code="rate_limit_exceeded")
        self._clients += 1
        try:
            return await handler(request)
        finally:
            self._clients -= 1

    def _model_fields(self) -> dict[str, object]:
        return {"id": self._service.recognizer.model, "object": "model", "created": 0, "owned_by": "edgestt"}

    async def _models(self, request: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [self._model_fields()]})

    async def _model(self, request: web.Request) -> web.Response:
        """Any name stands for the one model."""
        return web.json_response(self._model_fields())

    async def _health(self, request: web.Request) -> web.Response:
        fields = {"status": "ok", "version": __version__, "clients": self._clients}
        for_the_page = {"needs_key": bool(self._access.key), "languages": self._service.recognizer.languages}
        return web.json_response(fields | for_the_page)

    async def _page_file(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(_PAGE / _PAGE_FILES[request.path], headers=_PAGE_HEADERS)
