"""The verifier's place in each kind of pipeline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgestt.decoding.attention.state import DecoderState
from edgestt.decoding.chunk import Chunk
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.phrases.utterance import Utterance
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.results import Alternative, Segment, Word
from edgestt.text.alphabet import Alphabet

# When a text stands in for CTC scores: the probabilities of any other letter, and of none in a letter's place.
_OTHER_LETTER = 1e-3
_NO_LETTER = 0.02


def verify_first_pass(verifier: Verifier, ended: Sequence[Segment]) -> list[Segment]:
    """With one pass."""
    return [match for each in ended if isinstance(each, Utterance) for match in verifier.verify(each, [each])]


def take_clear_match(verifier: Verifier, chunk: Chunk) -> Chunk:
    """The stage before the second pass. It spares the decoder where that could change nothing."""
    if not chunk.endings and not verifier.settings.vocabulary.fall_back:
        return replace(chunk, wants_decoder=False)  # Speech so long is verified by its CTC scores.
    for utterance in _utterances(chunk):
        may_be_clear = _is_whole(utterance, chunk) and verifier.settings.alternatives == 1
        if may_be_clear and (matches := verifier.clear_match(utterance)):
            return replace(chunk, words=(), endings=(), wants_decoder=False, segments=matches)
    return chunk


def verify_chunk(verifier: Verifier, chunk: Chunk) -> Chunk:
    """The stage after the second pass. The decoder can rescore only an utterance that lies within this chunk."""
    for utterance in _utterances(chunk):
        state = chunk.decoder_state if _is_whole(utterance, chunk) else None
        return replace(chunk, segments=verifier.verify(utterance, chunk.segments, state))
    return chunk


def verify_text(verifier: Verifier, free: Segment, state: DecoderState) -> list[Segment]:
    """With no CTC scores, the decoder's own spelling stands in. Listed words are spread evenly over its time."""
    alphabet, frame_seconds = verifier.grammar.alphabet, verifier.settings.frame_seconds
    probabilities = _text_as_probabilities([word.word for word in free.words], alphabet)
    log_probs = CtcLogProbs.of(probabilities, 0, frame_seconds, alphabet)
    utterance = Utterance(free.alternatives, log_probs=log_probs, found=[], has_real_scores=False)
    segments = verifier.verify(utterance, [free], state)
    pace = (free.end - free.start) / (len(probabilities) * frame_seconds)

    def timed(word: Word) -> Word:
        start, end = (round(free.start + pace * time, 3) for time in (word.start, word.end))
        return replace(word, start=start, end=end, confidence=free.confidence)

    def spread(match: Segment) -> Segment:
        return replace(match, alternatives=(Alternative(tuple(map(timed, match.words)), free.alternatives[0].score),))

    return [spread(each) if each.matched else each for each in segments]


def _text_as_probabilities(words: Sequence[str], alphabet: Alphabet) -> np.ndarray:
    """Probabilities in which a text's letters are a little uncertain, with room for more."""
    labels = alphabet.spell(" ".join(words))
    frames = np.full((2 * len(labels), len(alphabet.labels) + 1), _OTHER_LETTER, np.float32)
    frames[0::2, -1] = _NO_LETTER
    frames[1::2, -1] = 1
    frames[2 * np.arange(len(labels)), labels] = 1
    return frames


def _utterances(chunk: Chunk) -> list[Utterance]:
    """With a phrase list, a chunk ends with one utterance at most."""
    return [ending.segment for ending in chunk.endings if isinstance(ending.segment, Utterance)]


def _is_whole(utterance: Utterance, chunk: Chunk) -> bool:
    return utterance.start >= chunk.log_probs.start_seconds
