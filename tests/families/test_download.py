import hashlib
import http.server
import shutil
import socket
import ssl
import threading
import types
import urllib.error
import urllib.request

import numpy as np
import pytest

from edgestt import ModelError, Recognizer
from edgestt.families import catalogue
from edgestt.system import download, files
from tests.support.command import edgestt
from tests.support.data import CLIP, WORDS, WRITTEN


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers.get("Range")
        server.ranges.append(asked)
        server.tokens.append(self.headers.get("Authorization"))
        if "moved" in self.path:
            self.send_response(302)
            self.send_header("Location", f"{server.url}elsewhere")
            self.end_headers()
            return
        trouble = server.troubles.pop(0) if server.troubles else None
        if "missing" in self.path or isinstance(trouble, int):
            self.send_response(trouble or 404)
            self.send_header(*server.wait_header)
            self.end_headers()
            return
        if trouble == "garbled":
            self.wfile.write(b"HT")
            return
        start = int(asked[6:].partition("-")[0]) if asked and server.resumes else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(server.content) - 1}/{len(server.content)}")
        self.send_header("Content-Length", str(len(server.content) - start))
        self.send_header("ETag", hashlib.sha256(server.content).hexdigest())
        self.end_headers()
        self.wfile.write(server.content[start:][: 1000 if trouble else None])
        if trouble == "stall":
            self.rfile.read()

    def log_message(self, *args):
        pass


