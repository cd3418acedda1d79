"""The page, in headless Chromium."""

import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from tests.support.data import CLIP, RATE, WRITTEN, samples, silence
from tests.support.server import serving

pytestmark = [pytest.mark.default_model, pytest.mark.slow]

KEY = "a-key-for-the-tests"


@pytest.fixture(scope="module")
def uri(whole_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "key").write_text(KEY)
    with serving(folder, "--api-key-file", folder / "key", uri="http://:0") as (address, _):
        yield address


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
    make = "bytes => { const t = new DataTransfer(); t.items.add(new File([new Uint8Array(bytes)], 'a')); return t; }"
    page.select_option("#speakers", "2")
    dropped = page.evaluate_handle(make, list((tmp_path / "two.wav").read_bytes()))
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#text")).to_contain_text(f"Speaker 1: {WRITTEN} Speaker 2: ")


def test_a_wrong_file_and_a_wrong_key_are_explained(page):
    page.set_input_files("#file", {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Dear diary," * 99})
    expect(page.locator("#error")).to_contain_text("notes.txt: the file")
    page.fill("#key", "another")
    page.set_input_files("#file", CLIP)
    expect(page.locator("#error")).to_contain_text("the key is wrong")


def test_live_captions(page):
    page.click("#listen")
    expect(page.locator("#text")).to_contain_text("might even have been made")
    page.click("#stop")
    expect(page.locator("#save")).to_be_visible()
    expect(page.locator("#error")).to_be_hidden()


def test_it_says_why_there_is_no_microphone(page, uri):
    page.goto(uri.replace("127.0.0.1", "pi.local"))
    expect(page.locator("#no-microphone")).to_contain_text("HTTPS")
    expect(page.locator("#listen")).to_be_disabled()
