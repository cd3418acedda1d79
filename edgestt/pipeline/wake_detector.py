"""Find wake phrases in one run of speech: the CTC scores propose, and the decoder takes a second look."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.spotting import Hit, Spotter
from edgestt.decoding.wake import WakeSettings
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.engines import Engine
from edgestt.pipeline.history import AudioHistory
from edgestt.pipeline.near_voice import peak_decibels

_BEFORE_LABEL_SECONDS = 0.06  # A sound begins about so long before its label.
_LEAD_SECONDS = 0.24  # Of the audio before a hit, the second look gets at most so much.
_FOLLOWING_SECONDS = 0.5  # And of what has come after it. That tells "computer" from "computerise".
_SAME_HIT_SECONDS = 0.2
_BETTER_HIT = 3.0  # A natural log. Scores with more context must raise a hit so far to earn it another look.
_KEPT_SECONDS = 12.0
_PAUSE_SECONDS = 0.35
_ONSET_SECONDS = 0.14
_COMPARED_SECONDS = 0.6
_LOUDER_DECIBELS = 8.0


@dataclass(frozen=True)
class Detection:
    """Other speech may have ended at `earlier_speech_end`. If it `runs_on`, more letters follow at once."""

    hit: Hit
    earlier_speech_end: float
    runs_on: bool


class WakeDetector:
    """Times count from the stream's start. It makes no text."""

    def __init__(self, engine: Engine, settings: WakeSettings, audio: AudioHistory, clock: Clock) -> None:
        first_pass = engine.small_networks
        model = first_pass.model
        self._engine = engine
        self._settings = settings
        self._audio = audio
        self._clock = clock
        self._probabilities = first_pass.probabilities(live=True, clock=clock)
        self._spotters = [Spotter.start(keyword) for keyword in settings.keywords]
        first_frame = round(audio.stop_seconds / model.frame_seconds)
        no_frames = np.empty((0, first_pass.acoustic.label_count))
        self._recent = CtcLogProbs.of(no_frames, first_frame, model.frame_seconds, model.alphabet)
        self._rejected: list[Hit] = []
        self._detected_until = -1.0

    @property
    def is_under_way(self) -> bool:
        return any(spotter.is_under_way for spotter in self._spotters)

    @property
    def speech_end(self) -> float:
        """When the last label was heard."""
        return _last_label_end(self._recent)

    def push(self, samples: np.ndarray) -> list[Detection]:
        detections = []
        for probabilities in self._probabilities.push(samples):
            self._recent, hits = self._spot(self._spotters, [probabilities])
            detections += self._verified(hits, self._recent)
            if self.is_under_way and (ahead := self._probabilities.ahead()) is not None:
                log_probs, hits = self._spot([spotter.fork() for spotter in self._spotters], [ahead])
                detections += self._verified(hits, log_probs)
        return detections

    def as_if_ended(self) -> list[Detection]:
        """Search the audio that no window has reached yet. The run itself can go on."""
        spotters = [spotter.fork() for spotter in self._spotters]
        log_probs, hits = self._spot(spotters, self._probabilities.fork().finish())
        return self._verified(hits + [hit for spotter in spotters for hit in spotter.end()], log_probs)

    def _spot(self, spotters: list[Spotter], windows: Iterable[np.ndarray]) -> tuple[CtcLogProbs, list[Hit]]:
        """The recent scores with these added, and the hits in them."""
        recent, hits = self._recent, []
        for probabilities in windows:
            with self._clock.timing("decode"):
                next_frame = recent.first_frame + len(recent.scores)
                new = CtcLogProbs.of(probabilities, next_frame, recent.frame_seconds, recent.alphabet)
                hits += [hit for spotter in spotters for hit in spotter.push(new)]
                recent = replace(recent, scores=np.concatenate([recent.scores, new.scores]))
        return recent.between(recent.stop_seconds - _KEPT_SECONDS, recent.stop_seconds), hits

    def _verified(self, hits: list[Hit], log_probs: CtcLogProbs) -> list[Detection]:
        """Where one phrase ends another, the longer is tried first."""
        detections = []
        for hit in sorted(hits, key=lambda each: (each.start, -each.score)):
            if hit.start < self._detected_until or any(_is_same(hit, each) for each in self._rejected):
                continue
            detection = _in_context(hit, log_probs)
            if self._accepts(detection):
                detections.append(detection)
                self._detected_until = hit.end
            else:
                self._rejected = [*self._rejected[-len(self._spotters) :], hit]
        return detections

    def _accepts(self, detection: Detection) -> bool:
        hit, stands_out = detection.hit, self._stands_out(detection)
        start = min(max(hit.start - _LEAD_SECONDS, detection.earlier_speech_end), hit.start - _BEFORE_LABEL_SECONDS)
        speech = self._audio.between(start, min(hit.end + _FOLLOWING_SECONDS, self._audio.stop_seconds))
        with self._engine.text_scorer(speech, self._clock) as scorer:
            if scorer is None:
                return self._settings.accepts_by_ctc(hit, stands_out)
            return self._settings.accepts(hit, scorer, stands_out, runs_on=detection.runs_on)

    def _stands_out(self, detection: Detection) -> bool:
        """Whether it follows a pause, or is much louder than the speech before it."""
        hit, audio = detection.hit, self._audio
        onset = hit.start - _ONSET_SECONDS
        own = peak_decibels(audio.between(hit.start, hit.end), audio.sample_rate)
        before = peak_decibels(audio.between(onset - _COMPARED_SECONDS, onset), audio.sample_rate)
        return hit.start - detection.earlier_speech_end > _PAUSE_SECONDS or own > before + _LOUDER_DECIBELS


def _is_same(hit: Hit, earlier: Hit) -> bool:
    is_near = abs(hit.start - earlier.start) < _SAME_HIT_SECONDS
    return hit.keyword is earlier.keyword and is_near and hit.score < earlier.score + _BETTER_HIT


def _last_label_end(log_probs: CtcLogProbs) -> float:
    rows = np.flatnonzero(~log_probs.is_blank)
    return log_probs.seconds_at(int(rows[-1]) + 1) if len(rows) else -1.0


def _in_context(hit: Hit, log_probs: CtcLogProbs) -> Detection:
    after = log_probs.between(hit.end + _BEFORE_LABEL_SECONDS, hit.end + 2 * _BEFORE_LABEL_SECONDS)
    before = log_probs.between(log_probs.start_seconds, hit.start - _BEFORE_LABEL_SECONDS)
    return Detection(hit, earlier_speech_end=_last_label_end(before), runs_on=not after.is_blank.all())
