"""Files that a command writes: checked before the work, and written whole."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from edgestt.errors import ConfigError
from edgestt.system.files import write_whole
from edgestt.system.textfile import read_text

_LARGEST_TEXT_BYTES = 1 << 25
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f\x7f-\x9f]")


def is_device(path: Path) -> bool:
    """/dev/stdout may lead to a regular file, which must not be replaced under the shell."""
    return str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file())


def is_text(path: Path) -> bool:
    try:
        return path.stat().st_size <= _LARGEST_TEXT_BYTES and not _CONTROL_CHARACTER.search(read_text(path))
    except ConfigError:
        return False


def check_output(
    path: Path, inputs: Iterable[str | os.PathLike[str]], may_replace: Callable[[Path], bool] = is_text
) -> None:
    """Refuse a place that cannot be written, or where writing would destroy something of another kind."""
    try:
        if path.is_dir():
            raise ConfigError(f"cannot write {path}: it is a folder")
        if is_device(path):
            return
        if path.exists():
            if any(os.path.exists(each) and path.samefile(each) for each in inputs):
                raise ConfigError(f"{path} is also an input; choose another name for --output")
            if path.stat().st_size and not may_replace(path):
                raise ConfigError(f"{path} holds audio or other data, which would be lost; choose another --output")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from error


def write_output(path: Path, data: bytes) -> None:
    try:
        if is_device(path):
            with path.open("ab") as device:
                device.write(data)
        else:
            write_whole(path, data)
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from error
