"""The page, in headless Chromium."""

import contextlib
import json
import re
import shutil
import signal

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from edgestt import format_result
from tests.support.data import CLIP, RATE, SPEECH, WRITTEN, samples, silence
from tests.support.results import result_of, segment_of
from tests.support.server import serving

pytestmark = [pytest.mark.default_model, pytest.mark.slow]

KEY = "a/key+in/base64=="


@pytest.fixture(scope="module")
def server(whole_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "key").write_text(KEY)
    with serving(folder, "--api-key-file", folder / "key", uri="http://:0") as running:
        yield running


@pytest.fixture(scope="module")
def uri(server):
    return server[0]


@contextlib.contextmanager
def frozen(server):
    server[1].send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server[1].send_signal(signal.SIGCONT)


def saved(page, button):
    with page.expect_download() as saving:
        page.locator("#save").get_by_text(button).click()
    return saving.value.path().read_text()


def drop(page, path):
    make = """([bytes, name]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
    }"""
    page.dispatch_event(
        "#drop", "drop", {"dataTransfer": page.evaluate_handle(make, [list(path.read_bytes()), path.name])}
    )


@pytest.fixture(scope="module")
def browser(needs, tmp_path_factory):
    microphone = tmp_path_factory.mktemp("browser") / "microphone.wav"
    soundfile.write(microphone, np.concatenate([silence(2), samples(), silence(60)]), RATE)
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
        "--host-resolver-rules=MAP pi.local 127.0.0.1",
    ]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs("chromium"), args=flags)


@pytest.fixture
def page(browser, uri):
    """On a phone's screen. It may have no error, and ask nothing of another server."""
    faults = []
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("request", lambda request: uri.rpartition(":")[2] in request.url or faults.append(request.url))
        opened.goto(uri)
        opened.fill("#key", KEY)
        yield opened
        assert opened.evaluate("() => document.documentElement.scrollWidth") <= 360
    assert faults == []


def test_a_recording_is_read_and_saved_and_its_name_is_only_text(page, tmp_path):
    name = "<img src=x onerror=alert(1)>" + "x" * 80
    page.set_input_files("#file", shutil.copy(CLIP, tmp_path / f"{name}.wav"))
    expect(page.locator("#status")).to_have_text(f"{name}.wav")
    expect(page.locator("#text")).to_have_text(WRITTEN)
    expect(page.locator("#speed")).to_contain_text("RTF")
    assert page.locator("img").count() == 0
    for button, suffix, mark in [("Text", "txt", WRITTEN), ("SRT", "srt", " --> "), ("Markdown", "md", WRITTEN)]:
        with page.expect_download() as saving:
            page.locator("#save").get_by_text(button).click()
        assert saving.value.suggested_filename.endswith(f"x.{suffix}") and mark in saving.value.path().read_text()


def test_a_dropped_recording_with_its_speakers(page, tmp_path):
    soundfile.write(tmp_path / "two.wav", np.concatenate([samples(), silence(1.5), samples("command")]), RATE)
    page.select_option("#speakers", "2")
    drop(page, tmp_path / "two.wav")
    expect(page.locator("#text")).to_contain_text(f"Speaker 1: {WRITTEN} Speaker 2: ")


