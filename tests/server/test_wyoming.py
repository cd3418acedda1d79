import asyncio
import contextlib
import gc
import re
import signal
import unittest.mock
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from wyoming.client import AsyncClient
from wyoming.info import Describe, Info

from edgestt.audio.samples import read_samples
from edgestt.evaluate.manifest import read_manifest
from edgestt.server import service
from edgestt.server.vocabulary import ServedVocabulary, Sources
from edgestt.server.wyoming import discovery, requests
from edgestt.text.spoken import Speller
from tests.support.command import edgestt
from tests.support.data import RATE, SENTENCES, SPEECH, WORDS, resampled, samples
from tests.support.server import connected, events_for, logged, peak_kilobytes, serving, text_for

pytestmark = pytest.mark.default_model

RUBBISH = [
    b"GET / HTTP/1.1\r\n\r\n",
    b"\xff\xfe\n",
    b"[1]\n",
    b"{}\n",
    b"[" * 50_000 + b"\n",
    b'{"type": "audio-chunk", "data": 3}\n',
    b'{"type": "audio-chunk", "payload_length": 99999999999}\n',
    b'{"type": "audio-chunk", "payload_length": "many"}\n',
    b'{"type": "audio-chunk", "payload_length": 1.5}\n12',
    b'{"type": "audio-start", "data": {"rate": 0, "width": 2, "channels": 1}}\n',
    b'{"type": "audio-start", "data": {"rate": 16000, "width": [], "channels": 1}}\n',
]


@pytest.fixture(scope="module")
def uri(tmp_path_factory, whole_folder):
    with serving(tmp_path_factory.mktemp("server")) as (uri, _):
        yield uri


async def described(uri):
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Describe().event())
        return Info.from_event(await client.read_event()).asr[0]


def test_it_describes_itself_on_loopback(uri):
    program = asyncio.run(described(uri))
    assert uri.startswith("tcp://127.0.0.1:") and program.supports_transcript_streaming
    assert (program.models[0].name, program.models[0].languages) == ("en-small", ["en"])


def test_four_clients_at_once(uri, recognizer):
    async def together():
        return await asyncio.gather(*(events_for(uri, samples(name)) for name in list(SENTENCES)[1:]))

    for name, events in zip(list(SENTENCES)[1:], asyncio.run(together()), strict=True):
        assert re.fullmatch(
            "transcript-start (transcript-chunk )+transcript transcript-stop", " ".join(e.type for e in events)
        )
        assert events[-2].data["text"] == recognizer.transcribe(SPEECH / f"{name}.wav", live=True).text


def test_it_decodes_before_the_audio_ends_and_takes_any_format(uri):
    assert asyncio.run(events_for(uri, samples(), stop=False))[-1].data["text"].startswith("he might")
    assert text_for(uri, np.outer(resampled(samples(), 48_000), [1 << 16] * 2).astype("<i4"), 48_000) == WORDS


def test_bad_clients_get_an_error_and_harm_no_other(uri):
    with connected(uri) as stalled, connected(uri) as vanishing:
        stalled.sendall(b'{"type": "audio-chunk", "payload_length": 100}\n12')
        vanishing.sendall(b'{"type": "audio-chunk", "payload_length": 100}\n12')
        vanishing.close()
        for rubbish in RUBBISH:
            with connected(uri) as client:
                client.sendall(rubbish)
                assert b'"error"' in client.makefile("rb").readline(), rubbish[:80]
        assert text_for(uri, samples()) == WORDS


def test_the_limits_on_clients_and_idle_time(tmp_path):
    with serving(tmp_path, "--max-clients", "1", "--idle-seconds", "3") as (uri, _):
        with connected(uri) as first, connected(uri) as second:
            assert b"limit of 1 clients" in second.makefile("rb").read()
            assert b"idle for 3 s" in first.makefile("rb").read()
        assert text_for(uri, samples()) == WORDS


def test_a_unix_socket_with_a_phrase_list(tmp_path):
    (tmp_path / "phrases").write_text(WORDS)
    with serving(tmp_path, "--phrases", tmp_path / "phrases", uri=f"unix://{tmp_path}/s") as (uri, _):
        assert "another server" in edgestt("serve", "--uri", uri, status=1).stderr
        assert [text_for(uri, samples(name)) for name in ("amiable", "selfish")] == [WORDS, ""]
    assert not (tmp_path / "s").exists()


def test_1000_connections_leave_memory_flat(tmp_path, small_coqui):
    async def kilobytes_after(count):
        for number in range(count):
            await events_for(uri, samples()[:12_000], stop=number % 2 == 0)
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])

    with serving(tmp_path, "--model", small_coqui) as (uri, process):
        before = asyncio.run(kilobytes_after(100))
        assert asyncio.run(kilobytes_after(1000)) - before < 4000


def test_a_request_brings_its_own_names(uri):
    assert " jon " not in text_for(uri, samples("dashwood"))
    names = {"transcript_names": ["Jon Dashwood", "日本", 7], "transcript_terms": ["zigbee"]}
    assert " jon dashwood " in text_for(uri, samples("dashwood"), **names)


