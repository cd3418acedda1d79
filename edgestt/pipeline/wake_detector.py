"""Find wake phrases in the gate's speech: the CTC scores propose, and the model takes a second look."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.spotting import Hit, Spotter
from edgestt.decoding.wake import WakeSettings
from edgestt.decoding.wake_features import Surroundings, ctc_features, scorer_features
from edgestt.families.classifiers import Features
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.engines import Engine
from edgestt.pipeline.history import AudioHistory
from edgestt.pipeline.near_voice import peak_decibels
from edgestt.pipeline.vad import Event, ShortPause, Speech, SpeechEnd, SpeechStart

_BEFORE_LABEL_SECONDS = 0.06  # A sound begins about so long before its label.
_LEAD_SECONDS = 0.24  # Of the audio before a hit, the second look gets at most so much.
_FOLLOWING_SECONDS = 0.5  # And of what has come after it. That tells "computer" from "computerise".
_SAME_HIT_SECONDS = 0.2
_BETTER_HIT = 3.0  # A natural log. Scores with more context must raise a hit so far to earn it another look.
_KEPT_SECONDS = 12.0
_SHORT_RUN_SECONDS = 2.5
_PAUSE_SECONDS = 0.35
_ONSET_SECONDS = 0.14
_COMPARED_SECONDS = 0.6
WORTH_A_LOOK = 0.01  # The probability, by the CTC scores alone, from which a hit gets a second look.


@dataclass(frozen=True)
class Detection:
    """Other speech may have ended at `earlier_speech_end`."""

    hit: Hit
    earlier_speech_end: float

    @property
    def follows_pause(self) -> bool:
        return self.hit.start - self.earlier_speech_end > _PAUSE_SECONDS


class WakeDetector:
    """It keeps the speech in `audio`. Times count from the stream's start. It makes no text."""

    def __init__(self, engine: Engine, settings: WakeSettings, audio: AudioHistory, clock: Clock) -> None:
        engine.small_networks.place_networks()
        self._engine = engine
        self._settings = settings
        self._audio = audio
        self._clock = clock
        self._start_run()

    @property
    def heard_until(self) -> float:
        return self._recent.stop_seconds

    def has_letters(self, start_seconds: float, stop_seconds: float) -> bool:
        return not self._recent.between(start_seconds, stop_seconds).is_blank.all()

    def take(self, event: Event) -> list[Detection]:
        match event:
            case SpeechStart():
                self._audio.skip_to(event.seconds)
                self._start_run()
            case Speech():
                self._audio.add(event.samples)
                return self._push(event.samples)
            case ShortPause() if self._is_under_way or self._may_be_phrase_alone:
                return self._as_if_ended()
            case SpeechEnd() if self._has_unsearched_speech(event.silent_seconds):
                return self._as_if_ended()
        return []

    def _start_run(self) -> None:
        first_pass = self._engine.small_networks
        model = first_pass.model
        self._run_start = self._audio.stop_seconds
        self._probabilities = first_pass.probabilities(live=True, clock=self._clock)
        self._spotters = [Spotter.start(keyword) for keyword in self._settings.keywords]
        first_frame = round(self._run_start / model.frame_seconds)
        no_frames = np.empty((0, first_pass.acoustic.label_count))
        self._recent = CtcLogProbs.of(no_frames, first_frame, model.frame_seconds, model.alphabet)
        self._rejected: list[Hit] = []
        self._detected_until = -1.0
        self._searched_until = self._run_start

    def _has_unsearched_speech(self, silent_seconds: float) -> bool:
        """If the gate has heard no speech in the whole run, it may be wrong."""
        speech_end = self._audio.stop_seconds - silent_seconds
        return self._searched_until < (speech_end if speech_end > self._run_start else self._audio.stop_seconds)

    @property
    def _may_be_phrase_alone(self) -> bool:
        """In a short run, no window may have reached its start."""
        return self._detected_until < 0 and self._audio.stop_seconds - self._run_start < _SHORT_RUN_SECONDS

    @property
    def _is_under_way(self) -> bool:
        return any(spotter.is_under_way for spotter in self._spotters)

    def _push(self, samples: np.ndarray) -> list[Detection]:
        detections = []
        for probabilities in self._probabilities.push(samples):
            self._recent, hits = self._spot(self._spotters, [probabilities])
            detections += self._verified(hits, self._recent)
            if self._is_under_way and (ahead := self._probabilities.ahead()) is not None:
                log_probs, hits = self._spot([spotter.fork() for spotter in self._spotters], [ahead])
                detections += self._verified(hits, log_probs)
        return detections

    def _as_if_ended(self) -> list[Detection]:
        """Search the audio that no window has reached yet. The run itself can go on."""
        self._searched_until = self._audio.stop_seconds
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
            before = log_probs.between(log_probs.start_seconds, hit.start - _BEFORE_LABEL_SECONDS)
            detection = Detection(hit, earlier_speech_end=_last_label_end(before))
            if self._probability(detection, log_probs) >= self._settings.least_probability:
                detections.append(detection)
                self._detected_until = hit.end
            else:
                self._rejected = [*self._rejected[-len(self._spotters) :], hit]
        return detections

    def _probability(self, detection: Detection, log_probs: CtcLogProbs) -> float:
        hit = detection.hit
        features = ctc_features(hit, log_probs, self._surroundings(detection, log_probs))
        by_ctc = self.judge("wake: ctc", hit, features)
        if by_ctc < WORTH_A_LOOK:
            return 0.0
        start = min(max(hit.start - _LEAD_SECONDS, detection.earlier_speech_end), hit.start - _BEFORE_LABEL_SECONDS)
        speech = self._audio.between(start, min(hit.end + _FOLLOWING_SECONDS, self._audio.stop_seconds))
        with self._engine.text_scorer(speech, self._clock) as scorer:
            if scorer is None:
                return by_ctc
            return self.judge(f"wake: ctc, {scorer.kind}", hit, features | scorer_features(hit.keyword, scorer))

    def judge(self, classifier: str, hit: Hit, features: Features) -> float:
        return self._engine.model.classifiers[classifier].probability(features)

    def _surroundings(self, detection: Detection, log_probs: CtcLogProbs) -> Surroundings:
        hit, audio = detection.hit, self._audio
        onset = hit.start - _ONSET_SECONDS
        own = peak_decibels(audio.between(hit.start, hit.end), audio.sample_rate)
        before = peak_decibels(audio.between(onset - _COMPARED_SECONDS, onset), audio.sample_rate)
        after = log_probs.between(hit.end + _BEFORE_LABEL_SECONDS, hit.end + 2 * _BEFORE_LABEL_SECONDS)
        return Surroundings(detection.follows_pause, louder_decibels=own - before, runs_on=not after.is_blank.all())


def _is_same(hit: Hit, earlier: Hit) -> bool:
    is_near = abs(hit.start - earlier.start) < _SAME_HIT_SECONDS
    return hit.keyword is earlier.keyword and is_near and hit.score < earlier.score + _BETTER_HIT


def _last_label_end(log_probs: CtcLogProbs) -> float:
    rows = np.flatnonzero(~log_probs.is_blank)
    return log_probs.seconds_at(int(rows[-1]) + 1) if len(rows) else -1.0
