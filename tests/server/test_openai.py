"""OpenAI's routes, through real clients."""

import base64
import io
import json
import urllib.request

import numpy as np
import openai
import pytest
import soundfile
import speech_recognition
from openai.types.audio import TranscriptionDiarized, TranscriptionVerbose

from edgestt.audio.samples import read_samples
from edgestt.server.openai.prompts import prompt_terms
from tests.support.data import CLIP, RATE, SPEECH, WORDS, WRITTEN, resampled, samples, silence
from tests.support.server import logged, serving, text_for, uris

pytestmark = pytest.mark.default_model

KEY = "a-key-for-the-tests"
COMPLETED = "conversation.item.input_audio_transcription.completed"


@pytest.fixture(scope="module")
def addresses(whole_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "key").write_text(f"\ufeff{KEY}\r\n")
    with serving(folder, "--uri", "http://:0", "--api-key-file", folder / "key"):
        logged(folder, "serving", count=2)
        yield uris(folder)


@pytest.fixture
def client(addresses):
    url = f"{addresses[1]}/v1"
    with openai.OpenAI(base_url=url, websocket_base_url=url.replace("http", "ws"), api_key=KEY, max_retries=0) as made:
        yield made


def transcribe(client, file=CLIP, **fields):
    return client.audio.transcriptions.create(file=file, model="whisper-1", **fields)


def as_file(*parts, form="WAV"):
    file = io.BytesIO()
    soundfile.write(file, np.concatenate(parts), RATE, format=form)
    return "clip.wav", file.getvalue()


def test_json_has_the_written_text_and_says_where_the_work_ran(client):
    answer = transcribe(client, extra_body={"a_field_of_tomorrow": 1})
    assert answer.text == WRITTEN
    assert answer.edgestt["rtf"] > 0 and answer.edgestt["placement"]["decoder"] == "native"


@pytest.mark.parametrize(("form", "start"), [("text", WRITTEN), ("srt", "1\n00:00:00,"), ("vtt", "WEBVTT")])
def test_the_formats_that_are_text(client, form, start):
    answer = transcribe(client, response_format=form)
    assert answer.startswith(start) and " ".join(answer.split()).endswith(WRITTEN)


def test_verbose_json_has_every_field_that_clients_need(client):
    answer = transcribe(client, response_format="verbose_json", timestamp_granularities=["word", "segment"])
    TranscriptionVerbose.model_validate(answer.model_dump())
    assert (answer.language, answer.duration) == ("english", len(samples()) / RATE)
    assert [word.word for word in answer.words] == WRITTEN.split()
    (segment,) = answer.segments
    assert (segment.start, segment.end) == (answer.words[0].start, answer.words[-1].end)


def test_diarized_json_names_the_speakers(client):
    file = as_file(samples(), silence(1.5), samples("command"))
    answer = transcribe(client, file, response_format="diarized_json", extra_body={"speakers": 2})
    TranscriptionDiarized.model_validate(answer.model_dump())
    assert [each.speaker for each in answer.segments] == ["Speaker 1", "Speaker 2"]


def test_a_streams_deltas_add_up_to_its_text(client):
    *deltas, done = transcribe(client, as_file(samples(), silence(6), samples()), stream=True)
    assert [each.type for each in deltas] == ["transcript.text.delta"] * 2
    assert "".join(each.delta for each in deltas) == done.text == f"{WRITTEN} {WRITTEN}"


def test_a_file_is_judged_by_its_content(client):
    assert transcribe(client, as_file(samples(), form="MP3")).text == WRITTEN


@pytest.mark.parametrize("fields", [{"prompt": "Zigbee, KITCHEN"}, {"extra_body": {"keywords": ["KITCHEN", "\u4e2d"]}}])
def test_a_prompt_and_keywords_are_hot_words(client, fields):
    assert "KITCHEN" in transcribe(client, SPEECH / "command.wav", **fields).text


