"""Read a home's names through Home Assistant's WebSocket API, and wait for them to change."""

import contextlib
import itertools
import json
import logging
import urllib.parse
from collections.abc import Iterator
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from edgestt.errors import ConfigError, EdgeSTTError
from edgestt.home.entities import entity_names
from edgestt.home.names import Home

_ANSWER_SECONDS = 20
_LARGEST_ANSWER_BYTES = 1 << 25
_CHANGES = ("entity_registry_updated", "device_registry_updated", "area_registry_updated", "floor_registry_updated")
_SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}

_UNHEARD = logging.Logger("silent", level=logging.CRITICAL + 1)  # The library's own log would show the token.


class AwayError(EdgeSTTError):
    """Home Assistant cannot be reached just now."""


class RefusedError(ConfigError):
    """Home Assistant does not accept the token."""


def socket_address(url: str) -> str:
    try:
        parts = urllib.parse.urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and not (parts.username or parts.password or parts.query)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in _SCHEMES:
        raise ConfigError("--home takes a file, or an address such as http://homeassistant.local with no password")
    path = parts.path.rstrip("/")
    return f"{_SCHEMES[parts.scheme]}://{parts.netloc}{path if path.endswith('websocket') else path + '/api/websocket'}"


@contextlib.contextmanager
def session(address: str, token: str) -> Iterator["Session"]:
    options: dict[str, Any] = {"max_size": _LARGEST_ANSWER_BYTES, "proxy": None, "logger": _UNHEARD}
    try:
        with connect(address, open_timeout=_ANSWER_SECONDS, **options) as connection:
            yield Session(connection, token)
    except (OSError, WebSocketException) as error:
        raise AwayError(f"cannot reach Home Assistant at {address}: {error or 'it does not answer'}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise AwayError(f"{address} does not answer as Home Assistant does ({type(error).__name__})") from error


class Session:
    def __init__(self, connection: ClientConnection, token: str) -> None:
        self._connection = connection
        self._numbers = itertools.count(1)
        self._has_changed = False
        if self._receive()["type"] != "auth_required":
            raise ValueError
        connection.send(json.dumps({"type": "auth", "access_token": token}))
        if self._receive()["type"] != "auth_ok":
            raise RefusedError(
                "Home Assistant refuses the token; make a long-lived one on your profile's Security page"
            )
        for change in _CHANGES:
            self._ask("subscribe_events", event_type=change)

    def home(self) -> Home:
        self._has_changed = False
        config = self._ask("get_config")
        if config.get("state", "RUNNING") != "RUNNING":  # Entities are still coming, or going.
            raise AwayError("Home Assistant is starting or stopping")
        version = tuple(map(int, config["version"].split(".")[:2]))
        devices = {device["id"]: device for device in self._ask("config/device_registry/list")}
        settings = self._ask("homeassistant/expose_entity/list")["exposed_entities"]
        exposed = [entity for entity, assistants in settings.items() if assistants.get("conversation")]
        entries = self._ask("config/entity_registry/get_entries", entity_ids=exposed)
        states = {state["entity_id"]: state for state in self._ask("get_states")}
        entities: dict[str, list[str]] = {}
        for entity in sorted(states.keys() & exposed):
            domain = entity.partition(".")[0]
            for name in entity_names(states[entity], entries.get(entity), devices, version):
                entities[name] = sorted({*entities.get(name, []), domain})
        triggers = self._ask("conversation/sentences/list", is_optional=True) or {}
        return Home(
            entities=entities,
            areas=[name for area in self._ask("config/area_registry/list") for name in _with_aliases(area)],
            floors=[name for floor in self._ask("config/floor_registry/list") for name in _with_aliases(floor)],
            sentences=list(map(str, triggers.get("trigger_sentences", []))),
        )

    def wait_for_change(self, most_seconds: float) -> None:
        if not self._has_changed:
            with contextlib.suppress(TimeoutError):
                self._receive(most_seconds)

    def _receive(self, most_seconds: float = _ANSWER_SECONDS) -> Any:
        return json.loads(self._connection.recv(most_seconds))

    def _ask(self, command: str, is_optional: bool = False, **fields: object) -> Any:
        number = next(self._numbers)
        self._connection.send(json.dumps({"id": number, "type": command, **fields}))
        while (answer := self._receive())["type"] != "result" or answer["id"] != number:
            self._has_changed = True
        if answer["success"] or is_optional:
            return answer.get("result")
        if answer["error"]["code"] == "unauthorized":
            raise RefusedError("Home Assistant lists its exposed entities only for an administrator's token")
        raise AwayError(f"Home Assistant cannot answer {command} yet: {answer['error']['message']}")


def _with_aliases(entry: dict[str, Any]) -> list[str]:
    return [str(entry["name"]), *sorted(alias for alias in entry.get("aliases") or [] if isinstance(alias, str))]
