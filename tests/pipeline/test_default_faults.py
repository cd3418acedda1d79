"""The clips of shared/default-faults that concern decoding."""

import re

import pytest
import soundfile

from edgestt import Recognizer
from tests.support.data import RATE
from tests.support.voices import flite

pytestmark = pytest.mark.default_model


@pytest.fixture
def streamed(shared, recognizer):
    def result(name, **options):
        audio, rate = soundfile.read(shared / "default-faults" / f"{name}.flac")
        stream = recognizer.stream(**{"live": False} | options)
        stream.feed(audio, rate)
        return stream.finish()

    return result


@pytest.mark.parametrize(
    ("name", "listed", "said", "options"),
    [
        ("soft-negation", "unlock the front door", "don't unlock the front door", {"live": True, "near_voice": True}),
        ("soft-negation-after-wake", "unlock the door", "do not unlock the door", {"wake": "hey computer"}),
        (
            "soft-negation-after-wake",
            "unlock the door",
            "do not unlock the door",
            {"wake": "hey computer", "near_voice": False},
        ),
        ("off-for-on", "turn on all of the lights in the office", "turn off all of the lights in the office", {}),
        ("hit-for-heat", "heat the water", "hit the water", {}),
    ],
)
def test_a_near_miss_is_not_matched(streamed, name, listed, said, options):
    segments = streamed(name, phrases=[listed], fall_back=True, **options).segments
    assert [(each.text, each.matched) for each in segments] == [(said, False)]


def test_a_soft_negation_causes_no_action_in_a_home(shared, tmp_path):
    pytest.importorskip("wyoming")
    from tests.support.server import serving, text_for

    audio, rate = soundfile.read(shared / "default-faults/soft-negation.flac", dtype="int16")
    with serving(tmp_path, "--home", shared / "home/home.json") as (uri, _):
        assert text_for(uri, audio, rate).lower().startswith("don't unlock")


def test_a_listed_negation_is_not_lost(streamed, recognizer, needs):
    needs("flite")
    listed = ["stop", "don't stop"]
    assert streamed("dont-stop", live=True, phrases=listed).text in ("don't stop", "")
    assert [
        recognizer.transcribe(flite(each), sample_rate=RATE, live=True, phrases=listed).text for each in listed
    ] == listed


def test_a_wildcard_may_come_first(streamed):
    (segment,) = streamed("leading-wildcard", phrases=["* is on the list"]).segments
    assert list(segment.slots.values()) == ["Milk"]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("five-to-two", {}, r"(Five|5) to (two|2)\.?"),
        ("lone-word", {}, r"Computer\.?"),
        ("iphone", {"hot_words": ["iPhone"]}, r".*\biPhone\b.*"),
        ("hot-word-erases", {"live": True, "hot_words": ["comma"]}, r"Dear Sarah,? \w+\W*"),
        ("last-letter-live", {"live": True}, r".* p\.m\."),
        ("cents", {}, r"The total is \$1,005\.05\."),
    ],
)
def test_the_written_text(streamed, name, options, expected):
    assert re.fullmatch(expected, streamed(name, **options).written)


@pytest.mark.slow
def test_each_utterance_has_its_own_language_and_none_is_dropped(shared, cached_model):
    recognizer = Recognizer(cached_model("whisper-base"))
    english, *_, german = recognizer.transcribe(shared / "default-faults/language-switch.opus").segments
    assert (english.language, german.language) == ("en", "de") and "apostle" in english.text
    translated = recognizer.transcribe(shared / "default-faults/translation-drops.opus", translate=True)
    assert len(re.findall(r"[.?!](?: |$)", translated.written)) >= 6


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["speech/digits", "home/wake"])
def test_few_lone_words_give_no_text(shared, recognizer, folder):
    paths = [path for path in (shared / folder).rglob("*.*") if path.suffix not in (".tsv", ".md")]
    empty = [path.name for path in paths if not recognizer.transcribe(path).text]
    assert len(paths) >= 100 and len(empty) <= 0.03 * len(paths), empty
