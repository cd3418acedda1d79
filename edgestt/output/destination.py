"""Where a batch's transcripts go: standard output, one file, or a file for each input."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from edgestt.audio.folders import is_named_like_audio
from edgestt.errors import ConfigError
from edgestt.output.console import say
from edgestt.output.files import check_output, is_device, write_output
from edgestt.output.formats import FORMATS, format_of_suffix

_OTHER_SUFFIXES = """
    .ass .csv .dfxp .doc .docx .epub .htm .html .lrc .ods .odt .pages .pdf .rtf .sbv .scc .smi .ssa .stl .sub .textgrid
    .tsv .ttml .xls .xlsx .xml .yaml .yml .zip
"""


class Destination:
    """`given` is what the user gave to --output. Its suffix sets the format, unless `format_name` does."""

    def __init__(self, given: str, format_name: str | None, overwrites: bool) -> None:
        self._path = None if given == "-" else Path(given)
        self.is_folder = self._path is not None and (os.path.isdir(self._path) or given.endswith("/"))
        self._suffix = self._path.suffix.lower() if self._path and not self.is_folder else ""
        self._is_format_named = format_name is not None
        self.format = FORMATS[format_name] if format_name else format_of_suffix(self._suffix) or FORMATS["text"]
        self._overwrites = overwrites
        self._targets: dict[str, Path] = {}
        self._done: set[str] = set()
        self._gathered = b""

    @property
    def files(self) -> set[Path]:
        return {Path(os.path.realpath(path)) for path in self._targets.values() if not is_device(path)}

    def plan(self, names: dict[str, Path], other_inputs: list[str]) -> None:
        """Check every place before the work. `names` gives each input's name inside a folder."""
        if self._path is None:
            return
        if self.is_folder:
            self._plan_folder(self._path, names, other_inputs)
            return
        check_output(self._path, [*names, *other_inputs])
        if not self._is_format_named and (self._suffix in _OTHER_SUFFIXES.split() or is_named_like_audio(self._path)):
            suffixes = ", ".join(each.suffix for each in FORMATS.values())
            raise ConfigError(f"{self._path}: we do not write {self._suffix} files; end the name in one of {suffixes}")
        if self._is_kept(self._path):
            raise ConfigError(f"{self._path} exists; add --overwrite to replace it, or choose another --output")
        self._targets = dict.fromkeys(names, self._path)

    def is_done(self, source: str) -> bool:
        """Whether an earlier run has put its transcript into this folder."""
        return source in self._done

    def write(self, source: str, text: str) -> None:
        """A shared file is written anew with each transcript, so that not even a power cut loses a finished one."""
        if self._path is None:
            print(text, end="", flush=True)
            return
        target, data = self._targets[source], text.encode(errors="surrogateescape")
        is_ours = bool(self._gathered) and target.is_file() and target.read_bytes() == self._gathered
        if not is_ours and self._is_kept(target):
            changed, target = target, self._free_name(target)
            say(f"{changed} was saved by another program meanwhile, so the transcript goes to {target}")
            self._targets = {name: target if path == changed else path for name, path in self._targets.items()}
        if not (self.is_folder or is_device(target)):
            data = self._gathered = self._gathered + data
        write_output(target, data)

    def write_partial(self, source: str, text: str) -> None:
        """It takes a name of its own, so that it neither replaces a whole transcript nor passes for one."""
        if self._path is None or is_device(self._path):
            self.write(source, text)
            return
        target = self._targets[source]
        path = self._free_name(target.with_stem(f"{target.stem}.partial"))
        check_output(path, self._targets)
        write_output(path, text.encode(errors="surrogateescape"))
        say(f"{source}: the partial transcript is in {path}")

    def _plan_folder(self, folder: Path, names: dict[str, Path], other_inputs: list[str]) -> None:
        sources: dict[Path, str] = {}
        for source, name in names.items():
            target = folder / name.with_suffix(self.format.suffix)
            if target in sources:
                raise ConfigError(f"{sources[target]} and {source} would both be written to {target}; run them apart")
            check_output(target, other_inputs)
            sources[target], self._targets[source] = source, target
            if target.is_file() and not self._overwrites:
                if source == "-":  # Standard input is another recording each time.
                    raise ConfigError(f"{target} exists; add --overwrite to replace it, or choose another --output")
                self._done.add(source)

    def _is_kept(self, path: Path) -> bool:
        """An empty file, as mktemp makes it, holds nothing to lose."""
        return not self._overwrites and not is_device(path) and path.exists() and path.stat().st_size > 0

    def _free_name(self, path: Path) -> Path:
        numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
        return next(each for each in itertools.chain([path], numbered) if not self._is_kept(each))


def destinations_of(outputs: Sequence[str], format_name: str | None, overwrites: bool) -> list[Destination]:
    """Among several outputs, --format is for those that have no suffix to name one."""
    if len(outputs) <= 1:
        return [Destination(outputs[0] if outputs else "-", format_name, overwrites)]
    destinations = []
    for given in outputs:
        has_suffix = bool(Path(given).suffix) and not (given.endswith("/") or os.path.isdir(given))
        destinations.append(Destination(given, None if has_suffix else format_name, overwrites))
    return destinations


def plan_all(destinations: Sequence[Destination], names: dict[str, Path], other_inputs: list[str]) -> None:
    taken: set[Path] = set()
    for destination in destinations:
        destination.plan(names, other_inputs)
        if twice := taken & destination.files:
            raise ConfigError(f"two outputs would both be written to {twice.pop()}; give it once")
        taken |= destination.files
