from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import ConfigError
from edgestt.editing.fillers import without_fillers
from edgestt.editing.replacements import Replacements
from tests.support.command import edgestt
from tests.support.data import CLIP, samples
from tests.support.results import segment_of

OWN = Replacements.read({"engine x": "nginx", "Lucas": "Łukasz", "café": "Café Noir", "мир": "Mir", "r 2": "R2"})


@pytest.mark.parametrize(
    ("heard", "written", "spoken"),
    [
        ('Ask Lucas, about "Engine X."', 'Ask Łukasz, about "nginx."', "ask łukasz about nginx"),
        ("Engine-X is no engine", "Nginx is no engine", "nginx is no engine"),
        ("Lucasfilm's cafe?", "Lucasfilm's Café Noir?", "lucasfilm's café noir"),
        ("мир миру", "Mir миру", "mir миру"),
        ("r two", "R2", "r2"),
    ],
)
def test_whole_words_are_replaced_in_both_forms_and_keep_their_times(heard, written, spoken):
    old = segment_of(heard)
    new = OWN(old)
    assert (new.written, new.text, new.start, new.end) == (written, spoken, old.start, old.end)


def test_a_wildcards_value_changes_too():
    assert OWN(replace(segment_of("call Lucas"), matched=True, slots={"text": "Lucas"})).slots == {"text": "Łukasz"}


@given(st.text("ab= #-\\é\x1b", max_size=10))
def test_any_line_is_taken_or_refused_by_its_number(tmp_path_factory, line):
    path = tmp_path_factory.getbasetemp() / "replacements"
    path.write_text(f"\ufeffone = 1\r\n{line}\r\n")
    try:
        assert Replacements.read(path)(segment_of("one a b")).written.startswith("1 ")
    except ConfigError as error:
        assert "line 2" in str(error)


@pytest.mark.default_model
def test_on_the_command_line(tmp_path):
    (tmp_path / "own").write_text("# Mine\nmade amiable = Ami-Able\n", encoding="utf-16")
    assert edgestt("transcribe", CLIP, "--replace", tmp_path / "own").stdout.endswith("been Ami-Able himself.\n")
    assert "been ami able" in edgestt("listen", "-", "--replace", tmp_path / "own", stdin=samples().tobytes()).stdout
    assert "--replace" in edgestt("transcribe", CLIP, "--hot-word", "nginx=engine x", status=1).stderr


@pytest.mark.default_model
def test_in_a_server(tmp_path):
    pytest.importorskip("wyoming")
    from tests.support.server import serving, text_for

    (tmp_path / "own").write_text("amiable = kind")
    with serving(tmp_path, "--replace", tmp_path / "own") as (uri, _):
        assert text_for(uri, samples()).endswith("made kind himself")


@pytest.mark.parametrize(
    ("language", "heard", "written"),
    [
        ("en", "Um, so, uh, the the cat left, um. Uh, I, I, I know.", "So, the cat left. I know."),
        (
            "en",
            "The the man had had it. It was that that very very thing.",
            "The man had had it. It was that that very very thing.",
        ),
        ("en", "Uh-huh, the ER.", "Uh-huh, the ER."),
        ("de", "Äh, er kommt um acht.", "Er kommt um acht."),
    ],
)
def test_fillers_and_stutters_go_and_times_stay(language, heard, written):
    old = segment_of(heard, language=language)
    new = without_fillers(old)
    assert new.written == written
    assert {(word.word, word.start, word.end) for word in new.words} <= {
        (each.word, each.start, each.end) for each in old.words
    }


def test_a_segment_of_fillers_goes_whole():
    assert without_fillers(segment_of("Um, uh.")) is None
