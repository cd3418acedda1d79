import html
import re

from hypothesis import given
from hypothesis import strategies as st

from edgestt import Alternative, Result, Segment, Word
from edgestt.output import subtitles

SPOKEN = st.tuples(st.text("ab<&>-", min_size=1, max_size=14), st.integers(0, 60), st.integers(1, 50))


@given(st.lists(SPOKEN, max_size=60), st.sampled_from([0, 3599]))
def test_cues_are_readable_ordered_and_lose_nothing(spoken, offset):
    words, time = [], offset
    for text, pause, length in spoken:
        words.append(Word(text, time + pause / 50, time := time + (pause + length) / 50, 1))
    result = Result((Segment((Alternative(tuple(words), 0),)),), time, 0, {}, "", "", "", "", "")
    header, *cues = subtitles.vtt(result).strip().split("\n\n")
    assert header == "WEBVTT"
    shown, previous_end = [], 0
    for times, *lines in map(str.splitlines, cues):
        start, end = (int(h) * 3600 + int(m) * 60 + float(s) for h, m, s in re.findall(r"(\d+):(\d\d):([\d.]+)", times))
        assert previous_end <= start < end <= min(start + 7, time) + 0.001
        assert len(lines) <= 2 and all(len(html.unescape(line)) <= 42 and not {*"<>"} & {*line} for line in lines)
        shown, previous_end = shown + html.unescape(" ".join(lines)).split(), end
    assert shown == [word.word for word in words]
