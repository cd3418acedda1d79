import json
import random
import signal
import threading
from dataclasses import replace

import pytest
from hassil import Intents, TextSlotList, recognize_best
from home_assistant_intents import get_intents, get_languages
from hypothesis import example, given, settings
from hypothesis import strategies as st
from websockets.sync.server import serve

from edgestt import ConfigError
from edgestt.decoding.phrases.syntax import PhraseList
from edgestt.home.entities import entity_names
from edgestt.home.grammars import home_grammar
from edgestt.home.names import Home, read_home
from edgestt.lm.nearest import nearest
from edgestt.lm.walker import parse
from edgestt.text.languages import VARIANTS, closest_tag
from models.recipe.commands import commands
from tests.support.command import edgestt
from tests.support.ctc import decoding_settings
from tests.support.data import WRITTEN, samples
from tests.support.server import logged, serving, text_for

HOME = Home({"Zoë's Lamp 2": ["light"], "Back Door": ["lock"], "TV": ["media_player"]}, ["Kitchen"], [], ["party time"])
TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="module")
def grammar():
    return home_grammar(HOME, decoding_settings().vocabulary, PhraseList.read(["feed the cat in the {area}"]))


def written(grammar, text):
    return [each.written for each in parse(grammar, text.split(), text.split())]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("please turn off zoe's lamp two", ["please turn off Zoë's Lamp 2"]),
        ("set a timer for twenty five minutes", ["set a timer for 25 minutes"]),
        ("unlock the back door", ["unlock the Back Door"]),
        ("unlock the tv", []),
        ("party time", ["party time"]),
        ("feed the cat in the kitchen", ["feed the cat in the Kitchen"]),
    ],
)
def test_sentences_come_back_as_the_home_spells_them(grammar, said, expected):
    assert written(grammar, said) == expected


def test_home_assistants_own_matcher_takes_what_we_propose(grammar):
    intents, names = Intents.from_dict(get_intents("en")), HOME.entities.items()
    lists = {
        "name": TextSlotList.from_tuples([(name, name, {"domain": domains[0]}) for name, domains in names]),
        "area": TextSlotList.from_strings(HOME.areas),
        "floor": TextSlotList.from_strings([]),
    }
    context, proposed = {"area": {"value": "Kitchen", "text": "Kitchen"}}, []
    for command in commands(40, random.Random(0)):
        near = nearest(grammar, command.split(), count=1, use_wildcards=False)
        proposed += [text for words in near for text in written(grammar, " ".join(words))]
    ours = ("party time", "feed the cat")
    refused = [text for text in proposed if not recognize_best(text, intents, slot_lists=lists, intent_context=context)]
    assert len(proposed) > 20 and [text for text in refused if not any(each in text for each in ours)] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "entities"),
        ('{"entities": {"a": 1}}', "domain"),
        ('{"entities": {"TV": "media player"}}', "domain of 'TV'"),
        ('{"entities": {}, "area": []}', "key"),
    ],
)
def test_a_wrong_home_file_is_named(tmp_path, text, cause):
    (tmp_path / "home.json").write_text(text)
    with pytest.raises(ConfigError, match=f"home.json: .*{cause}"):
        read_home(tmp_path / "home.json")


def test_a_domain_may_have_capitals_and_spaces_around_it(tmp_path):
    (tmp_path / "home.json").write_text('{"entities": {"Lamp": " Light "}}')
    assert read_home(tmp_path / "home.json").entities == {"Lamp": ["light"]}


@given(st.text("ab (){}[]<>|;:.,019\\\ud800", max_size=14), st.sampled_from([1, 1, 2, 400]))
@example("", 1)
@example("[]", 1)
@example("{1..5,0:x}", 1)
@example("(", 5000)
@settings(max_examples=10)
def test_an_automations_sentence_is_used_or_left_out(text, repeats):
    home = replace(HOME, sentences=[text * repeats, "party time"])
    assert written(home_grammar(home, decoding_settings().vocabulary, None), "party time") == ["party time"]


def test_a_triggers_lists_are_wildcards():
    grammar = home_grammar(replace(HOME, sentences=["summon {name}"]), decoding_settings().vocabulary, None)
    assert written(grammar, "summon the butler") == ["summon the butler"]