def test_sighup_reloads_and_a_wrong_file_changes_nothing(tmp_path):
    (phrases := tmp_path / "phrases").write_text("something else")
    with serving(tmp_path, "--phrases", phrases, "--log-utterances") as (uri, process):
        assert text_for(uri, samples()) == ""
        for text, answer in ((f"{WORDS[:-7]} *", "reloaded"), ("(oops", "stays as it was")):
            phrases.write_text(text)
            process.send_signal(signal.SIGHUP)
            logged(tmp_path, answer)
            assert text_for(uri, samples()) == WORDS
        assert re.search(rf"heard '{WORDS}'; matched .'text': 'himself'.; \d+ ms", (tmp_path / "log").read_text())


def test_an_endless_stream_does_not_resend_all_its_text(one_pass, monkeypatch):
    monkeypatch.setattr(requests, "_LONGEST_CHUNK", 100)
    request = requests.Request(
        service.Service(one_pass, ServedVocabulary(one_pass, Sources()), "en", "spoken"),
        [],
        None,
    )
    chunks = [request.hear(np.pad(samples(), (0, 3 * RATE // 2)), RATE) for _ in range(5)]
    assert max(map(len, chunks)) <= 100 and request.finish()[1].count("amiable") == 5


def test_silence_holds_up_no_file_but_speech_does(one_pass):
    turns = unittest.mock.Mock()
    served = service.Service(one_pass, ServedVocabulary(one_pass, Sources()), "en", "spoken", turns=turns)
    request = requests.Request(served, [], None)
    for audio in (0 * samples()[:4000], samples()[:RATE]):
        request.hear(audio, RATE)
    assert [call.args[1] for call in turns.follow.call_args_list] == [False, True]


def test_made_up_language_tags_are_not_kept(one_pass):
    def kept_after(numbers):
        for number in numbers:
            one_pass.stream(language=f"en-x-{number}")
        gc.collect()
        return sum(isinstance(each, Speller) for each in gc.get_objects())

    assert kept_after(range(20)) == kept_after(range(20, 60))


def test_the_largest_chunks_from_many_clients_take_little_memory(tmp_path, small_coqui):
    header = (
        b'{"type": "audio-chunk", "data": {"rate": 384000, "width": 4, "channels": 8}, "payload_length": 8388608}\n'
    )
    with serving(tmp_path, "--model", small_coqui) as (uri, process), contextlib.ExitStack() as stack:
        for _ in range(32):
            stack.enter_context(connected(uri)).sendall(header + bytes((1 << 23) - 1))
        assert peak_kilobytes(process) < 200_000


@pytest.mark.slow
def test_a_full_server_of_speaking_clients_fits_a_board(tmp_path):
    with serving(tmp_path) as (uri, process), ThreadPoolExecutor(32) as clients:
        texts = list(clients.map(lambda _: text_for(uri, samples("dashwood")), range(32)))
        assert len(set(texts)) == 1 and "john dashwood" in texts[0]
        assert peak_kilobytes(process) < 680_000


def test_it_is_announced_where_it_listens(monkeypatch):
    import zeroconf.asyncio

    responder = unittest.mock.MagicMock()
    monkeypatch.setattr(zeroconf.asyncio, "AsyncZeroconf", responder)

    async def announce():
        async with await asyncio.start_server(print, "127.0.0.1", 0) as server, discovery.announced(server):
            return server.sockets[0].getsockname()[1]

    port = asyncio.run(announce())
    (info,) = responder.return_value.__aenter__.return_value.async_register_service.call_args.args
    assert (info.type, info.port, info.parsed_addresses()) == ("_wyoming._tcp.local.", port, ["127.0.0.1"])
    assert responder.call_args.kwargs == {"interfaces": ["127.0.0.1"]}


@pytest.mark.parametrize("routes", ["", "Iface\ndocker0 000011AC 0 1 0 0 0\nwlan0 00000000 0 3 0 0 600"])
def test_dockers_bridge_is_not_announced(monkeypatch, routes):
    import ifaddr

    own = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.0.2.7"}
    adapters = [ifaddr.Adapter(name, name, [ifaddr.IP(address, 24, name)]) for name, address in own.items()]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    monkeypatch.setattr(discovery.host, "read", lambda _: routes)
    assert discovery.own_address("0.0.0.0") == "192.0.2.7"


def test_it_lists_a_models_languages_and_obeys_each_request(shared, tiny_folder, tmp_path):
    german = read_samples(read_manifest(shared / "speech/de/manifest.tsv")[0].path, RATE, 30)
    with serving(tmp_path, "--model", tiny_folder, "--home", shared / "home/home.json") as (uri, _):
        assert {"de", "en", "zh", "zh-TW", "pt-BR", "nb"} < set(asyncio.run(described(uri)).models[0].languages)
        for asked, heard in ((None, "de"), ("de-AT", "de"), ("nl", "nl"), ("nb", "no")):
            events = asyncio.run(events_for(uri, (german * 32767).astype(np.int16), language=asked))
            assert events[-2].data["language"] == heard and events[-2].data["text"]
