"""The verifier decides which listed sentence was said, if any. It serves every model, phrase lists and homes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from edgestt.decoding.phrases.candidates import Candidate, Proposer, ranked
from edgestt.decoding.phrases.features import match_features
from edgestt.decoding.phrases.utterance import Utterance
from edgestt.decoding.scoring import Text, forms_of, spoken_words
from edgestt.decoding.settings import DecodingSettings
from edgestt.families.classifiers import Features
from edgestt.lm.grammar import Grammar
from edgestt.lm.walker import Walker, parse
from edgestt.results import Alternative, Segment

_CLEAR_CONFIDENCE = 0.99  # With so much from the first pass, the second need not be asked.


@dataclass(frozen=True)
class Verdict:
    """The candidates, the best first, and the probability that it was said."""

    candidates: Sequence[Candidate] = ()
    confidence: float = 0.0
    features: Features = field(default_factory=dict)


@dataclass(frozen=True)
class Verifier:
    settings: DecodingSettings
    grammar: Grammar

    def verify(self, utterance: Utterance, free: Sequence[Segment]) -> list[Segment]:
        """The listed sentences that were said. With none, the `free` text is marked as unmatched."""
        verdict = self.judge(utterance, searches_nearby=True)
        if self._accepts(verdict):
            return self._matches(verdict, utterance)
        spoken = spoken_words(utterance.heard[0])
        if self.grammar.is_home and parse(self.grammar, spoken, spoken):
            return []  # The doubtful command would be carried out after all.
        return [Segment(each.alternatives, matched=False) for each in free]

    def early_match(self, utterance: Utterance, must_be_clear: bool) -> list[Segment]:
        """A quicker look, at speech that may go on, or that a better scorer may hear yet."""
        verdict = self.judge(utterance, searches_nearby=False)
        if not self._accepts(verdict):
            return []
        if must_be_clear and (verdict.confidence < _CLEAR_CONFIDENCE or verdict.candidates[0].free_places):
            return []
        return self._matches(verdict, utterance)

    def is_complete(self, utterance: Utterance) -> bool:
        """Whether a listed sentence has been said, and no other begins with it."""
        verdict = self.judge(utterance, searches_nearby=False)
        if not verdict.candidates or verdict.confidence < 0.5 or verdict.candidates[0].free_places:
            return False
        sentence = verdict.candidates[0].sentences[-1]
        last = verdict.candidates[0].spoken[sentence.conjunction_words - sentence.word_count :]
        return not Walker(self.grammar, free_words=last[:1]).can_go_on(last)

    def judge(self, utterance: Utterance, searches_nearby: bool) -> Verdict:
        proposer = Proposer(self.grammar, self.settings.vocabulary.speller, utterance, searches_nearby)
        proposals = proposer.proposals(self.settings.alternatives)
        scorers = utterance.scorers
        if proposals and (proposals[0].free_places or proposals[0].spoken != spoken_words(utterance.heard[0])):
            scorers = [scorer.expecting(self._names(proposals)) for scorer in scorers]
        if not (candidates := ranked(proposals, scorers, keeps_all=self.settings.alternatives > 1)):
            return Verdict()

        def is_harmless(text: Text) -> bool:
            other = proposer.candidate(spoken_words(text))
            return other is not None and other.acts_like(candidates[0])

        choice_count = 1 if self.grammar.is_home else len(proposals)  # A home has sentences like any speech.
        features = match_features(candidates, utterance.heard, scorers, is_harmless, choice_count, self.grammar.is_home)
        classifier = self.settings.classifiers[classifier_name(utterance)]
        return Verdict(candidates, classifier.probability(features), features)

    def _accepts(self, verdict: Verdict) -> bool:
        return bool(verdict.candidates) and verdict.confidence >= self.settings.match_confidence

    def _names(self, candidates: Sequence[Candidate]) -> list[str]:
        values = dict.fromkeys(value for candidate in candidates for value in candidate.slot_values)
        return [value for value in values if value in self.grammar.names]

    def _matches(self, verdict: Verdict, utterance: Utterance) -> list[Segment]:
        best, *others = (_segments(each, utterance) for each in verdict.candidates[: self.settings.alternatives])
        if len(best) == 1:
            rivals = [each[0].alternatives[0] for each in others if len(each) == 1]
            best = [replace(best[0], alternatives=(*best[0].alternatives, *rivals))]
        return [replace(segment, match_confidence=round(verdict.confidence, 3)) for segment in best]


def classifier_name(utterance: Utterance) -> str:
    return f"match: {', '.join(scorer.kind for scorer in utterance.scorers)}"


def _segments(candidate: Candidate, utterance: Utterance) -> list[Segment]:
    timed = zip(utterance.timed(candidate.spoken), forms_of(candidate.listed), strict=True)
    words, segments = [replace(word, written=form) for word, form in timed], []
    for sentence in candidate.sentences:
        own, words = words[: sentence.word_count], words[sentence.word_count :]
        best = Alternative(tuple(own[sentence.conjunction_words :]), candidate.score)
        segments.append(Segment((best,), matched=True, slots=sentence.slots, intent=sentence.intent))
    return segments
