"""What the HTTP server refuses, and that it keeps nothing of it."""

import contextlib
import http.client
import io
import json
import socket
import time
import urllib.request
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support.command import edgestt
from tests.support.data import CLIP, RATE, samples
from tests.support.server import connected, serving

pytestmark = pytest.mark.default_model

OPENING = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
CLOSING = b"\r\n--edge--\r\n"
FORM = OPENING + CLIP.read_bytes() + CLOSING


class Server:
    def __init__(self, uri, process, uploads):
        self.uri, self._process, self._uploads = uri, process, uploads

    def begin(self, body, **changes):
        usual = {"Host": "127.0.0.1", "Content-Type": "multipart/form-data; boundary=edge", "Content-Length": len(body)}
        headers = usual | {name.replace("_", "-"): value for name, value in changes.items()}
        lines = [f"{name}: {value}\r\n" for name, value in headers.items() if value is not None]
        connection = connected(self.uri)
        connection.sendall(f"POST /v1/audio/transcriptions HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + body)
        return connection

    def post(self, body, **headers):
        with self.begin(body, **headers) as connection:
            response = http.client.HTTPResponse(connection)
            response.begin()
            return response.status, json.load(response)

    def held_files(self):
        names = []
        for link in Path(f"/proc/{self._process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                names.append(link.readlink())
        return [*self._uploads.iterdir(), *(name for name in names if name.is_relative_to(self._uploads))]

    def wait_for_clients(self, count):
        deadline = time.monotonic() + 60
        while json.load(urllib.request.urlopen(f"{self.uri}/health"))["clients"] != count:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture(scope="module")
def running(whole_folder, tmp_path_factory):
    folder, uploads = tmp_path_factory.mktemp("server"), tmp_path_factory.mktemp("uploads")
    limits = ("--max-upload-mb", "3", "--idle-seconds", "2", "--max-clients", "2")
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as stack:
        patch.setenv("TMPDIR", str(uploads))
        uri, process = stack.enter_context(serving(folder, *limits, uri="http://:0"))
        patch.undo()
        yield Server(uri, process, uploads)


@pytest.fixture
def server(running):
    yield running
    running.wait_for_clients(0)
    assert running.held_files() == []


def in_chunks(body):
    return b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


REFUSALS = {
    "cut": (FORM[:5000], {}, 400, "cut short"),
    "huge, by its header": (OPENING, {"Content_Length": 10**12}, 413, "3 MB"),
    "huge, with no length": (
        in_chunks(OPENING + bytes(3_100_000) + CLOSING),
        {"Content_Length": None, "Transfer_Encoding": "chunked"},
        413,
        "3 MB",
    ),
    "slow": (FORM[:5000], {"Content_Length": len(FORM)}, 408, "paused for 2 s"),
    "not audio": (OPENING + b"%PDF-1.7" * 99 + CLOSING, {}, 400, "the file"),
    "empty": (OPENING + CLOSING, {}, 400, "the file"),
    "a playlist": (OPENING + f"ffconcat version 1.0\nfile {CLIP}\n".encode() + CLOSING, {}, 400, "the file"),
    "no file": (FORM[:5000].replace(b'name="file"', b'name="x"')[:80] + CLOSING, {}, 400, "no `file`"),
    "no form": (b"{}", {"Content_Type": "application/json"}, 400, "multipart"),
    "a foreign origin": (FORM, {"Origin": "https://shop.example"}, 403, "another site"),
    "a sandboxed page": (FORM, {"Origin": "null"}, 403, "another site"),
    "a rebound name": (FORM, {"Origin": "http://shop.example", "Host": "shop.example"}, 403, "local name"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_upload_is_refused_with_its_cause(server, name):
    body, headers, expected_status, cause = REFUSALS[name]
    status, answer = server.post(body, **headers)
    assert status == expected_status and cause in answer["error"]["message"]
    assert "/proc" not in answer["error"]["message"]


def test_its_own_page_may_use_it(server):
    assert server.post(FORM, Origin="http://pi.local:8000", Host="pi.local:8000")[0] == 200


def test_clients_past_the_limit_are_told_to_come_back(server):
    with server.begin(OPENING, Content_Length=9999), server.begin(OPENING, Content_Length=9999):
        server.wait_for_clients(2)
        assert server.post(FORM)[0] == 429


def test_a_client_that_leaves_stops_its_work(server):
    """Its recording would take longer than the wait for the clients to be gone."""
    second = io.BytesIO()
    soundfile.write(second, np.tile(samples(), 40), RATE, format="MP3", compression_level=0.99, bitrate_mode="CONSTANT")
    with server.begin(OPENING + second.getvalue() * (2_900_000 // second.tell()) + CLOSING) as connection:
        while not server.held_files():
            time.sleep(0.01)
        time.sleep(0.5)
        connection.shutdown(socket.SHUT_RDWR)
    server.wait_for_clients(0)
    assert server.held_files() == []


def test_a_client_that_says_nothing_is_dropped(server):
    with connected(server.uri) as connection:
        assert connection.recv(1) == b""


def test_an_address_that_others_can_reach_needs_a_key():
    refusal = edgestt("serve", "--uri", "http://0.0.0.0:0", status=1, EDGESTT_API_KEY="").stderr
    assert "needs a key" in refusal and "--no-api-key" in refusal