@pytest.mark.parametrize(
    ("prompt", "terms"),
    [
        ("Zigbee, Z-Wave; 1,000 Oaks\nKaia's lamp", ["Zigbee", "Z-Wave", "1,000 Oaks", "Kaia's lamp"]),
        ("This is a talk in which I tell John Dashwood of the iPad.", ["John Dashwood", "iPad"]),
        (" ,\n", []),
        ("So, this is a meeting about budgets.", []),
        ("Okay, meet Kaia. Well, Front Door is open. Thank you.", ["meet Kaia", "Front Door is open"]),
        ("Front Door, kubectl, Bill.", ["Front Door", "kubectl", "Bill"]),
    ],
)
def test_a_prompts_terms(recognizer, prompt, terms):
    assert list(prompt_terms(prompt, recognizer.is_common_word)) == terms


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"response_format": "doc"}, "no format 'doc'"),
        ({"language": "de"}, "whisper"),
        ({"language": "en-" + "x" * 999}, "too long"),
        ({"extra_body": {"languages": ["de", "fr"]}}, "whisper"),
        ({"extra_body": {"track": "0"}}, "count from 1"),
        ({"extra_body": {"speakers": "many"}}, "1 to 12"),
        ({"file": ("notes.wav", b"Dear diary," * 99), "stream": True}, "the file"),
    ],
)
def test_a_wrong_field_is_a_bad_request(client, fields, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as refusal:
        transcribe(client, **fields)
    assert refusal.value.type == "invalid_request_error"


@pytest.mark.parametrize("fields", [{"language": "English"}, {"extra_body": {"languages": ["de", "en"]}}])
def test_a_language_by_its_name_or_among_several(client, fields):
    answer = transcribe(client, **fields)
    assert answer.text == WRITTEN and answer.model_dump()["languages"] == [{"code": "en"}]


def test_a_prompt_in_prose_capitalises_no_common_word(client, shared):
    answer = transcribe(client, shared / "default-faults/prompt-so.flac", prompt="So, this is a meeting about budgets.")
    assert answer.text == "We never had so many of them in here before."


def test_the_sender_is_told_of_a_file_that_is_cut_short(client):
    name, whole = as_file(samples(), samples(), form="FLAC")
    half = (name, whole[: len(whole) // 2])
    (warning,) = transcribe(client, half).edgestt["warnings"]
    assert warning.startswith("the file: it is damaged or cut short")
    assert list(transcribe(client, half, stream=True))[-1].edgestt["warnings"] == [warning]
    raw = client.audio.transcriptions.with_raw_response.create(file=half, model="any", response_format="srt")
    assert json.loads(raw.headers["X-Edgestt-Warnings"]) == [warning]
    assert transcribe(client).edgestt["warnings"] == []


def test_the_sender_is_told_of_another_track_and_can_choose_it(client, two_tracks):
    first = transcribe(client, two_tracks)
    assert first.text == "" and "2 audio tracks" in first.edgestt["warnings"][0]
    assert transcribe(client, two_tracks, extra_body={"track": 2}).text == WRITTEN


@pytest.mark.parametrize("origin", ["tauri://localhost", "null", "chrome-extension://abcdef"])
def test_the_key_admits_any_origin(client, origin):
    raw = client.models.with_raw_response.list(extra_headers={"Origin": origin})
    assert raw.headers["Access-Control-Allow-Origin"] == origin
    with pytest.raises(openai.PermissionDeniedError) as refusal:
        client.with_options(api_key="another").models.list(extra_headers={"Origin": origin})
    assert "Access-Control-Allow-Origin" not in refusal.value.response.headers


def test_models_and_health(client, addresses):
    assert [model.id for model in client.models.list()] == ["en-small"]
    with urllib.request.urlopen(f"{addresses[1]}/health") as answer:
        assert json.load(answer)["status"] == "ok"
    with pytest.raises(openai.AuthenticationError, match="the key is wrong"):
        client.with_options(api_key="another").models.list()
    with pytest.raises(openai.NotFoundError):
        client.embeddings.create(input="text", model="any")


def test_wyoming_is_served_beside_it(addresses):
    assert text_for(addresses[0], samples()) == WORDS


def test_translation_needs_a_model_of_several_languages(client, tiny_folder, shared, tmp_path):
    clip = shared / "faults/language-change.flac"
    with pytest.raises(openai.BadRequestError, match="whisper"):
        client.audio.translations.create(file=clip, model="whisper-1")
    with serving(tmp_path, "--model", tiny_folder, uri="http://:0") as (uri, _):
        other = client.with_options(base_url=f"{uri}/v1")
        among = transcribe(other, extra_body={"languages": ["nl", "sv"]}).model_dump()["languages"]
        assert among in ([{"code": "nl"}], [{"code": "sv"}])
        assert " the " in other.audio.translations.create(file=clip, model="whisper-1").text


def test_the_speech_recognition_package(addresses, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{addresses[1]}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    audio = speech_recognition.AudioData(samples().tobytes(), RATE, 2)
    assert speech_recognition.Recognizer().recognize_openai(audio) == WRITTEN


def say(connection, audio):
    data = resampled(audio, 24_000).tobytes()
    for start in range(0, len(data), 4801):  # A message may end within a sample.
        connection.input_audio_buffer.append(audio=base64.b64encode(data[start : start + 4801]).decode())


def events_until(connection, kind):
    events = [connection.recv()]
    while events[-1].type not in (kind, "error"):
        events.append(connection.recv())
    return events


def test_realtime_finds_the_turns(client):
    with client.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        assert connection.recv().type == "session.created"
        say(connection, np.concatenate([silence(1), samples(), silence(2)] * 2))
        turns = [events_until(connection, COMPLETED) for _ in range(2)]
    for turn in turns:
        kinds = [event.type.rpartition(".")[2] for event in turn]
        assert kinds == ["speech_started", "speech_stopped", "committed", "delta", "completed"]
        assert turn[3].delta == turn[4].transcript == WRITTEN and len({event.item_id for event in turn}) == 1
    assert turns[1][2].previous_item_id == turns[0][2].item_id
    assert turns[1][0].audio_start_ms - turns[0][0].audio_start_ms == pytest.approx(3000 + len(samples()) / 16, abs=150)


def test_realtime_with_the_clients_commits_and_mistakes(client):
    with client.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        connection.session.update(session={"type": "transcription", "audio": {"input": {"turn_detection": None}}})
        assert events_until(connection, "session.updated")[-1].session.audio.input.turn_detection is None
        for mistake, cause in [
            ({"type": "input_audio_buffer.commit"}, "empty"),
            ({"type": "input_audio_buffer.append", "audio": "?"}, "base64"),
            ({"type": "response.create"}, "only transcribes"),
            ({"type": "session.update", "session": {"audio": {"input": {"format": {"rate": 1}}}}}, "Hz"),
        ]:
            connection.send(mistake)
            assert cause in connection.recv().error.message
        say(connection, samples("command"))
        connection.input_audio_buffer.clear()
        say(connection, np.concatenate([samples(), silence(2), samples()]))
        connection.input_audio_buffer.commit()
        assert events_until(connection, COMPLETED)[-1].transcript == f"{WRITTEN} {WRITTEN}"


def update(connection, **audio_input):
    connection.send({"type": "session.update", "session": {"type": "transcription", "audio": {"input": audio_input}}})


@pytest.mark.parametrize(("milliseconds", "turns"), [(2500, 1), (None, 2)])
def test_realtime_waits_for_the_silence_that_was_asked_for(client, shared, milliseconds, turns):
    speech = read_samples(shared / "default-faults/realtime-pause.opus", RATE, 60)
    with client.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        update(connection, turn_detection={"type": "server_vad", "silence_duration_ms": milliseconds})
        update(connection, transcription={"language": "auto"})
        say(connection, np.concatenate([(speech * 32767).astype(np.int16), silence(4)]))
        connection.input_audio_buffer.clear()
        events = events_until(connection, "input_audio_buffer.cleared")
    assert [event.type for event in events].count(COMPLETED) == turns and events[-1].type != "error"


def test_an_update_in_mid_turn_keeps_the_turn_and_the_other_settings(client):
    with client.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        update(connection, transcription={"prompt": "KITCHEN", "language": "en"})
        say(connection, samples()[:RATE])
        update(connection, transcription={"keywords": ["LIGHTS", "\u4e2d"]})
        say(connection, np.concatenate([samples()[RATE:], silence(2), samples("command"), silence(2)]))
        first, second = (events_until(connection, COMPLETED)[-1] for _ in range(2))
    assert first.transcript == WRITTEN and "left out 1" in first.edgestt["warnings"][0]
    assert "KITCHEN LIGHTS" in second.transcript


def test_a_large_message_is_heard_like_small_ones(client):
    audio = resampled(np.concatenate([silence(60), samples(), silence(2)]), 24_000)
    with client.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        for _ in range(2):
            connection.input_audio_buffer.append(audio=base64.b64encode(audio.tobytes()).decode())
        assert [events_until(connection, COMPLETED)[-1].transcript for _ in range(2)] == [WRITTEN] * 2
