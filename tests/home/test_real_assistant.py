import json
import os
import signal
import socket
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import soundfile

from edgestt import __version__
from edgestt.home.assistant import session, socket_address
from edgestt.home.names import Home
from tests.support import supervisor
from tests.support.data import CLIP, RATE, ROOT, SPEECH, silence
from tests.support.server import logged, serving
from tests.support.voices import flite

pytestmark = [pytest.mark.default_model, pytest.mark.slow]

COMMAND_CLIP = str(SPEECH / "command.wav")


class Assistant:
    def __init__(self, process):
        self._process = process
        access = json.loads(process.stdout.readline())
        self.url, self.token = f"http://127.0.0.1:{access['port']}", access["token"]

    def order(self, **fields):
        print(json.dumps(fields), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


@pytest.fixture
def assistant(needs):
    python = needs(
        os.environ.get("HOME_ASSISTANT_PYTHON", "HOME_ASSISTANT_PYTHON, from scripts/install-home-assistant,")
    )
    command = [python, "-P", ROOT / "tests/support/assistant.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Assistant(process)


def test_a_relay_is_switched_by_voice_and_a_rename_and_a_revoked_token_are_followed(assistant, tmp_path):
    with session(socket_address(assistant.url), assistant.token) as talk:
        names = {"KITCHEN lights": ["switch"], "Shelly Plus 2PM Fan": ["switch"], "Outside lamp": ["input_boolean"]}
        assert talk.home() == Home(names, areas=["Den", "Snug"], floors=["Attic"], sentences=[])

    (tmp_path / "token").write_text(assistant.token)
    flags = ("--home", assistant.url, "--home-token-file", tmp_path / "token")
    with serving(tmp_path, *flags) as (uri, _):
        clip = {"port": int(uri.rpartition(":")[2]), "path": COMMAND_CLIP}
        assert (text := assistant.order(**clip)) == "please switch on the KITCHEN lights"
        assert assistant.order(say=text) == [["switch.kitchen_lights"]]
        assistant.order(rename="Kitchen Lights")
        logged(tmp_path, "the home has", count=2)
        assert assistant.order(**clip) == "please switch on the Kitchen Lights"
        new_token = assistant.order(replace_token=True)
        logged(tmp_path, "refuses the token")

    with serving(tmp_path, *flags) as (uri, process):  # It stays up, so that systemd does not start it again.
        logged(tmp_path, "in an hour; until that changes, the last known home is served")
        (tmp_path / "token").write_text(new_token)
        process.send_signal(signal.SIGHUP)
        logged(tmp_path, "Home Assistant is back")


def test_the_add_on_announces_itself_knows_the_home_and_wakes(assistant, needs, private_folders, tmp_path):
    needs("flite")
    soundfile.write(tmp_path / "called.wav", np.concatenate([flite("hey computer"), silence(3)]), RATE)
    options = {"model": "en-small", "wake_phrases": ["hey computer"], "extra_sentences": ["he might *"]}
    (tmp_path / "options.json").write_text(json.dumps(options))
    (tmp_path / "cache").symlink_to(private_folders)
    stand_in = supervisor.Supervisor(assistant.url, assistant.token)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--data", tmp_path, "--supervisor", stand_in.address, "--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {"SUPERVISOR_TOKEN": supervisor.TOKEN}
    with subprocess.Popen([sys.executable, ROOT / "addon/run.py", *flags], env=environment) as add_on:
        try:
            uri = f"tcp://{socket.gethostname()}:{port}"
            assert stand_in.discoveries.get(timeout=120) == {"service": "wyoming", "config": {"uri": uri}}
            assert assistant.order(port=port, path=COMMAND_CLIP) == "please switch on the KITCHEN lights"
            assert assistant.order(port=port, path=str(CLIP)).startswith("he might even")
            assert assistant.order(port=port, path=str(tmp_path / "called.wav"), wake="hey computer") == "hey computer"
            assert assistant.order(port=port, path=str(CLIP), wake="hey computer") is None
        finally:
            add_on.terminate()
    assert add_on.returncode == 0


def test_the_packed_add_on_holds_this_versions_source(tmp_path):
    subprocess.run([ROOT / "scripts/pack-addon", tmp_path], check=True)
    assert f'version: "{__version__}"' in (tmp_path / "config.yaml").read_text()
    with tarfile.open(tmp_path / "edgestt.tar.gz") as source:
        assert {"edgestt/pyproject.toml", "edgestt/models/en-small/acoustic.npz"} <= set(source.getnames())
