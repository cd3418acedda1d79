"""Made-up conversations that are as hard as real ones: all voices share one room or line, and some say little."""

import collections
import itertools
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from edgestt.features.logmel import BLOCK_SAMPLES, SAMPLE_RATE
from models.recipe.augment import load, trim
from models.recipe.corpora import Clip
from models.recipe.lines import CODECS, over_telephone
from models.recipe.rooms import in_room, room, with_background

_SHORTEST_TURN_SECONDS = 2
_REPLY_SECONDS = (0.5, 1.5)
_PAUSE_SECONDS = (0.0, 0.7)
_SPEAKER_DECIBELS = 4  # Each speaker is up to so much louder or softer than the usual, and each turn than the speaker.
_TURN_DECIBELS = 2
_TURN_SPEED = 0.02
_HISS_DECIBELS = (18, 35)
_CUT_BLOCKS = 15  # A turn ends at the quietest of its last so many.


@dataclass(frozen=True)
class Style:
    """The longest turn of the first voice and of the others, in seconds, and the share of turns that are replies."""

    first: float
    others: float
    reply_share: float


CHAT = Style(first=12, others=12, reply_share=0.25)
INTERVIEW = Style(first=35, others=7, reply_share=0.3)
SPEECHES = Style(first=50, others=50, reply_share=0.0)


@dataclass(frozen=True)
class Turn:
    speaker: str
    start: float
    end: float


@dataclass(frozen=True)
class Conversation:
    samples: np.ndarray
    turns: list[Turn]

    @property
    def speaker_count(self) -> int:
        return len({turn.speaker for turn in self.turns})

    def speaker_at(self, seconds: float) -> str | None:
        """None unless exactly one person speaks."""
        speaking = {turn.speaker for turn in self.turns if turn.start <= seconds < turn.end}
        return speaking.pop() if len(speaking) == 1 else None


class Readers:
    """`sexes` is LibriSpeech's SPEAKERS.TXT. Those whom it does not list count as a third group."""

    def __init__(self, clips: Iterable[Clip], sexes: Path) -> None:
        self._clips = collections.defaultdict(list)
        for clip in clips:
            self._clips[clip.speaker].append(clip.path)
        rows = [line.split("|") for line in sexes.read_text().splitlines() if not line.startswith(";")]
        self._sex = {row[0].strip(): row[1].strip() for row in rows}

    def voices(self, count: int, seconds: float, are_alike: bool, chance: random.Random) -> dict[str, np.ndarray]:
        """Of so many readers, each with speech for so long, or all that there is."""
        readers = sorted(self._clips)
        if are_alike:
            sex = self._sex.get(chance.choice(readers))
            readers = [each for each in readers if self._sex.get(each) == sex]
        return {reader: _speech(self._clips[reader], seconds, chance) for reader in chance.sample(readers, count)}


def _speech(paths: Sequence[Path], seconds: float, chance: random.Random) -> np.ndarray:
    """From one of LibriSpeech's chapters, as far as that goes. People do not change microphones within a talk."""
    sessions = collections.defaultdict(list)
    for path in chance.sample(paths, len(paths)):
        sessions[path.name.rpartition("-")[0]].append(path)
    pieces: list[np.ndarray] = []
    for path in itertools.chain.from_iterable(sessions.values()):
        if sum(map(len, pieces)) < seconds * SAMPLE_RATE:
            piece = trim(load(path), decibels=30, margin=8)
            pieces.append(piece / piece.std())
    return np.asarray(np.concatenate(pieces) * _gain(_SPEAKER_DECIBELS, chance))


def _gain(most_decibels: float, chance: random.Random) -> float:
    return float(10 ** (chance.uniform(-most_decibels, most_decibels) / 20))


def conversation(
    voices: Mapping[str, np.ndarray],
    seconds: float,
    is_call: bool,
    chance: random.Random,
    style: Style = CHAT,
) -> Conversation:
    """It ends sooner if a voice has no more speech. Everybody has at least one turn that is more than a reply."""
    left = dict(voices)
    talkativeness = {speaker: chance.uniform(0.3, 1) for speaker in voices}
    first_turns = chance.sample(sorted(voices), len(voices))
    pieces, turns, now = [], list[Turn](), 0.0
    while first_turns or now < seconds:
        is_reply = not first_turns and chance.random() < style.reply_share
        others = [each for each in voices if len(voices) == 1 or not turns or each != turns[-1].speaker]
        speaker = first_turns.pop() if first_turns else chance.choice(others)
        longest = (style.first if speaker == next(iter(voices)) else style.others) * talkativeness[speaker]
        length = chance.uniform(*_REPLY_SECONDS) if is_reply else chance.uniform(_SHORTEST_TURN_SECONDS, longest)
        if turns and len(left[speaker]) < length * SAMPLE_RATE:
            break
        speech, left[speaker] = np.split(left[speaker], [_quiet_place(left[speaker], length)])
        speech = soxr.resample(speech, 1 + chance.uniform(-_TURN_SPEED, _TURN_SPEED), 1) * _gain(_TURN_DECIBELS, chance)
        pieces += [speech, np.zeros(round(chance.uniform(*_PAUSE_SECONDS) * SAMPLE_RATE), np.float32)]
        turns.append(Turn(speaker, now, now + len(speech) / SAMPLE_RATE))
        now = turns[-1].end + len(pieces[-1]) / SAMPLE_RATE
    return Conversation(_recorded(np.concatenate(pieces), is_call, chance), turns)


def _quiet_place(speech: np.ndarray, seconds: float) -> int:
    blocks = min(len(speech), int(seconds * SAMPLE_RATE)) // BLOCK_SAMPLES
    levels = speech[: blocks * BLOCK_SAMPLES].reshape(blocks, -1)[-_CUT_BLOCKS:].std(axis=1)
    return (blocks - _CUT_BLOCKS + int(levels.argmin())) * BLOCK_SAMPLES


def _recorded(speech: np.ndarray, is_call: bool, chance: random.Random) -> np.ndarray:
    if not is_call or chance.random() < 0.3:
        speech = in_room(speech, room(chance))
    hiss = np.random.default_rng(chance.getrandbits(32)).standard_normal(len(speech))
    speech = with_background(speech, hiss, chance.uniform(*_HISS_DECIBELS))
    if is_call:
        speech = over_telephone(speech, chance.choice(CODECS))
    return np.asarray(speech * 0.5 / np.abs(speech).max(), np.float32)