def test_a_transcript_outlasts_a_wrong_file_a_wrong_key_a_reload_and_the_next_one(page):
    page.set_input_files("#file", CLIP)
    expect(page.locator("#status")).to_have_text(CLIP.name)
    page.set_input_files("#file", {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Dear diary," * 99})
    expect(page.locator("#error")).to_contain_text("notes.txt: The file is not audio")
    page.fill("#key", "another")
    page.set_input_files("#file", CLIP)
    expect(page.locator("#error")).to_contain_text("That key is wrong")
    page.click("#listen")
    expect(page.locator("#error")).to_have_text("That key is wrong. Check it, and try again.")
    assert saved(page, "Text") == f"{WRITTEN}\n"
    page.reload()
    expect(page.locator("#text")).to_have_text(WRITTEN)
    page.fill("#key", KEY)
    page.set_input_files("#file", SPEECH / "command.wav")
    expect(page.locator("#text")).to_contain_text("kitchen")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#delete")
    assert saved(page, "Text") == f"{WRITTEN}\n"


def test_live_captions_with_double_clicks_and_a_file_dropped_meanwhile(page):
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    page.dblclick("#listen")
    expect(page.locator("#text")).to_contain_text("might even have been made")
    drop(page, SPEECH / "command.wav")
    expect(page.locator("#waiting")).to_contain_text("command.wav")
    page.dblclick("#stop", delay=60)
    expect(page.locator("#status")).to_have_text("command.wav")
    page.locator("#earlier").get_by_text("captions").click()
    assert "might even have been made" in saved(page, "Text") and len(sockets) == 1
    expect(page.locator("#error")).to_be_hidden()


def test_a_silent_server_is_noticed_and_the_grey_words_are_kept(page, server):
    page.click("#listen")
    page.wait_for_function("() => document.getElementById('partial').textContent.includes('might')")
    with frozen(server):
        page.click("#stop")
        expect(page.locator("#error")).to_contain_text("The server does not answer")
        assert "might" in saved(page, "Text")
        page.set_input_files("#file", CLIP)
        expect(page.locator("#error")).to_contain_text(f"{CLIP.name}: The server does not answer")
    assert "key" not in page.inner_text("#error") and "might" in page.inner_text("#text")


def test_long_captions_stay_in_view(page):
    def talk(socket):
        event = {"type": "transcription.completed", "transcript": WRITTEN, "edgestt": {"warnings": []}}
        for _ in range(60):
            socket.send(json.dumps(event))
        socket.send(json.dumps({"type": "edgestt.partial", "text": "the last words", "speed": ""}))

    page.route_web_socket("**/v1/realtime*", talk)
    page.reload()
    page.fill("#key", KEY)
    page.click("#listen")
    expect(page.locator("#partial")).to_have_text("the last words")
    expect(page.locator("#partial")).to_be_in_viewport()


def test_warnings_are_shown_and_another_track_can_be_chosen(page, two_tracks, tmp_path):
    expect(page.locator("#language-note")).to_contain_text("only English")
    page.set_input_files("#file", two_tracks)
    expect(page.locator("#error")).to_contain_text("2 audio tracks")
    page.fill("#track", "2")
    page.set_input_files("#file", two_tracks)
    expect(page.locator("#text")).to_have_text(WRITTEN)
    page.fill("#track", "")
    (tmp_path / "half.wav").write_bytes(CLIP.read_bytes()[:60_000])
    page.set_input_files("#file", tmp_path / "half.wav")
    expect(page.locator("#warnings")).to_contain_text("cut short")


def test_another_sites_page_may_use_the_routes_only_with_the_key(page, uri):
    page.goto(f"{uri.replace('127.0.0.1', 'pi.local')}/health")
    ask = "([url, headers]) => fetch(url, { headers }).then((answer) => answer.status, () => 'refused')"
    assert page.evaluate(ask, [f"{uri}/v1/models", {"Authorization": f"Bearer {KEY}"}]) == 200
    assert page.evaluate(ask, [f"{uri}/v1/models", {}]) == "refused"
    page.goto(uri)


def test_it_says_why_there_is_no_microphone(page, uri):
    page.goto(uri.replace("127.0.0.1", "pi.local"))
    expect(page.locator("#no-microphone")).to_contain_text("HTTPS")
    expect(page.locator("#listen")).to_be_disabled()


def test_a_meeting_is_corrected_reloaded_and_saved(page, shared):
    page.select_option("#speakers", "2")
    page.set_input_files("#file", shared / "speech/conversation/dev00.flac")
    page.get_by_label("Name of speaker 1").fill("Ann <b>")
    word = page.locator("#text span").nth(3)
    word.click()
    expect(word).to_have_class(re.compile("playing"))
    assert page.evaluate("() => document.getElementById('player').currentTime") > 0
    page.keyboard.press("Enter")
    page.keyboard.type("Zanzibar")
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_contain_text("Zanzibar")
    page.reload()
    page.fill("#key", KEY)
    expect(page.locator("#player")).to_be_visible()
    subtitles, markdown = saved(page, "SRT").replace("\u2060", ""), saved(page, "Markdown")
    assert "Ann <b>: " in subtitles and "Zanzibar" in subtitles and "Speaker 1" not in subtitles + markdown
    assert markdown.startswith("# dev00\n") and "Ann \\<b\\>**" in markdown and "Zanzibar" in markdown


# A word is marked too briefly to be polled for.
NOTE_PLAYED_WORDS = """() => new MutationObserver(() => {
    const word = document.querySelector("#text .playing");
    if (word) document.body.dataset.played = word.textContent.trim();
}).observe(document.querySelector("#text"), { subtree: true, attributes: true })"""


def test_the_keyboard_plays_and_moves_a_turn_and_an_option_offers_another_run(page):
    page.set_input_files("#file", CLIP)
    expect(page.locator("#text")).to_have_text(WRITTEN)
    page.click("#add-speaker")
    page.click("#add-speaker")
    page.focus("#transcript")
    page.evaluate(NOTE_PLAYED_WORDS)
    for key in ["ArrowRight"] * 4 + ["t", "2", "ArrowUp", "Enter", "Backspace", "Enter", "Space"]:
        page.keyboard.press(key)
    expect(page.locator("body")).to_have_attribute("data-played", "himself.")
    assert saved(page, "Text") == "Speaker 1: might even\nSpeaker 2: have been made amiable himself.\n"
    expect(page.locator("#again")).to_be_hidden()
    page.fill("#keywords", "Amiable, Dashwood")
    page.click("#again")
    expect(page.locator("#text")).to_contain_text("He might even have been made Amiable")
    page.locator("#earlier").get_by_text(CLIP.name).click()
    expect(page.locator("#text")).to_contain_text("Speaker 2: have")


def test_three_hours_can_be_corrected_and_saved(page):
    sentences = [segment_of(WRITTEN, 4 * number, speaker=f"Speaker {number // 5 % 3 + 1}") for number in range(2700)]
    result = result_of(sentences)
    done = {"type": "done", "formats": {each: format_result(result, each) for each in ("text", "json")}}
    events = f"data: {json.dumps(done | {'speed': '', 'warnings': []})}\n\n"
    page.route("**/page/transcribe", lambda route: route.fulfill(body=events))
    page.set_input_files("#file", CLIP)
    page.locator("#text span").last.click()
    page.fill("#word", "at last.")
    page.locator("#text p").last.locator("span").first.click()
    expect(page.locator("#word")).to_have_value("He")
    subtitles = saved(page, "SRT")
    assert subtitles.count("amiable") == 2700 and "02:59:5" in subtitles and subtitles.split()[-2:] == ["at", "last."]
