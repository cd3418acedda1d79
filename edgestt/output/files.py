"""Files that a command writes: checked before the work, and written whole."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from edgestt.audio.reader import SIGNATURES
from edgestt.errors import ConfigError
from edgestt.system.files import write_whole


def _is_device(path: Path) -> bool:
    """/dev/stdout may lead to a regular file, which must not be replaced under the shell."""
    return str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file())


def check_output(path: Path, inputs: Iterable[str | os.PathLike[str]]) -> None:
    try:
        if path.is_dir():
            raise ConfigError(f"cannot write {path}: it is a folder")
        if _is_device(path):
            return
        if path.exists():
            if any(os.path.exists(each) and path.samefile(each) for each in inputs):
                raise ConfigError(f"{path} is also an input; choose another name for --output")
            with path.open("rb") as file:
                if file.read(4).startswith(SIGNATURES):
                    raise ConfigError(f"{path} holds audio, which would be lost; choose another name for --output")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from error


def write_output(path: Path, data: bytes) -> None:
    try:
        if _is_device(path):
            with path.open("ab") as device:
                device.write(data)
        else:
            write_whole(path, data)
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from error
