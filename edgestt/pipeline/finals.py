"""A stream's final segments, with the changes that the user asked for, until they are handed over."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from edgestt.editing import edited
from edgestt.pipeline.engines import Engine
from edgestt.pipeline.options import StreamOptions
from edgestt.results import Segment

if TYPE_CHECKING:
    from edgestt.decoding.vocabulary import Vocabulary
    from edgestt.editing.dictation import Dictation


class Finals:
    def __init__(self, engine: Engine, vocabulary: "Vocabulary", options: StreamOptions) -> None:
        self.segments: list[Segment] = []
        self._options = options
        self._dictation: Dictation | None = None
        if options.dictation:
            from edgestt.editing import dictation

            own_texts = [each.written for each in vocabulary.hot_words]
            own_texts += options.replace.written.values() if options.replace else ()
            own_words = {word for text in own_texts for word in text.split()}

            def is_lower_case(word: str) -> bool:
                """A user's own spelling decides."""
                return word not in own_words and (word.lower() in own_words or engine.is_lower_case(word))

            self._dictation = dictation.Dictation(is_lower_case, vocabulary.scorer.trie if vocabulary.scorer else None)

    def add(self, segments: Iterable[Segment]) -> None:
        for segment in self.edited(segments):
            if self._dictation:
                self._dictation.push(segment, self.segments)
            else:
                self.segments.append(segment)

    def edited(self, segments: Iterable[Segment]) -> Iterable[Segment]:
        return edited(segments, self._options.replace, self._options.remove_fillers)

    def take(self, may_wait: bool) -> list[Segment]:
        if self._dictation:
            return self._dictation.hand_over(self.segments, may_wait)
        taken, self.segments = self.segments, []
        return taken
