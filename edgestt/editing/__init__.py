"""Changes that a user asks for in the final text: spoken punctuation, replacements, and leaving out fillers."""

from collections.abc import Callable, Iterable

from edgestt.results import Segment


def edited(
    segments: Iterable[Segment], replacements: Callable[[Segment], Segment] | None, removes_fillers: bool
) -> Iterable[Segment]:
    if removes_fillers:
        from edgestt.editing.fillers import without_fillers

        segments = filter(None, map(without_fillers, segments))
    return map(replacements, segments) if replacements else segments
