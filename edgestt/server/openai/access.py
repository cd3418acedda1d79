"""Who may use the routes: those with the key, and no other site's page."""

import hmac
import ipaddress
import socket
from http import HTTPStatus

from aiohttp import web

from edgestt.server.openai.errors import ApiError

_KEY_PROTOCOL = "openai-insecure-api-key."  # A browser's WebSocket can set no header but its protocols.
_HOME_SUFFIXES = (".local", ".localhost", ".lan", ".home.arpa", ".internal")


def check_origin(request: web.Request, has_key: bool) -> None:
    """A browser says which site a request comes from. Other clients say nothing."""
    origin = request.headers.get("Origin")
    if origin is not None and origin.partition("://")[2].lower() != request.host.lower():
        raise ApiError(HTTPStatus.FORBIDDEN, "a page from another site may not use this server", code="foreign_origin")
    if not has_key and not _is_local_name(request):
        message = f"without a key, this server answers only to its address or a local name, not to {request.host!r:.80}"
        raise ApiError(HTTPStatus.FORBIDDEN, message, code="foreign_host")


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


def check_key(request: web.Request, key: str) -> None:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    protocols = (each.strip() for each in request.headers.get("Sec-WebSocket-Protocol", "").split(","))
    offered = [each.removeprefix(_KEY_PROTOCOL) for each in protocols if each.startswith(_KEY_PROTOCOL)]
    if scheme.lower() == "bearer":
        offered.append(bearer.strip())
    if not any(hmac.compare_digest(each.encode(errors="replace"), key.encode()) for each in offered):
        message = "the key is wrong" if offered else "this server needs its key, as `Authorization: Bearer KEY`"
        raise ApiError(HTTPStatus.UNAUTHORIZED, message, code="invalid_api_key")
