"""Keep up with a Home Assistant, and remember its home for when it is away."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable

from edgestt.errors import EdgeSTTError
from edgestt.home.assistant import AwayError, RefusedError, Session, session, socket_address
from edgestt.home.names import Home, read_home, write_home
from edgestt.system.files import writable_cache_path

_READ_AGAIN_SECONDS = 60  # Not every change has an event.
_SETTLE_SECONDS = 1.0  # Changes come in bursts.
_RETRY_SECONDS = 5.0
_REFUSED_SECONDS = 3600.0  # Home Assistant may ban an address that keeps giving a wrong token.

_log = logging.getLogger(__name__)


class Follower:
    """Calls `on_change` with the first home that it knows, and with each that differs from the last."""

    def __init__(self, url: str, read_token: Callable[[], str], on_change: Callable[[Home], None]) -> None:
        self._address = socket_address(url)
        self._read_token = read_token
        self._on_change = on_change
        self._saved = writable_cache_path(f"homes/{hashlib.sha256(self._address.encode()).hexdigest()[:16]}.json")
        self._home: Home | None = None
        self._last_fault = ""
        self._is_retry_wanted = threading.Event()

    def start(self) -> None:
        """A refused token is an error, unless an earlier home is known: a service that exited would log in again."""
        token, pause_seconds = self._read_token(), 0.0
        try:
            with session(self._address, token) as assistant:
                self._take(assistant.home())
        except (AwayError, RefusedError) as error:
            self._recall()
            if isinstance(error, RefusedError) and not self._home:
                raise
            pause_seconds = self._report(error)
        threading.Thread(target=self._follow, args=[pause_seconds], daemon=True).start()

    def retry_now(self) -> None:
        """End any pause after a fault. The token is read again."""
        if self._last_fault:
            self._last_fault = "any fault is news again"
        self._is_retry_wanted.set()

    def _recall(self) -> None:
        if self._saved.exists():
            try:
                self._take(read_home(self._saved))
            except EdgeSTTError as error:
                _log.warning("%s", error)

    def _follow(self, pause_seconds: float) -> None:
        while True:
            self._is_retry_wanted.wait(pause_seconds)
            self._is_retry_wanted.clear()
            try:
                with session(self._address, self._read_token()) as assistant:
                    self._is_retry_wanted.clear()
                    self._follow_changes(assistant)
            except (EdgeSTTError, MemoryError) as error:
                pause_seconds = self._report(error)

    def _follow_changes(self, assistant: Session) -> None:
        while True:
            home = assistant.home()
            try:
                self._take(home)
            except EdgeSTTError as error:
                self._report(error)
            else:
                if self._last_fault:
                    _log.info("Home Assistant is back")
                self._last_fault = ""
            assistant.wait_for_change(_READ_AGAIN_SECONDS)
            time.sleep(_SETTLE_SECONDS)

    def _report(self, error: Exception) -> float:
        """Log a fault, unless it is the last one again. Returns the seconds to pause for."""
        fault, pause_seconds = str(error) or "out of memory", _RETRY_SECONDS
        if isinstance(error, RefusedError):
            fault, pause_seconds = f"{fault}, and send SIGHUP, or it is tried again in an hour", _REFUSED_SECONDS
        if fault != self._last_fault:
            meanwhile = "the last known home is served" if self._home else "speech is served as free text"
            _log.warning("%s; until that changes, %s", fault, meanwhile)
        self._last_fault = fault
        return pause_seconds

    def _take(self, home: Home) -> None:
        if home == self._home:
            return
        self._on_change(home)
        self._home = home
        try:
            write_home(self._saved, home)
        except OSError as error:
            _log.warning("cannot keep the home in %s: %s", self._saved, error.strerror)