@pytest.fixture
def server(small_coqui, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGESTT_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.ranges, server.resumes, server.troubles = small_coqui.read_bytes(), [], True, []
        server.waits, server.tokens, server.wait_header = [], [], ("Retry-After", "7")
        monkeypatch.setattr(download, "time", types.SimpleNamespace(sleep=server.waits.append))
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_url_is_fetched_and_called_unverified(server):
    done = edgestt("models", "get", server.url + "model.tflite")
    assert "not verified" in done.stderr and "Licence" in done.stderr
    assert Recognizer(done.stdout.strip()).transcribe(CLIP).words


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_goes_on(server, resumes):
    server.troubles, checksum = ["cut", "cut", "cut", 403], hashlib.sha256(server.content).hexdigest()
    with pytest.raises(ModelError, match="403"):
        catalogue.get(server.url + "model.tflite", checksum)
    server.resumes = resumes
    assert catalogue.get(server.url + "model.tflite", checksum).read_bytes() == server.content
    assert server.ranges[-1] == "bytes=3000-"


def test_busy_and_stalled_servers_are_tried_again_when_they_ask(server, monkeypatch):
    monkeypatch.setattr(download, "_STALL_SECONDS", 0.5)
    server.troubles = [429, 503, "stall"]
    assert catalogue.get(server.url + "model.tflite").read_bytes() == server.content and server.waits == [7, 7, 1]
    server.troubles = [500] * 9
    with pytest.raises(ModelError, match="500"):
        catalogue.get(server.url + "other.tflite")


def test_a_download_outlasts_a_lost_network_but_a_board_that_is_offline_is_told_at_once(server, monkeypatch):
    lost = urllib.error.URLError(socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution"))
    faults = iter([lost, None, lost, urllib.error.URLError(ssl.SSLEOFError()), None, None])
    urlopen = urllib.request.urlopen

    def unsteady(*arguments, **options):
        if fault := next(faults):
            raise fault
        return urlopen(*arguments, **options)

    monkeypatch.setattr(urllib.request, "urlopen", unsteady)
    server.troubles = ["cut", "garbled"]
    with pytest.raises(ModelError, match="name resolution"):
        catalogue.get(server.url + "model.tflite")
    assert catalogue.get(server.url + "model.tflite").read_bytes() == server.content and server.waits == [1, 1, 2, 4]


def test_two_versions_are_never_joined(server):
    server.troubles = ["cut", 403]
    with pytest.raises(ModelError):
        catalogue.get(server.url + "model.tflite")
    server.content = server.content[::-1]
    assert catalogue.get(server.url + "model.tflite").read_bytes() == server.content


def test_a_web_page_is_not_kept_and_a_finished_file_is_not_fetched_again(server, tmp_path):
    catalogue.get(server.url + "model.tflite")
    server.content = b"\n<!DOCTYPE html><p>Please log in"
    assert catalogue.get(server.url + "model.tflite").read_bytes()[4:8] == b"TFL3" and len(server.ranges) == 1
    with pytest.raises(ModelError, match="web page"):
        catalogue.get(server.url + "page.tflite")
    assert not list(tmp_path.rglob("page.tflite"))


def test_one_pass_never_wants_the_decoder(whole_folder, tmp_path):
    shutil.copytree(whole_folder, tmp_path / "models" / whole_folder.name, ignore=shutil.ignore_patterns("decoder.*"))
    offline = {"EDGESTT_CACHE": tmp_path, "HF_ENDPOINT": "file:///offline"}
    assert edgestt("transcribe", CLIP, "--passes", 1, **offline).stdout.strip() == WORDS
    assert "needs its decoder" in edgestt("transcribe", CLIP, status=1, **offline).stderr


def test_a_wrong_checksum_or_address_leaves_no_model(server, tmp_path):
    assert "SHA-256" in edgestt("models", "get", server.url + "a.tflite", "--sha256", "0" * 64, status=1).stderr
    assert "404" in edgestt("models", "get", server.url + "missing.tflite", status=1).stderr
    assert not list(tmp_path.rglob("*.tflite"))


def test_a_named_model_runs_by_its_name(server, monkeypatch):
    entry = catalogue.CoquiDownload("mine", "a test", "MIT", 1, "en", server.url, {"model.tflite": ""})
    monkeypatch.setattr(catalogue, "entries", lambda: {"mine": entry})
    with pytest.raises(ModelError, match="models get mine"):
        Recognizer("mine")
    catalogue.get("mine")
    assert Recognizer("mine").model == "mine"


def test_the_catalogue_shows_licences():
    assert all(
        word in edgestt("models", "list").stdout for word in ("en-small", "coqui-en", "deepspeech-en", "MPL-2.0")
    )


def test_a_first_run_that_cannot_download_says_how_to_get_the_model(server):
    done = edgestt("transcribe", CLIP, status=1, HF_ENDPOINT=server.url + "missing")
    assert "edgestt models get en-small" in done.stderr


def test_the_folder_works_on_an_offline_board_with_a_read_only_home(whole_folder, tmp_path):
    folder = shutil.copytree(whole_folder, tmp_path / "copy")
    offline = {"EDGESTT_CACHE": CLIP / "unwritable", "HF_ENDPOINT": "file:///offline"}
    assert edgestt("transcribe", CLIP, "--model", folder, **offline).stdout.strip() == WRITTEN


@pytest.mark.parametrize(
    "name",
    ["model.json", "acoustic.npz", "encoder.json", "encoder.npz", "decoder.npz", "writing.npz", "english.scorer"],
)
def test_a_folder_with_a_file_cut_short_is_refused(whole_folder, tmp_path, name):
    folder = shutil.copytree(whole_folder, tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes()[: (folder / name).stat().st_size // 2])
    with pytest.raises(ModelError, match="damaged"):
        Recognizer(folder)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_lora_weights_that_are_not_numbers_are_refused(whole_folder, tmp_path, value):
    folder = shutil.copytree(whole_folder, tmp_path / "copy")
    arrays = dict(np.load(folder / "lora.npz"))
    arrays["3.up"][0, 0] = value
    np.savez(folder / "lora.npz", **arrays)
    with pytest.raises(ModelError, match=r"lora\.npz: .* not numbers"):
        Recognizer(folder)


def test_the_hubs_rate_limit_is_obeyed(server, tmp_path):
    server.troubles, server.wait_header = [429], ("RateLimit", '"resolvers";r=0;t=55')
    download.download(server.url + "model", tmp_path / "model")
    assert server.waits == [55]


def test_the_token_goes_to_the_hub_alone(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.url + "hub")
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    download.download(download.hub_url("some/model", "main", "moved"), tmp_path / "one")
    download.download(server.url + "hub-lookalike/model", tmp_path / "other")
    assert server.tokens == ["Bearer hf_secret", None, None]


def test_a_killed_conversions_draft_is_removed_but_not_one_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGESTT_CACHE", str(tmp_path))
    target = files.writable_cache_path("models/some/encoder.npz")
    (abandoned := target.with_name(".0123456789ab.npz")).write_bytes(b"half")
    with files.replacing(target) as draft:
        draft.write_bytes(b"whole")
        files.writable_cache_path("models/some/decoder.npz")
        assert draft.exists() and not abandoned.exists()