@pytest.mark.parametrize(
    ("tag", "variant"),
    [
        *((tag, tag) for tag in VARIANTS),
        *[("no", "nb"), ("pt", "pt"), ("pt_br", "pt-BR"), ("de-AT", "de"), ("zh", "zh-CN"), ("zh-Hant", "zh-TW")],
    ],
)
def test_a_language_gets_its_own_regions_sentences(tag, variant):
    assert closest_tag(tag, get_languages()) == variant


def test_older_versions_know_the_friendly_name_and_the_aliases():
    state = {"entity_id": "light.a", "attributes": {"friendly_name": "Shelly Lamp"}}
    assert entity_names(state, {"aliases": ["Reader"]}, {}, version=(2026, 2)) == ["Shelly Lamp", "Reader"]
    assert entity_names(state, {"aliases": ["Reader"]}, {}, version=(2026, 6)) == ["Reader"]
    assert entity_names(state, {"aliases": [None]}, {}, version=(2026, 6)) == ["Shelly Lamp"]


class StandIn:
    """Answers as Home Assistant does, for a home with one lamp. While it has a `greeting`, it says only that."""

    def __init__(self, greeting=None):
        self.name, self.connections, self.greeting, self.logins = "KITCHEN lights", [], greeting, 0
        self.server = serve(self.talk, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self.server.socket.getsockname()[1]}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def talk(self, connection):
        if self.greeting:
            connection.send(self.greeting)
            return
        connection.send('{"type": "auth_required"}')
        is_known = json.loads(connection.recv())["access_token"] == TOKEN
        self.logins += 1
        connection.send(json.dumps({"type": "auth_ok" if is_known else "auth_invalid"}))
        self.connections[:] = [connection]
        for request in map(json.loads, connection):
            results = {
                "get_config": {"state": "RUNNING", "version": "2026.12.2"},
                "homeassistant/expose_entity/list": {"exposed_entities": {"light.a": {"conversation": True}}},
                "config/entity_registry/get_entries": {"light.a": None},
                "get_states": [{"entity_id": "light.a", "attributes": {"friendly_name": self.name}}],
            }
            result = results.get(request["type"], [])
            connection.send(json.dumps({"id": request["id"], "type": "result", "success": True, "result": result}))


@pytest.mark.default_model
def test_it_follows_a_rename_and_outlives_home_assistant(tmp_path):
    assistant = StandIn()
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    flags = ("--home", assistant.url, "--home-token-file", tmp_path / "token")
    assert "refuses the token" in edgestt("serve", *flags[:2], status=1, EDGESTT_HOME_TOKEN="wrong").stderr
    with serving(tmp_path, *flags) as (uri, _):
        assert text_for(uri, samples("command")) == "please switch on the KITCHEN lights"
        assert text_for(uri, samples()) == WRITTEN
        assistant.name = "Kitchen Lights"
        assistant.connections[0].send('{"id": 1, "type": "event"}')
        logged(tmp_path, "the home has", count=2)
        assistant.server.shutdown()
        assistant.connections[0].close()
        logged(tmp_path, "the last known home is served")
        assert TOKEN not in (tmp_path / "log").read_text()
    with serving(tmp_path, *flags) as (uri, _):
        assert text_for(uri, samples("command")) == "please switch on the Kitchen Lights"


@pytest.mark.default_model
def test_each_fault_after_a_start_with_home_assistant_away_is_reported_and_recovered_from(tmp_path):
    assistant = StandIn(greeting="[" * 5000)
    (tmp_path / "token").write_text("wrong")
    (tmp_path / "phrases").write_text("feed the (cat")
    flags = ("--home", assistant.url, "--home-token-file", tmp_path / "token", "--passes", "1")
    assert "line 1" in edgestt("serve", *flags, "--phrases", tmp_path / "phrases", status=1).stderr
    with serving(tmp_path, *flags) as (uri, process):
        logged(tmp_path, "does not answer as Home Assistant does")
        assistant.greeting = None
        logged(tmp_path, "refuses the token")
        (tmp_path / "token").write_text(TOKEN)
        process.send_signal(signal.SIGHUP)
        logged(tmp_path, "Home Assistant is back")
        assert assistant.logins == 2 and text_for(uri, samples("command")) == "please switch on the KITCHEN lights"
