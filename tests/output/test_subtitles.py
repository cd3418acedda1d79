import html
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import Alternative, ConfigError, Result, Segment, Word, format_result
from tests.support import results

SPOKEN = st.tuples(st.text("ab<&>-", min_size=1, max_size=14), st.integers(0, 60), st.integers(1, 50))


@given(st.lists(SPOKEN, max_size=60), st.sampled_from([0, 3599]))
def test_cues_are_readable_ordered_and_lose_nothing(spoken, offset):
    words, time = [], offset
    for text, pause, length in spoken:
        words.append(Word(text, time + pause / 50, time := time + (pause + length) / 50, 1))
    result = Result((Segment((Alternative(tuple(words), 0),)),), time, 0, {}, "", "", "", "", "")
    header, *cues = format_result(result, "vtt").strip().split("\n\n")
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
    cues = [cue.splitlines()[2:] for cue in format_result(result, "srt").strip().split("\n\n")]
    assert cues == [["Mr. Brown came home late."], ["When he had eaten his supper,", "he went up to bed and slept."]]


def test_srt_has_no_entities_and_no_tags():
    text = format_result(result_of("R&D <b> {\\an8}"), "srt")
    assert text.replace("\u2060", "").splitlines()[2] == "R&D <b> {\\an8}" and "<b>" not in text


def test_long_text_has_paragraphs_at_long_pauses():
    assert result_of("Short. " * 40 + "End. Next.", pause_after="End.").written.split("\n\n")[1] == "Next."
    assert "\n" not in result_of("End. Next.", pause_after="End.").written


def cues_of(result, **layout):
    return [" ".join(cue.splitlines()[2:]) for cue in format_result(result, "srt", **layout).strip().split("\n\n")]


@pytest.mark.parametrize("text", ["We heard of it from John F. Kennedy.", "New houses across the U.S. are dear."])
def test_an_abbreviation_ends_no_cue(text):
    assert cues_of(result_of(text)) == [text]


@given(st.lists(st.sampled_from(["a", "few", "longer", "remarkable", "end.", "pause,"]), min_size=2, max_size=40))
def test_unbroken_speech_leaves_no_cue_with_one_word(words):
    assert all(" " in cue for cue in cues_of(result_of(" ".join(words))))


def test_the_line_length_and_the_reading_speed_are_obeyed():
    result = replace(result_of("When he had eaten his supper, he went up to bed."), audio_seconds=60)
    assert max(map(len, cues_of(result, line_length=16))) <= 33
    assert "--> 00:00:06,000" in format_result(result, "srt", reading_speed=8)
    with pytest.raises(ConfigError, match="line_length is 3"):
        format_result(result, "srt", line_length=3)


def test_markdown_has_times_and_speakers_and_no_markup_of_the_texts():
    result = result_of("<b>Hi</b> *there* [x](y) Bye.")
    speakers = ["Speaker 1"] * 3 + ["Speaker 2"]
    segments = tuple(replace(each, speaker=name) for each, name in zip(result.segments, speakers, strict=True))
    assert format_result(replace(result, segments=segments), "md") == (
        "**0:00:00 Speaker 1** \\<b\\>Hi\\</b\\> \\*there\\* \\[x\\](y)\n\n**0:00:00 Speaker 2** Bye.\n"
    )
    with pytest.raises(ConfigError, match="no format 'docx'"):
        format_result(result, "docx")


TURNS = st.tuples(st.sampled_from(["Ann", "Dr. Bob Longname"]), st.integers(1, 40), st.sampled_from([0, 1, 25]))


@given(st.lists(TURNS, min_size=1, max_size=8), st.sampled_from([18, 42]))
def test_a_subtitle_names_its_speaker_when_that_changes_and_within_the_line(turns, line_length):
    segments, start = [], 0
    for speaker, word_count, step in turns:  # They may overlap, as on two channels.
        segments.append(results.segment_of(f"{speaker[0]}word " * word_count, start := start + step, speaker=speaker))
    result = replace(results.result_of(segments), audio_seconds=999)
    last, shown = None, 0
    for _, _, *lines in map(
        str.splitlines, format_result(result, "srt", line_length=line_length).strip().split("\n\n")
    ):
        name, _, text = " ".join(lines).rpartition(":")
        assert max(map(len, lines)) <= line_length and name != last
        last, shown = name or last, shown + len(text.split())
        assert {word[0] for word in text.split()} <= {last[0]}
    assert shown == sum(word_count for _, word_count, _ in turns)
