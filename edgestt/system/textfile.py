"""The text files that users write."""

import re
from pathlib import Path

from edgestt.errors import ConfigError

_COMMENT = re.compile(r"(^|\s)#(?![0-9]).*")


def without_remarks(line: str, bullets: str = "-*\u2022") -> str:
    """A list's line without its comment, and without the bullet or number before it."""
    return re.sub(rf"^\s*(?:[0-9]+[.)]|[{re.escape(bullets)}])\s+", "", _COMMENT.sub("", line))


def read_text(path: Path) -> str:
    """Read UTF-8, UTF-16 or Windows-1252, with any kind of line end."""
    import ftfy

    try:
        text, _ = ftfy.guess_bytes(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: its text is damaged; save the file as UTF-8") from error
    if "\0" in text:
        raise ConfigError(f"{path}: it is not text; save the file as UTF-8")
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n")
