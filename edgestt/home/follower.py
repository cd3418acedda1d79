"""Keep up with a Home Assistant, and remember its home for when it is away."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable

from edgestt.errors import EdgeSTTError
from edgestt.home.assistant import AwayError, session, socket_address
from edgestt.home.names import Home, read_home, write_home
from edgestt.system.files import writable_cache_path

_READ_AGAIN_SECONDS = 60  # Not every change has an event.
_SETTLE_SECONDS = 1.0  # Changes come in bursts.
_RETRY_SECONDS = 5.0
_REFUSED_SECONDS = 3600.0

_log = logging.getLogger(__name__)


class Follower:
    """Calls `on_change` with the first home that it knows, and with each that differs from the last."""

    def __init__(self, url: str, token: str, on_change: Callable[[Home], None]) -> None:
        self._address = socket_address(url)
        self._token = token
        self._on_change = on_change
        self._saved = writable_cache_path(f"homes/{hashlib.sha256(self._address.encode()).hexdigest()[:16]}.json")
        self._home: Home | None = None
        self._is_away = False

    def start(self) -> None:
        """A wrong token is an error. A Home Assistant that is away is not, since both may be starting up."""
        try:
            with session(self._address, self._token) as assistant:
                self._take(assistant.home())
        except AwayError as error:
            self._recall()
            self._note_away(error)
        threading.Thread(target=self._follow, daemon=True).start()

    def _recall(self) -> None:
        if self._saved.exists():
            try:
                self._take(read_home(self._saved))
            except EdgeSTTError as error:
                _log.warning("%s", error)

    def _follow(self) -> None:
        while True:
            try:
                with session(self._address, self._token) as assistant:
                    while True:
                        self._take(assistant.home())
                        if self._is_away:
                            _log.info("Home Assistant is back")
                        self._is_away = False
                        assistant.wait_for_change(_READ_AGAIN_SECONDS)
                        time.sleep(_SETTLE_SECONDS)
            except EdgeSTTError as error:
                self._note_away(error)
                # Home Assistant may ban an address that keeps giving a wrong token.
                time.sleep(_RETRY_SECONDS if isinstance(error, AwayError) else _REFUSED_SECONDS)

    def _note_away(self, error: EdgeSTTError) -> None:
        if not self._is_away:
            meanwhile = "the last known home is served" if self._home else "speech is served as free text"
            _log.warning("%s; until that changes, %s", error, meanwhile)
        self._is_away = True

    def _take(self, home: Home) -> None:
        if home == self._home:
            return
        self._on_change(home)
        self._home = home
        try:
            write_home(self._saved, home)
        except OSError as error:
            _log.warning("cannot keep the home in %s: %s", self._saved, error.strerror)
