"""Made-up results."""

from edgestt import Alternative, Result, Segment, Word
from edgestt.text.normalise import normalise


def segment_of(written, start=0.0, language="en", speaker=None):
    """A word every half second."""
    words = []
    for form in written.split():
        for place, spoken in enumerate(normalise(form).split()):
            at = start + len(words) / 2
            words.append(Word(spoken, at, at + 0.4, 0.9, "" if place else form, speaker))
    return Segment((Alternative(tuple(words), 0),), speaker=speaker, language=language)


def result_of(segments):
    return Result(tuple(segments), segments[-1].end + 1 if segments else 0, 0, {}, "", "", "", "", "")
