"""What recognition returns. Times are seconds from the start of the audio."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from edgestt.errors import ConfigError
from edgestt.text.punctuation import UNSPACED, has_stop

STAGES = ("read", "frontend", "acoustic", "transfer", "decode", "second_pass", "gate", "speakers")

_PARAGRAPH_PAUSE_SECONDS = 1.5
_SHORTEST_PARAGRAPH = 200  # Characters.
_AS_SPOKEN = "\0"
# A dictated mark may begin a segment.
_SPACE_AT_MARK = re.compile(r""" (?=\n|\u00a0?[,.?!;:)"\u201c\u00bb]+(?!\S))|(?<=\n) """)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

_NEEDLESS_SPACE = f"(?<=[{UNSPACED}\u3001\u3002\uff01-\uff1f]) | (?=[{UNSPACED}])"


def joined(words: Iterable[str]) -> str:
    """With spaces between them, in the scripts that have those."""
    text = _SPACE_AT_MARK.sub("", " ".join(word for word in words if word))
    return text if text.isascii() else re.sub(_NEEDLESS_SPACE, "", text)


def continuation(before: str, text: str) -> str:
    """The text, with the space that parts it from what stands before."""
    return joined([before[-1:], text]).removeprefix(before[-1:])


@dataclass(frozen=True, slots=True)
class Word:
    """A spoken word. `confidence`, from 0 to 1, says how clearly its letters were heard.

    Where several words are written as one, such as "$1.50", the first has that text and the others have none.
    """

    word: str
    start: float
    end: float
    confidence: float
    written: str = _AS_SPOKEN
    speaker: str | None = None

    def __post_init__(self) -> None:
        if self.written == _AS_SPOKEN:
            object.__setattr__(self, "written", self.word)


@dataclass(frozen=True)
class Alternative:
    """One reading of a segment. `score` is a natural log: higher is better."""

    words: tuple[Word, ...]
    score: float

    @cached_property
    def text(self) -> str:
        return joined(word.word for word in self.words)

    @cached_property
    def written(self) -> str:
        return joined(word.written for word in self.words)


@dataclass(frozen=True)
class Segment:
    """The speech between two endpoints. Its text and words are those of its best alternative, the first.

    It has a `speaker` if those were asked for. With a phrase list, `matched` says whether it is a listed sentence,
    `intent` names that, and `slots` holds the values of its ranges, lists and wildcards. `language` is the one spoken.
    """

    alternatives: tuple[Alternative, ...]
    speaker: str | None = None
    matched: bool | None = None
    slots: dict[str, str] = field(default_factory=dict, hash=False)
    language: str | None = None
    match_confidence: float | None = None
    intent: str | None = None

    @property
    def text(self) -> str:
        return self.alternatives[0].text

    @property
    def written(self) -> str:
        return self.alternatives[0].written

    @property
    def words(self) -> tuple[Word, ...]:
        return self.alternatives[0].words

    @property
    def confidence(self) -> float:
        """The mean of its words'. It is taken in whole thousandths, since Pythons differ in how they sum floats."""
        thousandths = sum(round(1000 * word.confidence) for word in self.words)
        return int(thousandths / len(self.words) + 0.5) / 1000

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end


@dataclass(frozen=True)
class Waking:
    """A wake phrase was heard. `wake` is the phrase as it was given."""

    wake: str
    start: float
    end: float


@dataclass(frozen=True)
class Event:
    """The stream fell asleep, which is `"sleep"`; or speech was none of the listed sentences: `"unmatched"`."""

    event: str
    start: float
    end: float


def numbered_speaker(index: int) -> str:
    return f"Speaker {index + 1}"


def split_names(text: str) -> list[str]:
    """As on the command line: "Ann,Bob", or "Ann," for one."""
    return text.removesuffix(",").split(",")


def checked_names(names: Iterable[object]) -> tuple[str, ...]:
    """Speakers' names, each on one line and with no space around it."""
    cleaned = []
    for name in names:
        if not isinstance(name, str) or not name.strip() or _CONTROL.search(name.strip()):
            raise ConfigError(f"{name!r} cannot be a speaker's name; give one line of text")
        cleaned.append(" ".join(name.split()))
    return tuple(cleaned)


def with_speaker(segment: Segment, name: str) -> Segment:
    """The segment and its words, as said by this speaker."""
    return replace(with_words(segment, (replace(word, speaker=name) for word in segment.words)), speaker=name)


def splits_a_figure(words: Sequence[Word], start: int, stop: int) -> bool:
    """Whether the run begins or ends among words that are written as one."""
    return not words[start].written or (stop < len(words) and not words[stop].written)


def with_words(segment: Segment, words: Iterable[Word]) -> Segment:
    """The segment with other words in its best alternative."""
    best = replace(segment.alternatives[0], words=tuple(words))
    return replace(segment, alternatives=(best, *segment.alternatives[1:]))


def paragraphs(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    paragraph: list[Segment] = []
    length = 0
    for segment in segments:
        may_end = length > _SHORTEST_PARAGRAPH and has_stop(paragraph[-1].written)
        if may_end and segment.start - paragraph[-1].end >= _PARAGRAPH_PAUSE_SECONDS:
            yield paragraph
            paragraph, length = [], 0
        paragraph.append(segment)
        length += len(segment.written) + 1
    if paragraph:
        yield paragraph


@dataclass(frozen=True)
class Result:
    """The words, how long the work took, and where it ran. `stages` holds seconds, `placement` delegates.

    `language` is None if the model states none, or has not yet heard which it is.
    """

    segments: tuple[Segment, ...]
    audio_seconds: float
    compute_seconds: float
    stages: dict[str, float]
    model: str
    board: str
    delegate: str
    device: str
    frontend_device: str
    placement: dict[str, str] = field(default_factory=dict)
    language: str | None = None

    @property
    def text(self) -> str:
        return joined(segment.text for segment in self.segments)

    @property
    def written(self) -> str:
        """With capitals, punctuation and digits. Long text has a blank line where a sentence ends in a long pause."""
        return "\n\n".join(joined(each.written for each in paragraph) for paragraph in paragraphs(self.segments))

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for segment in self.segments for word in segment.words)

    @property
    def rtf(self) -> float:
        """The real-time factor: time spent working over the audio's length, or 0 if there was no audio."""
        return self.compute_seconds / self.audio_seconds if self.audio_seconds else 0.0

    @property
    def speakers(self) -> tuple[str, ...]:
        """In the order of their first words."""
        return tuple(dict.fromkeys(segment.speaker for segment in self.segments if segment.speaker))

    def rename_speakers(self, names: Mapping[str, str] | Sequence[str]) -> "Result":
        """A copy with new names: by the old ones, or in the order of `speakers`. Two who get one name become one."""
        if isinstance(names, str) or not isinstance(names, Mapping | Sequence):
            raise ConfigError(f"the names cannot be {names!r}; give a list of them, or a dictionary by the old ones")
        known = ", ".join(self.speakers) or "none"
        if not isinstance(names, Mapping):
            if len(names) < len(self.speakers) or (self.segments and not self.speakers):
                raise ConfigError(f"give a name for each of its speakers, which are: {known}")
            names = dict(zip(self.speakers, names, strict=False))
        if unknown := [name for name in names if name not in self.speakers]:
            raise ConfigError(f"it has no speaker {unknown[0]!r}; its speakers are: {known}")
        new = dict(zip(names, checked_names(names.values()), strict=True))
        renamed = (with_speaker(each, new[each.speaker]) if each.speaker in new else each for each in self.segments)
        return replace(self, segments=tuple(renamed))

    def __str__(self) -> str:
        return self.text
