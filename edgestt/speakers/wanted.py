"""What a user asks for with `speakers`: a count, their names, or that they be counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from edgestt.errors import ConfigError
from edgestt.results import checked_names, numbered_speaker, split_names

AUTO = "auto"
MOST_SPEAKERS = 12

SpeakerChoice = int | str | Sequence[str]


@dataclass(frozen=True)
class Speakers:
    """With no `count`, they are counted. `names` are in the order of their first words."""

    count: int | None
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, choice: object) -> "Speakers":
        """Text is read as on the command line, where names have commas between them."""
        if choice == AUTO:
            return cls(None)
        if isinstance(choice, str) and "," in choice:
            choice = split_names(choice)
        if isinstance(choice, str) and choice.isdecimal():
            choice = int(choice)
        if isinstance(choice, list | tuple) and 1 <= len(choice) <= MOST_SPEAKERS:
            return cls(len(choice), checked_names(choice))
        if isinstance(choice, Integral) and not isinstance(choice, bool) and 1 <= int(choice) <= MOST_SPEAKERS:
            return cls(int(choice))
        raise ConfigError(
            f"speakers is {choice!r}; give a number from 1 to {MOST_SPEAKERS}, {AUTO!r}, or their names, as in Ann,Bob"
        )

    def name(self, index: int) -> str:
        return self.names[index] if self.names else numbered_speaker(index)
