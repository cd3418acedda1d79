"""Download a file, or a range of one, with progress, resumption and a checksum."""

import fcntl
import http.client
import re
import urllib.error
import urllib.request
from pathlib import Path
from typing import BinaryIO

from edgestt.errors import ModelError
from edgestt.system.files import sha256
from edgestt.system.progress import progress_bar

_TIMEOUT_SECONDS = 60
_ATTEMPTS = 3
_BLOCK = 1 << 16
_MEGABYTE = 1e6


class _CutShortError(OSError):
    """The connection ended early; the next attempt goes on from there."""


def download(url: str, path: Path, checksum: str | None = None, span: range | None = None) -> None:
    """Fetch `url`, or its bytes in `span`, to `path`. An interrupted download is kept beside it, and resumed."""
    part = path.with_name(path.name + ".part")
    try:
        if path.exists() and (not checksum or sha256(path) == checksum):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with part.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not part.exists() and path.exists():
                return  # Another process finished it while we waited.
            _fetch_with_retries(url, file, span, path.name)
            file.flush()
            if checksum and (found := sha256(part)) != checksum:
                part.unlink()
                raise ModelError(f"{url}: its SHA-256 is {found}, not {checksum}; the download was discarded")
            part.replace(path)
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = error.reason if type(error) is urllib.error.URLError else error
        raise ModelError(f"cannot download {url}: {reason}") from error


def _fetch_with_retries(url: str, file: BinaryIO, span: range | None, title: str) -> None:
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            _fetch(url, file, span, title)
            return
        except (_CutShortError, ConnectionResetError, http.client.IncompleteRead):
            if not attempts_left:
                raise


def _fetch(url: str, file: BinaryIO, span: range | None, title: str) -> None:
    have = file.seek(0, 2)
    if span and have >= len(span):
        return
    first = have + (span.start if span else 0)
    headers = {"Range": f"bytes={first}-{span.stop - 1 if span else ''}"} if first or span else {}
    try:
        response = urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=_TIMEOUT_SECONDS)
    except urllib.error.HTTPError as error:
        if error.code != http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or not have:
            raise
        file.truncate(0)
        raise _CutShortError("the part on disk does not fit the server's file") from error
    with response, progress_bar(title, "MB") as progress:
        # A server may ignore the range, and send the file from its start.
        sent_from = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
        position = int(sent_from[1]) if sent_from else 0
        length = response.headers.get("Content-Length")
        end = span.stop if span else position + int(length) if length else None
        while (end is None or position < end) and (block := response.read(_BLOCK)):
            file.write(block[max(0, first - position) : None if end is None else end - position])
            position += len(block)
            progress(file.tell() / _MEGABYTE, end and (end - first + have) / _MEGABYTE)
        if end is not None and position < end:
            raise _CutShortError("the connection ended early; run the command again to resume")
