import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import ConfigError, Recognizer, format_result
from edgestt.editing.dictation import Dictation
from edgestt.results import continuation
from tests.support.data import RATE, silence
from tests.support.results import result_of, segment_of
from tests.support.voices import flite


def dictated(text, language="en", hands_over=False):
    """A slash is a pause."""
    dictation, kept, taken = Dictation(lambda word: word not in ("Tuesday", "Haus"), language_model=None), [], []
    for number, part in enumerate(text.split("/")):
        if part.strip():
            dictation.push(segment_of(part, start=100 * number, language=language), kept)
        taken += dictation.hand_over(kept, may_wait=not hands_over)
    return result_of([*taken, *kept])


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        ("Hi, Tom, comma. How are you? Question mark.", "Hi Tom, how are you?"),
        ("We met on. / Tuesday, and. / Then left. / Period. / Bye.", "We met on Tuesday and then left. Bye"),
        ("One new line. / Two. New paragraph three", "One\nTwo\n\nThree"),
        ("He said open quote no close quote period", 'He said "no".'),
        ("Well hyphen known open bracket / Yes close bracket", "Well-known (yes)"),
        ("Come at 5 p.m. period Dr. Who is here", "Come at 5 p.m. Dr. Who is here"),
        ("Add a comma period it is a grace period period", "Add a comma. It is a grace period."),
        ("Yes period I can't. / Scratch that. / We can", "Yes. We can"),
        ("One period two period scratch that scratch that three", "Three"),
    ],
)
def test_marks_are_obeyed_and_a_pause_is_none(heard, written):
    assert dictated(heard).written == written


@pytest.mark.parametrize(
    ("language", "heard", "written"),
    [
        ("de", "Das ist der Punkt, Komma, oder? Fragezeichen. / Haus Punkt", "Das ist der Punkt, oder? Haus."),
        (
            "fr",
            "Bonjour virgule mon point de vue point d'interrogation à la ligne",
            "Bonjour, mon point de vue\u00a0?\n",
        ),
        ("es", "Hola coma abrir interrogación vienes cerrar interrogación sí punto y coma no", "Hola, ¿vienes? Sí; no"),
    ],
)
def test_other_languages(language, heard, written):
    assert dictated(heard, language).written == written


def test_what_was_handed_over_is_not_taken_back(caplog):
    assert dictated("We can / go scratch that / stay", hands_over=True).written == "We can stay"
    assert "not taken back" in caplog.text


@given(
    st.lists(
        st.sampled_from(["cat", "Dog.", "comma", "period", "new line", "open quote", "hyphen", "scratch that", "/"])
    )
)
def test_typed_pieces_add_up_to_the_text_and_every_format_takes_it(parts):
    result, typed = dictated(" ".join(parts), hands_over=True), ""
    for segment in result.segments:
        typed += continuation(typed, segment.written)
    assert typed.split() == result.written.split()
    assert [word.start for word in result.words] == sorted(word.start for word in result.words)
    assert all("\n\n\n" not in format_result(result, form) for form in ("srt", "vtt", "md"))


@pytest.mark.parametrize("passes", ["recognizer", "one_pass"])
def test_in_speech_a_noun_stays_a_noun(request, needs, passes):
    needs("flite")
    audio = np.concatenate(
        [flite("The trial period is over period"), silence(1.5), flite("Can you call question mark")]
    )
    result = request.getfixturevalue(passes).transcribe(audio, sample_rate=RATE, live=True, dictation=True)
    assert result.written == "The trial period is over. Can you call?"


def test_a_pause_for_thought(shared, recognizer):
    result = recognizer.transcribe(shared / "default-faults/pause-mid-sentence.opus", live=True, dictation=True)
    assert result.written == "I think we should move the meeting to next Tuesday"


def test_what_cannot_be_dictated_is_refused(recognizer, tiny_folder):
    with pytest.raises(ConfigError, match="phrase list"):
        recognizer.stream(dictation=True, phrases=["stop"])
    with pytest.raises(ConfigError, match="no marks in the language 'it'"):
        Recognizer(tiny_folder, language="it", dictation=True)
