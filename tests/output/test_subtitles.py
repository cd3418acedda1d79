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
    header, *cues = subtitles.vtt(result, "written").strip().split("\n\n")
    assert header == "WEBVTT"
    shown, previous_end = [], 0
    for times, *lines in map(str.splitlines, cues):
        start, end = (int(h) * 3600 + int(m) * 60 + float(s) for h, m, s in re.findall(r"(\d+):(\d\d):([\d.]+)", times))
        assert previous_end <= start < end <= min(start + 7, time) + 0.001
        assert len(lines) <= 2 and all(len(html.unescape(line)) <= 42 and not {*"<>"} & {*line} for line in lines)
        shown, previous_end = shown + html.unescape(" ".join(lines)).split(), end
    assert shown == [word.word for word in words]


def result_of(text, pause_after=None):
    words, time = [], 0.0
    for written in text.split():
        words.append(Word(written.lower(), time, time + 0.2, 1, written=written))
        time += 2 if written == pause_after else 0.25
    segments = [Segment((Alternative((word,), 0),)) for word in words]
    return Result(tuple(segments), time, 0, {}, "", "", "", "", "")


def test_cues_end_with_sentences_and_lines_with_clauses():
    result = result_of("Mr. Brown came home late. When he had eaten his supper, he went up to bed and slept.")
    cues = [cue.splitlines()[2:] for cue in subtitles.srt(result, "written").strip().split("\n\n")]
    assert cues == [["Mr. Brown came home late."], ["When he had eaten his supper,", "he went up to bed and slept."]]


def test_srt_has_no_entities_and_no_tags():
    text = subtitles.srt(result_of("R&D <b> {\\an8}"), "written")
    assert text.replace("\u2060", "").splitlines()[2] == "R&D <b> {\\an8}" and "<b>" not in text


def test_long_text_has_paragraphs_at_long_pauses():
    assert result_of("Short. " * 40 + "End. Next.", pause_after="End.").written.split("\n\n")[1] == "Next."
    assert "\n" not in result_of("End. Next.", pause_after="End.").written
