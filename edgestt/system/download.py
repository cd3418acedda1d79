"""Download a file, or a range of one, with progress, resumption and a checksum."""

import email.utils
import errno
import fcntl
import http.client
import io
import logging
import os
import re
import socket
import ssl
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, BinaryIO

import tenacity

from edgestt.errors import ModelError
from edgestt.system.files import sha256
from edgestt.system.progress import Progress, progress_bar

_STALL_SECONDS = 30
_FRUITLESS_ATTEMPTS = 7  # In a row. The waits between them double from 1 s, so a router has a minute to come back.
_LONGEST_WAIT_SECONDS = 300
_MOST_ATTEMPTS = 200
_NO_ROUTE = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH, errno.ECONNREFUSED)
_BLOCK = 1 << 16
_MEGABYTE = 1e6
_RATE_LIMIT_RESET = re.compile(r";\s*t=([0-9]+)")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--)", re.IGNORECASE)

_log = logging.getLogger(__name__)


class _CutShortError(ConnectionError):
    """The next attempt goes on from where this one ended."""


def _hub() -> str:
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")


def hub_url(repository: str, revision: str, name: str) -> str:
    return f"{_hub()}/{repository}/resolve/{revision}/{name}"


def download(url: str, path: Path, checksum: str | None = None, span: range | None = None) -> None:
    """Fetch `url`, or its bytes in `span`, to `path`. An interrupted download is kept beside it, and resumed."""
    part, version = (path.with_name(path.name + ending) for ending in (".part", ".version"))
    try:
        if path.exists() and (not checksum or sha256(path) == checksum):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with part.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not part.exists() and path.exists():
                return  # Another process finished it while we waited.
            with progress_bar(path.name, "MB") as progress:
                _Transfer(url, file, span, version, is_checked=bool(checksum), progress=progress).run()
            file.flush()
            version.unlink(missing_ok=True)
            if checksum and (found := sha256(part)) != checksum:
                part.unlink()
                raise ModelError(f"{url}: its SHA-256 is {found}, not {checksum}; the download was discarded")
            part.replace(path)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ModelError(f"cannot download {url}: {_cause(error)}") from error


def read_url(url: str, span: range | None, progress: Progress) -> bytes:
    """Fetch `url`, or its bytes in `span`, into memory. The caller must check what it gets."""
    try:
        with io.BytesIO() as contents:
            _Transfer(url, contents, span, version=None, is_checked=True, progress=progress).run()
            return contents.getvalue()
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ModelError(f"cannot download {url}: {_cause(error)}") from error


def _cause(error: BaseException) -> BaseException | str:
    return error.reason if type(error) is urllib.error.URLError else error


def _is_unreachable(cause: object) -> bool:
    return isinstance(cause, socket.gaierror) or getattr(cause, "errno", None) in _NO_ROUTE


def _wait_asked_for(error: BaseException) -> float | None:
    """The hub's RateLimit header holds the seconds until its quota is reset. Retry-After holds seconds or a date."""
    if not isinstance(error, urllib.error.HTTPError):
        return None
    reset = _RATE_LIMIT_RESET.search(error.headers.get("RateLimit", ""))
    if reset and error.code == HTTPStatus.TOO_MANY_REQUESTS:
        return float(reset[1])
    asked = error.headers.get("Retry-After", "").strip()
    if asked.isdecimal():
        return float(asked)
    date = email.utils.parsedate_tz(asked)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None


@dataclass
class _Transfer:
    """`version` keeps the server's mark of the file that `file` is a part of."""

    url: str
    file: BinaryIO
    span: range | None
    version: Path | None
    is_checked: bool
    progress: Progress
    _has_reached_server: bool = False
    _fruitless_attempts: int = 0

    def run(self) -> None:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_pass),
            stop=tenacity.stop_after_attempt(_MOST_ATTEMPTS),
            wait=self._wait,
            sleep=time.sleep,
            reraise=True,
        )
        for attempt in retrying:
            with attempt:
                self._fruitless_attempts += 1
                self._attempt(have=self.file.seek(0, os.SEEK_END))

    def _may_pass(self, error: BaseException) -> bool:
        """A board that is offline from the start is told so at once."""
        cause = _cause(error)
        if self._fruitless_attempts >= _FRUITLESS_ATTEMPTS or isinstance(cause, ssl.SSLCertVerificationError):
            return False
        if isinstance(cause, urllib.error.HTTPError):
            return cause.code in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or cause.code >= 500
        if _is_unreachable(cause):
            return self._has_reached_server
        dropped = (ConnectionError, TimeoutError, ssl.SSLError, http.client.IncompleteRead, http.client.BadStatusLine)
        return isinstance(cause, dropped)

    def _wait(self, state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        assert error is not None
        wait = _wait_asked_for(error) or 2.0 ** max(0, self._fruitless_attempts - 1)
        if wait > _LONGEST_WAIT_SECONDS:
            raise OSError(f"{error}; the server asks us to come back in {wait / 60:.0f} minutes") from error
        _log.warning("%s: %s; trying again in %.0f s", self.url, _cause(error), wait)
        return wait

    def _attempt(self, have: int) -> None:
        span = self.span
        if span and have >= len(span):
            return
        first = have + (span.start if span else 0)
        with self._request(first) as response:
            self._has_reached_server = True
            if _WEB_PAGE.match(response.peek(_BLOCK)):
                raise OSError("the server sent a web page, not the file; is the link a direct one?")
            if self.version:
                self._check_version(self.version, response, have)
            # A server may ignore the range, and send the file from its start.
            sent_from = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
            position = int(sent_from[1]) if sent_from else 0
            length = response.headers.get("Content-Length")
            end = span.stop if span else position + int(length) if length else None
            while (end is None or position < end) and (block := response.read1(_BLOCK)):
                self.file.write(block[max(0, first - position) : None if end is None else end - position])
                position += len(block)
                if position > first:
                    self._fruitless_attempts = 0
                self.progress(self.file.tell() / _MEGABYTE, end and (end - first + have) / _MEGABYTE)
            if end is not None and position < end:
                raise _CutShortError("the connection ended early; run the command again to resume")

    def _request(self, first: int) -> Any:
        last = self.span.stop - 1 if self.span else ""
        headers = {"Range": f"bytes={first}-{last}"} if first or self.span else {}
        request = urllib.request.Request(self.url, headers=headers)
        token = os.environ.get("HF_TOKEN", "").strip()
        if token and self.url.startswith(f"{_hub()}/"):
            if not (token.isascii() and token.isprintable()):  # The library's own error would show the token.
                raise ValueError("HF_TOKEN holds characters that no token has")
            request.add_unredirected_header("Authorization", f"Bearer {token}")  # The hub redirects to other hosts.
        try:
            return urllib.request.urlopen(request, timeout=_STALL_SECONDS)
        except urllib.error.HTTPError as error:
            if error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or not self.file.tell():
                raise
            self.file.truncate(0)
            raise _CutShortError("the part on disk does not fit the server's file") from error

    def _check_version(self, version: Path, response: Any, have: int) -> None:
        """With neither a mark nor a checksum, nothing could tell that two versions had been joined."""
        mark = response.headers.get("ETag") or response.headers.get("Last-Modified") or ""
        known = version.read_text() if version.exists() else ""
        if have and (mark != known or not (mark or self.is_checked)):
            self.file.truncate(0)
            raise _CutShortError("the file may have changed on the server, so it is fetched anew")
        version.write_text(mark)
