"""Where a batch's transcripts go: standard output, one file, or a file for each input."""

import os
import sys
from pathlib import Path

from edgestt.errors import ConfigError
from edgestt.output.console import say
from edgestt.output.files import check_output, is_device, write_output
from edgestt.output.formats import FORMATS, Format


class Destination:
    """`given` is what the user gave to --output."""

    def __init__(self, given: str | None) -> None:
        self._path = None if given in (None, "-") else Path(str(given))
        self.is_folder = self._path is not None and (os.path.isdir(self._path) or str(given).endswith("/"))
        self._targets: dict[str, Path] = {}
        self._gathered = b""

    @property
    def is_terminal(self) -> bool:
        return self._path is None and sys.stdout.isatty()

    @property
    def is_file(self) -> bool:
        return self._path is not None and not is_device(self._path)

    @property
    def usual_format(self) -> Format:
        suffix = self._path.suffix.lower() if self._path and not self.is_folder else None
        return next((each for each in FORMATS.values() if each.suffix == suffix), FORMATS["text"])

    def plan(self, names: dict[str, Path], suffix: str, other_inputs: list[str]) -> None:
        """Check every place before the work. `names` gives each input's name inside a folder."""
        if self._path is None:
            return
        if not self.is_folder:
            check_output(self._path, [*names, *other_inputs])
            self._targets = dict.fromkeys(names, self._path)
            return
        sources: dict[Path, str] = {}
        for source, name in names.items():
            target = self._path / name.with_suffix(suffix)
            if target in sources:
                raise ConfigError(f"{sources[target]} and {source} would both be written to {target}; run them apart")
            check_output(target, other_inputs)
            sources[target], self._targets[source] = source, target

    def write(self, source: str, text: str) -> None:
        """A shared file is written anew with each transcript, so that not even a power cut loses a finished one."""
        data = text.encode(errors="surrogateescape")
        if self._path is None:
            print(text, end="", flush=True)
        elif self.is_folder or is_device(self._path):
            write_output(self._targets[source], data)
        else:
            self._gathered += data
            write_output(self._path, self._gathered)

    def write_partial(self, source: str, text: str) -> None:
        """It takes a name of its own, so that it neither replaces a whole transcript nor passes for one."""
        if self._path is None or is_device(self._path):
            self.write(source, text)
            return
        target = self._targets[source]
        path = target.with_name(f"{target.stem}.partial{target.suffix}")
        check_output(path, self._targets)
        write_output(path, text.encode(errors="surrogateescape"))
        say(f"{source}: the partial transcript is in {path}")
