"""Give a request the start of its command, which went to the wake service.

A phrase is detected some tenths of a second after its end. Home Assistant then begins speech-to-text on a new
connection, with the audio from there on, and says nothing of which satellite that is.
"""

import asyncio
import time
from dataclasses import dataclass

import numpy as np

from edgestt import Waking
from edgestt.pipeline.history import AudioHistory
from edgestt.pipeline.near_voice import peak_decibels
from edgestt.pipeline.wake_gate import ONSET_SECONDS

_KEPT_SECONDS = 8.0  # Of a wake stream's audio.
_OFFERED_SECONDS = 2.0  # A request that begins later than this after a detection does not continue it.
_SETTLING_SECONDS = 0.3  # A wake stream that is silent for so long has ended, and any rival request has begun.
_POLL_SECONDS = 0.02
_LAST_SOUND_SECONDS = 0.12  # A phrase outlasts its last label by so much.
_SOFTEST_COMMAND = 15.0  # Decibels below the wake phrase.
_PREDICTOR_ORDER = 16
_COMPARED_SAMPLES = 320
_LARGEST_JUMP = 3.0  # Times the largest error of prediction on either side of a joint.


class WakeAudio:
    """A wake stream's recent samples. `idle_since` is None while we work on some."""

    def __init__(self, sample_rate: int) -> None:
        self.history = AudioHistory(sample_rate, _KEPT_SECONDS)
        self.idle_since: float | None = None

    @property
    def has_ended(self) -> bool:
        return self.idle_since is not None and time.monotonic() - self.idle_since >= _SETTLING_SECONDS


@dataclass
class Offer:
    """A waking with its audio, and how many requests have begun since its detection."""

    audio: WakeAudio
    waking: Waking
    detected_at: float
    requests: int = 0

    @property
    def samples(self) -> np.ndarray:
        history = self.audio.history
        return history.between(self.start_seconds, history.stop_seconds)

    @property
    def start_seconds(self) -> float:
        """The phrase comes along, since a cut after it would clip the command or add a sound to it."""
        return max(0.0, self.waking.start - ONSET_SECONDS)

    @property
    def holds_speech(self) -> bool:
        history = self.audio.history
        phrase = history.between(self.waking.start, self.waking.end)
        after = history.between(self.waking.end + _LAST_SOUND_SECONDS, history.stop_seconds)
        return peak_decibels(after, history.sample_rate) > peak_decibels(phrase, history.sample_rate) - _SOFTEST_COMMAND

    def is_continued_by(self, samples: np.ndarray, sample_rate: int) -> bool:
        history = self.audio.history
        if self.requests > 1 or not self.audio.has_ended or sample_rate != history.sample_rate:
            return False
        last = history.between(history.stop_seconds - _COMPARED_SAMPLES / sample_rate, history.stop_seconds)
        return is_smooth_joint(last, samples[:_COMPARED_SAMPLES])


def is_smooth_joint(before: np.ndarray, after: np.ndarray) -> bool:
    """Linear prediction does about as well across the joint as beside it, unless two recordings meet there."""
    windows = np.lib.stride_tricks.sliding_window_view(np.concatenate([before, after]), _PREDICTOR_ORDER + 1)
    joint = len(before) - _PREDICTOR_ORDER
    is_across = np.isin(np.arange(len(windows)), range(joint, len(before)))
    beside = windows[~is_across].astype(float)
    predictor = np.linalg.lstsq(beside[:, :-1], beside[:, -1], rcond=None)[0]
    errors = np.abs(windows[:, -1] - windows[:, :-1] @ predictor)
    return bool(errors[is_across].max(initial=0) <= _LARGEST_JUMP * errors[~is_across].max() + 2.0**-15)


class Handovers:
    """For all of a server's connections."""

    def __init__(self) -> None:
        self._offers: list[Offer] = []

    def offer(self, audio: WakeAudio, waking: Waking) -> None:
        offer = Offer(audio, waking, detected_at=time.monotonic())
        self._offers = [*(each for each in self._offers if each.audio is not audio), offer]
        asyncio.get_running_loop().call_later(_OFFERED_SECONDS, self._withdraw, offer)

    def claim(self) -> list[Offer]:
        """The offers that a request which begins now may continue."""
        for offer in self._offers:
            offer.requests += 1
        return list(self._offers)

    def _withdraw(self, offer: Offer) -> None:
        self._offers = [each for each in self._offers if each is not offer]


async def continued_offer(offers: list[Offer], first_samples: np.ndarray, sample_rate: int) -> Offer | None:
    """The one that a request continues, if that is clear."""
    while any(not each.audio.has_ended and time.monotonic() < each.detected_at + _OFFERED_SECONDS for each in offers):
        await asyncio.sleep(_POLL_SECONDS)
    return offers[0] if len(offers) == 1 and offers[0].is_continued_by(first_samples, sample_rate) else None
