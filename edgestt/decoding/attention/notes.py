"""What Whisper's decoder would say of a chunk, apart from its words."""

from edgestt.decoding.attention.state import DecoderState
from edgestt.families.classifiers import compressed

# If it were let, an English Whisper would note "(speaking in foreign language)". Unclear English gives that -7 or less.
_FOREIGN_NOTE = " (speaking"
_FOREIGN_LOG_PROB = -6.5


def speech_features(state: DecoderState) -> dict[str, float]:
    return {
        "no speech": compressed(state.before_text().raw_log_prob(state.tokenizer.no_speech)),
        "text, not a note": compressed(state.next_after(()).allowed_log_prob),
    }


def language_log_probs(state: DecoderState) -> dict[str, float]:
    """It is empty if the decoder knows only one."""
    return {code: state.before_text().raw_log_prob(token) for code, token in state.tokenizer.languages.items()}


def is_foreign(state: DecoderState) -> bool:
    total, note = 0.0, tuple(state.tokenizer.encode(_FOREIGN_NOTE))
    for count, token in enumerate(note):
        total += state.next_after(note[:count], note[count:]).raw_log_prob(token)
        if total < _FOREIGN_LOG_PROB:
            return False
    return True
