import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgestt import ConfigError, Recognizer
from edgestt.decoding.phrases.search import PhraseSearch
from edgestt.decoding.phrases.segmenter import PhraseSegmenter
from edgestt.decoding.phrases.stages import verify_first_pass
from edgestt.decoding.phrases.syntax import PhraseList
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.lm.walker import parse
from edgestt.system import host
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller
from tests.support.ctc import ENGLISH, SPELLER, decoding_settings, spoken
from tests.support.data import CLIP, SPEECH, WORDS

PARTS = ["on", "one", "off", "it's"]


def grammar_of(phrases):
    return PhraseList.read(phrases)(Vocabulary(ENGLISH, SPELLER))


def parsed(grammar, text):
    return parse(grammar, text.split(), text.split())


def matches(phrases, said):
    grammar = grammar_of(phrases)
    verifier = Verifier(decoding_settings(phrases=grammar), grammar)
    segmenter = PhraseSegmenter.start(verifier)
    segmenter.push(spoken(said, doubt=1e-3))
    return [(each.written, each.slots) for each in verify_first_pass(verifier, segmenter.end()) if each.matched]


def joined(pair):
    (left, lefts), (right, rights) = pair
    return f"{left} {right}", {f"{a} {b}".strip() for a in lefts for b in rights}


GRAMMARS = st.recursive(
    st.sampled_from(PARTS).map(lambda word: (word, {word})),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map(joined),
        st.tuples(inner, inner).map(lambda pair: (f"({pair[0][0]}|{pair[1][0]})", pair[0][1] | pair[1][1])),
        inner.map(lambda each: (f"[{each[0]}]", each[1] | {""})),
    ),
    max_leaves=7,
)


@given(GRAMMARS)
def test_a_line_allows_exactly_its_expansions(line):
    grammar, expansions = grammar_of([line[0]]), line[1] - {""}
    others = {" ".join(words) for count in (1, 2, 3) for words in itertools.product(PARTS, repeat=count)}
    assert {text for text in expansions | others if len(parsed(grammar, text)) == 1} == expansions
    for text in sorted(expansions)[:3]:
        search = PhraseSearch.start(grammar, beam_width=32)
        search.push(spoken(text))
        found = [" ".join(words) for words in search.best(5)]
        assert found[0] == text and all(parsed(grammar, each) for each in found)


@given(st.text("ab (){}[]|*=.,019$<;->", max_size=16))
def test_any_line_is_compiled_or_refused_by_its_number(line):
    try:
        assert parsed(grammar_of(["fine", line]), "fine")
    except ConfigError as error:
        assert "line 2" in str(error)


def test_a_file_as_people_type_it(tmp_path):
    typed = "\ufeffTurn ON the light[s]!\r\n\r\n# timers\r\n- Set it to 21%.\r\nWhat\u2019s  the caf\u00e9?\r\nAt 7:30"
    (tmp_path / "list").write_bytes(typed.encode())
    said = ["turn on the lights", "set it to twenty one percent", "what's the cafe", "at seven thirty"]
    written = ["Turn ON the lights!", "Set it to 21%.", "What\u2019s the caf\u00e9?", "At 7:30"]
    assert [matches(tmp_path / "list", each) for each in said] == [[(each, {})] for each in written]


@pytest.mark.parametrize(
    ("said", "written", "slots"),
    [
        (
            "dim the living room to forty five percent",
            "Dim the Living Room to 45%",
            {"room": "Living Room", "number": "45"},
        ),
        ("ad brown sugar to my list", "add brown sugar to my list", {"item": "brown sugar"}),
        ("play some jazz", "play some jazz", {"text": "some jazz"}),
        ("from minus two to three", "from -2 to 3", {"number": "-2", "number2": "3"}),
    ],
)
def test_ranges_lists_and_wildcards_fill_slots(said, written, slots):
    lines = ["Dim the {room} to (0..100,5)%", "add {item} to my list", "play *", "from -5..5 to 1..9"]
    assert matches([*lines, "{room} = Kitchen | Living Room", "{item} = *"], said) == [(written, slots)]


def test_one_wrong_word_in_a_long_sentence_is_no_match():
    line = "please turn on all of the lights in the upstairs bedroom at fifteen"
    for right, wrong in [(" on ", " off "), ("fifteen", "fifty"), ("bedroom", "bathroom")]:
        assert matches([line], line.replace(right, wrong)) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("(a|b", "line 2.*never closed"),
        ("a]", "closes nothing"),
        ("да", "alphabet"),
        ("{room}", "not defined"),
        ("<room>", "not understood"),
        ("turn on $room", "not understood"),
        ("(on;off)", "not understood"),
        ("set (1..)", "not understood"),
        ("(9..1)", "0 numbers"),
        ("(" * 500, "deep"),
    ],
)
def test_a_wrong_line_is_named(line, cause):
    with pytest.raises(ConfigError, match=cause):
        grammar_of(["fine", line])


def test_long_lists_and_many_optional_words_take_little_memory():
    before = host.memory_megabytes("VmRSS")
    names = ["".join(letters) for letters in itertools.product("bdgkmn", "aeiou", "lrst", "aeiou", "bdgkmn", "aeiou")]
    lines = [f"please call {name} at the office" for name in names]
    lines.append(" ".join(["[a] [b]"] * 40 + ["a"] + ["(a|b)"] * 30))
    assert sum(map(len, lines)) > 540_000 and matches(lines, lines[777]) == [(lines[777], {})]
    assert host.memory_megabytes("VmRSS") - before < 60


