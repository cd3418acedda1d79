import hashlib
import http.server
import shutil
import threading

import pytest

from edgestt import ModelError, Recognizer
from edgestt.families import catalogue
from tests.support.command import edgestt
from tests.support.data import CLIP, WORDS


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers.get("Range")
        server.ranges.append(asked)
        if "missing" in self.path:
            self.send_error(404)
            return
        start = int(asked[6:].partition("-")[0]) if asked and server.resumes else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(server.content) - 1}/{len(server.content)}")
        self.send_header("Content-Length", str(len(server.content) - start))
        self.end_headers()
        self.wfile.write(server.content[start:][: server.most_bytes])

    def log_message(self, *args):
        pass


@pytest.fixture
def server(small_coqui, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGESTT_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.ranges, server.resumes, server.most_bytes = small_coqui.read_bytes(), [], True, None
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
    server.most_bytes, checksum = 1000, hashlib.sha256(server.content).hexdigest()
    with pytest.raises(ModelError, match="resume"):
        catalogue.get(server.url + "model.tflite", checksum)
    server.most_bytes, server.resumes = None, resumes
    assert catalogue.get(server.url + "model.tflite", checksum).read_bytes() == server.content
    assert server.ranges[-1] == "bytes=3000-"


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
    assert edgestt("transcribe", CLIP, "--model", folder, **offline).stdout.strip() == WORDS


@pytest.mark.parametrize("name", ["model.json", "acoustic.npz", "encoder.json", "encoder.npz", "english.scorer"])
def test_a_folder_with_a_file_cut_short_is_refused(whole_folder, tmp_path, name):
    folder = shutil.copytree(whole_folder, tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes()[: (folder / name).stat().st_size // 2])
    with pytest.raises(ModelError, match="damaged"):
        Recognizer(folder)
