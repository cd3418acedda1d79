"""A model's labels. The CTC blank follows the last one."""

import re
from dataclasses import dataclass
from functools import cached_property

from edgestt.errors import ConfigError, ModelError
from edgestt.text.normalise import in_plain_letters

MOST_LABELS = 4095
LONGEST_LABEL = 16


@dataclass(frozen=True)
class Alphabet:
    """Each label is UTF-8 text or, in a byte-mode model, one byte of it."""

    labels: tuple[bytes, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.labels) <= MOST_LABELS:
            raise ModelError(f"its alphabet has {len(self.labels)} labels; 1 to {MOST_LABELS} are supported")
        if not all(0 < len(label) <= LONGEST_LABEL for label in self.labels):
            raise ModelError(f"its alphabet has a label that is empty or longer than {LONGEST_LABEL} bytes")

    @classmethod
    def of(cls, letters: str | list[str]) -> "Alphabet":
        return cls(tuple(letter.encode() for letter in letters))

    @classmethod
    def of_bytes(cls) -> "Alphabet":
        """It spells any text."""
        return cls(tuple(bytes([value]) for value in range(1, 256)))

    @cached_property
    def _indices(self) -> dict[bytes, int]:
        return {label: index for index, label in enumerate(self.labels)}

    @property
    def space(self) -> int:
        """The label between words, or -1 if there is none."""
        return self._indices.get(b" ", -1)

    @cached_property
    def is_bytes(self) -> bool:
        return self == Alphabet.of_bytes()

    @cached_property
    def _letters(self) -> dict[str, int]:
        """The labels that are one character each. Nearly all text has only these."""
        texts = {label.decode(errors="ignore"): index for label, index in self._indices.items()}
        return {text: index for text, index in texts.items() if len(text) == 1}

    @cached_property
    def _plain_text(self) -> re.Pattern[str]:
        return re.compile(f"[{re.escape(''.join(self._letters))}]*" if self._letters else "")

    def can_spell(self, text: str) -> bool:
        return self.is_plain(text) or all(
            piece in self._indices for character in text for piece in self._pieces(character)
        )

    def can_spell_somehow(self, text: str) -> bool:
        """Whether `spell` takes the text's words."""
        return self.is_plain(text) or all(self._form_of(character) for character in text.replace(" ", ""))

    def spell(self, text: str) -> list[int]:
        """The labels for a text. A letter that the alphabet lacks may lose its accent or change its case."""
        if self.is_plain(text):
            return [self._letters[character] for character in text]
        labels = []
        for character in text:
            form = self._form_of(character)
            if form is None:
                raise ConfigError(f"the model's alphabet has no {character!r}, so it cannot spell {text.strip()!r}")
            labels += [self._indices[piece] for each in form for piece in self._pieces(each)]
        return labels

    def respelled(self, text: str) -> str:
        """The text as the model would write it."""
        return text if self.is_plain(text) else self.text(self.spell(text))

    def text(self, labels: list[int]) -> str:
        return b"".join(self.labels[label] for label in labels).decode(errors="ignore")

    def is_plain(self, text: str) -> bool:
        """Whether each of its characters is a label."""
        return bool(self._plain_text.fullmatch(text))

    def _form_of(self, character: str) -> str | None:
        if self.can_spell(character):
            return character
        forms = (character.upper(), in_plain_letters(character))
        return next((each for each in forms if each and self.can_spell(each)), None)

    def _pieces(self, character: str) -> list[bytes]:
        encoded = character.encode(errors="replace")
        return [bytes([value]) for value in encoded] if self.is_bytes else [encoded]