@pytest.mark.parametrize("passes", ["one_pass", "recognizer"])
def test_only_listed_speech_matches_unless_it_may_fall_back(request, passes):
    recognizer = request.getfixturevalue(passes)
    phrases = ["(He|She) might [even] have been made (amiable|angry) himself.", "he was a young man"]
    (segment,) = recognizer.transcribe(CLIP, phrases=phrases).segments
    assert (segment.text, segment.matched) == (WORDS, True)
    for name in ("young-man", "married"):
        assert recognizer.transcribe(SPEECH / f"{name}.wav", phrases=phrases).segments == ()
    (free,) = recognizer.transcribe(SPEECH / "young-man.wav", live=True, phrases=phrases, fall_back=True).segments
    assert free.matched is False and free.text == recognizer.transcribe(SPEECH / "young-man.wav", live=True).text


@pytest.mark.parametrize(
    ("clip", "phrases", "results"),
    [
        ("off-for-on", ["turn on the light", "unlock the front door"], []),
        ("off-for-on-porch", ["turn on the porch light"], []),
        ("range", ["set the volume to (0..100)"], ["set the volume to 50"]),
        ("quick-commands", ["(left|right|up|down|stop|next)"], ["left", "stop", "next"]),
        ("3d-printer", ["turn (on|off) the 3D printer"], ["turn off the 3D printer"]),
    ],
)
def test_commands_that_are_apt_to_go_wrong(shared, recognizer, one_pass, clip, phrases, results):
    for each in (recognizer, one_pass):
        result = each.transcribe(shared / f"home/faults/{clip}.flac", live=True, phrases=phrases)
        assert [segment.written for segment in result.segments] == results


@pytest.mark.parametrize("board", ["generic", "rpi3", "rpi4"])
@pytest.mark.default_model
def test_a_repeated_digit(shared, board):
    recognizer = Recognizer(board=board)
    words = recognizer.transcribe(shared / "home/faults/two-two-two.flac", live=True).text.split()
    assert words in (["two"] * 3, ["do"] * 3)  # The decoder finds these about as likely. None may be dropped.


@given(st.sampled_from(["en", "de", "es", "fr", "zh"]), st.integers(-30_000, 2_000_000), st.integers(1, 9), st.data())
@settings(max_examples=25)
def test_a_range_holds_each_of_its_numbers_in_every_reading(language, first, step, data):
    alphabet, values = Alphabet.of_bytes(), range(first, first + 2200, step)
    speller = Speller(language, alphabet)
    grammar = PhraseList.read([f"({values[0]}..{values[-1]},{step})"])(Vocabulary(alphabet, speller))
    for number in data.draw(st.lists(st.sampled_from(values), min_size=8, max_size=8)):
        for reading in speller.readings(str(number)):
            assert str(number) in [each.written for each in parsed(grammar, reading)]


@given(st.integers(1, 3000), st.sampled_from(["a", "7", "é", "ab "]))
@settings(max_examples=15)
def test_long_values_that_begin_alike(length, letters):
    beginning = letters * length
    grammar = grammar_of([f"{{value}} = {beginning} x | {beginning} y", "{value}"])
    said = ENGLISH.respelled(SPELLER.usual_reading(f"{beginning} y"))
    assert parsed(grammar, said)[0].written.endswith(" y")


@given(st.integers(1, 99), st.integers(0, 99), st.sampled_from(["{0}", "{0} {0}", "{0}|{0}", "[{0}] [{0}]"]))
@settings(max_examples=25)
def test_lists_that_nest_or_double_are_compiled_or_refused_by_their_line(count, depth, body):
    lines = ["{l0} = a"]
    lines += [f"{{l{n + 1}}} = {'(' * depth}{body.format(f'{{l{n}}}')}{')' * depth}" for n in range(count)]
    try:
        assert parsed(grammar_of([*lines, "fine", f"go {{l{count}}}"]), "fine")
    except ConfigError as error:
        assert body != "{0}" and re.search("line .*lists", str(error))


def test_control_characters_are_not_passed_on():
    lines = ["turn\x07 on \x1b{what}", "{what} = the\x9b light | x"]
    assert matches(lines, "turn on the light") == [("turn on the light", {"what": "the light"})]


def test_intents_and_slot_values():
    lines = ["Dim the {room} -> dim", "Stop [it]!", "{room} = Kitchen | (living room|lounge) -> living_room"]
    (dim,), (stop,), (plain,) = (
        parsed(grammar_of(lines), each) for each in ("dim the lounge", "stop", "dim the kitchen")
    )
    assert (dim.intent, dim.written, dim.slots) == ("dim", "Dim the lounge", {"room": "living_room"})
    assert (stop.intent, plain.slots) == ("Stop [it]!", {"room": "Kitchen"})


@pytest.mark.parametrize(
    "line", ["-> a", "a ->", "a -> b -> c", "(a -> 1|b)", "{x} = a ->", "{x} = -> 1", "{x} = a -> (1)"]
)
def test_a_misplaced_arrow_is_named(line):
    with pytest.raises(ConfigError, match=r"line 2: -> is not understood"):
        grammar_of(["fine", line])


def test_a_conjunction_stands_only_between_two_commands():
    lines = ["turn on the kettle", "heat to (50..250,5)"]
    both = [("turn on the kettle", {}), ("heat to 180", {"number": "180"})]
    assert matches(lines, "turn on the kettle and heat to one eighty") == both
    assert not any(
        parsed(grammar_of(lines), each) for each in ("and turn on the kettle", "turn on the kettle and", "and")
    )


@pytest.mark.parametrize(
    ("language", "said"), [("es", "una"), ("es", "un"), ("fr", "une"), ("de", "eine"), ("de", "einen")]
)
def test_a_number_in_any_gender(language, said):
    alphabet = Alphabet.of_bytes()
    grammar = PhraseList.read(["(1..12) x"])(Vocabulary(alphabet, Speller(language, alphabet)))
    assert parsed(grammar, f"{said} x")[0].slots == {"number": "1"}
