"""What the HTTP server refuses, and that it keeps nothing of it."""

import contextlib
import http.client
import io
import json
import resource
import shutil
import socket
import time
import types
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
import websockets.sync.client

from edgestt.server.listening import Limits
from edgestt.server.openai.errors import ApiError
from edgestt.server.openai.storage import Storage
from tests.support.command import edgestt
from tests.support.data import CLIP, RATE, samples
from tests.support.server import connected, peak_kilobytes, serving

pytestmark = pytest.mark.default_model

OPENING = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
CLOSING = b"\r\n--edge--\r\n"
FORM = OPENING + CLIP.read_bytes() + CLOSING
UPGRADE = (
    b"GET /v1/realtime HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


class Server:
    def __init__(self, uri, process, uploads):
        self.uri, self.pid, self._uploads = uri, process.pid, uploads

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
        for link in Path(f"/proc/{self.pid}/fd").iterdir():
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
    limits = (
        "--max-upload-mb",
        "3",
        "--idle-seconds",
        "2",
        "--max-clients",
        "2",
        "--allow-origin",
        "Tauri://localhost/",
    )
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


def test_an_allowed_origin_needs_no_key(server):
    assert server.post(FORM, Origin="tauri://localhost")[0] == 200


def test_a_disk_that_fills_in_the_last_bytes_gives_a_clear_error(server):
    usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (CLIP.stat().st_size - 10, usual[1]))
    status, answer = server.post(FORM)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, usual)
    assert status == 507 and "cannot store" in answer["error"]["message"]


def test_uploads_that_fit_only_one_at_a_time_do_not_all_fail(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(total=1000, free=1000))
    storage = Storage(Limits(clients=32, idle_seconds=60, upload_bytes=10**9))
    with storage.new_file() as second:
        with storage.new_file() as first:
            storage.promise(first, 600)
            with pytest.raises(ApiError, match="try again"):
                storage.promise(second, 600)
        storage.promise(second, 600)
        with pytest.raises(ApiError, match="has room for"):
            storage.promise(second, 950)


def test_a_websocket_client_that_never_reads_loses_its_socket(server):
    with connected(server.uri) as connection:
        connection.sendall(UPGRADE)
        server.wait_for_clients(1)
        with pytest.raises(ConnectionError):
            for _ in range(10**6):  # Each gets an answer. The socket's time-out bounds the wait.
                connection.sendall(b"\x81\x82\0\0\0\0{}" * 100)


def test_large_websocket_messages_from_many_clients_take_little_memory(tmp_path, small_coqui):
    message = json.dumps({"type": "input_audio_buffer.clear", "audio": "A" * 15_000_000})

    def cleared(uri):
        with websockets.sync.client.connect(f"{uri.replace('http', 'ws')}/v1/realtime", compression=None) as client:
            client.recv()
            client.send(message)
            return json.loads(client.recv())["type"]

    with serving(tmp_path, "--model", small_coqui, uri="http://:0") as (uri, process), ThreadPoolExecutor(24) as pool:
        assert set(pool.map(cleared, [uri] * 24)) == {"input_audio_buffer.cleared"}
        assert peak_kilobytes(process) < 250_000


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
