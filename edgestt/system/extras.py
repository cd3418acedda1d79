"""The optional dependencies."""

import importlib.util
import shlex
import sys

from edgestt.errors import ConfigError


def install_hint(extra: str) -> str:
    """edgestt is not on PyPI, so the command names the clone and not the package."""
    return f"in edgestt's clone, run {shlex.quote(sys.executable)} -m pip install '.[{extra}]'"


def require_extra(extra: str, purpose: str, modules: list[str]) -> None:
    for name in modules:
        if not importlib.util.find_spec(name):
            raise ConfigError(f"{purpose} needs the {name} package; {install_hint(extra)}")
