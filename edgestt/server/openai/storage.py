"""Audio that waits on disk: under no name, so that nothing can be left behind, and within one limit for all."""

import contextlib
import shutil
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import IO

from edgestt.server.listening import Limits
from edgestt.server.openai.errors import ApiError
from edgestt.system.files import temporary_file, temporary_folder

_USUAL_TOTAL_BYTES = 4_000_000_000
# The less of these stays free for the rest of the system.
_SPARE_SHARE = 0.1
_SPARE_BYTES = 100_000_000


class StoredFile:
    """`promised` is the room that has been set aside for it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.size = 0
        self.promised = 0
        self.path = Path(f"/proc/self/fd/{file.fileno()}")
        self._file = file

    def write(self, data: bytes) -> None:
        with _storing():
            self._file.write(data)
            self._file.flush()
        self.size += len(data)


class Storage:
    """Room is promised before the bytes come, so that uploads which are admitted cannot all fail together."""

    def __init__(self, limits: Limits) -> None:
        self._total_bytes = max(_USUAL_TOTAL_BYTES, 2 * limits.upload_bytes)
        self._files: set[StoredFile] = set()

    @contextlib.contextmanager
    def new_file(self) -> Iterator[StoredFile]:
        with _storing():
            file = temporary_file()
        stored = StoredFile(file)
        self._files.add(stored)
        try:
            yield stored
        finally:
            self._files.remove(stored)
            with contextlib.suppress(OSError):  # It tries again to write what did not fit.
                file.close()

    def promise(self, file: StoredFile, size: int) -> None:
        """Set room aside for the file to grow to this size, or refuse it."""
        if size <= file.promised:
            return
        others = self._files - {file}
        with _storing():
            disk = shutil.disk_usage(temporary_folder())
        stored = sum(each.size for each in self._files)
        room = min(self._total_bytes, disk.free + stored - min(_SPARE_BYTES, round(_SPARE_SHARE * disk.total)))
        if size > room:
            message = f"the server cannot store the upload: it has room for {max(0, room) / 1e6:.0f} MB"
            raise ApiError(HTTPStatus.INSUFFICIENT_STORAGE, message)
        if size + sum(each.promised for each in others) > room:
            message = "other uploads take all of the server's room; try again when they are done"
            raise ApiError(HTTPStatus.TOO_MANY_REQUESTS, message, code="rate_limit_exceeded")
        file.promised = size


@contextlib.contextmanager
def _storing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"the server cannot store the upload: {error.strerror}"
        raise ApiError(HTTPStatus.INSUFFICIENT_STORAGE, message) from error
