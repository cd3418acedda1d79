"""Who may use the routes: those with the key, and with none, no other site's page unless it is allowed."""

import contextlib
import hmac
import ipaddress
import socket
from dataclasses import dataclass
from http import HTTPStatus

from aiohttp import web

from edgestt.server.openai.errors import ApiError
from edgestt.server.openai.responses import WARNINGS_HEADER

# A browser's WebSocket can set no header but its protocols. Those cannot hold / or =, so our page sends hexadecimal.
_KEY_PROTOCOL = "openai-insecure-api-key."
_HEX_KEY_PROTOCOL = "edgestt-hex-key."
_HOME_SUFFIXES = (".local", ".localhost", ".lan", ".home.arpa", ".internal")


@dataclass(frozen=True)
class Access:
    key: str | None
    allowed_origins: tuple[str, ...] = ()

    def check_origin(self, request: web.Request) -> None:
        if not self._admits_origin(request):
            message = "a page from another site may not use this server; give it the key, or see --allow-origin"
            raise ApiError(HTTPStatus.FORBIDDEN, message, code="foreign_origin")
        if not self.key and not _is_local_name(request):
            name = f"{request.host!r:.80}"
            message = f"without a key, this server answers only to its address or a local name, not to {name}"
            raise ApiError(HTTPStatus.FORBIDDEN, message, code="foreign_host")

    def check_key(self, request: web.Request) -> None:
        if self.key and not self._has_key(request):
            wanted = "this server needs its key, as `Authorization: Bearer KEY`"
            message = "the key is wrong" if _offered_keys(request) else wanted
            raise ApiError(HTTPStatus.UNAUTHORIZED, message, code="invalid_api_key")

    async def add_cors_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers["Vary"] = "Origin"
        if "Origin" not in request.headers or not self._admits_origin(request):
            return
        response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
        response.headers["Access-Control-Expose-Headers"] = WARNINGS_HEADER
        if is_preflight(request):
            response.headers["Access-Control-Allow-Methods"] = "GET, POST"
            response.headers["Access-Control-Allow-Headers"] = request.headers.get("Access-Control-Request-Headers", "")
            response.headers["Access-Control-Allow-Private-Network"] = "true"

    def _admits_origin(self, request: web.Request) -> bool:
        """A browser says which site a request comes from. It asks before it sends a key, and without the key."""
        origin = request.headers.get("Origin", "").lower()
        if "Origin" not in request.headers or origin.partition("://")[2] == request.host.lower():
            return True
        if origin in self.allowed_origins:
            return True
        if is_preflight(request):
            return (
                bool(self.key) and "authorization" in request.headers.get("Access-Control-Request-Headers", "").lower()
            )
        return self._has_key(request)

    def _has_key(self, request: web.Request) -> bool:
        return bool(self.key) and any(
            hmac.compare_digest(each, str(self.key).encode()) for each in _offered_keys(request)
        )


def is_preflight(request: web.Request) -> bool:
    return request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers


def _is_local_name(request: web.Request) -> bool:
    """A site can point its own public name at us, and its page would then count as ours."""
    try:
        name = (request.url.host or "").rstrip(".")
        if "." not in name or name.endswith(_HOME_SUFFIXES) or name == socket.gethostname().lower():
            return True
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _offered_keys(request: web.Request) -> list[bytes]:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    offered = [bearer.strip().encode(errors="replace")] if scheme.lower() == "bearer" else []
    for protocol in map(str.strip, request.headers.get("Sec-WebSocket-Protocol", "").split(",")):
        if protocol.startswith(_KEY_PROTOCOL):
            offered.append(protocol.removeprefix(_KEY_PROTOCOL).encode(errors="replace"))
        elif protocol.startswith(_HEX_KEY_PROTOCOL):
            with contextlib.suppress(ValueError):
                offered.append(bytes.fromhex(protocol.removeprefix(_HEX_KEY_PROTOCOL)))
    return offered
