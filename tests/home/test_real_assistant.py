import json
import os
import signal
import subprocess

import pytest

from edgestt.home.assistant import session, socket_address
from edgestt.home.names import Home
from tests.support.data import ROOT, SPEECH
from tests.support.server import logged, serving

pytestmark = pytest.mark.default_model


@pytest.mark.slow
def test_a_relay_is_switched_by_voice_and_a_rename_and_a_revoked_token_are_followed(needs, tmp_path):
    python = needs(
        os.environ.get("HOME_ASSISTANT_PYTHON", "HOME_ASSISTANT_PYTHON, from scripts/install-home-assistant,")
    )
    command = [python, "-P", ROOT / "tests/support/assistant.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as assistant:

        def order(**fields):
            print(json.dumps(fields), file=assistant.stdin, flush=True)
            return json.loads(assistant.stdout.readline())

        access = json.loads(assistant.stdout.readline())
        url = f"http://127.0.0.1:{access['port']}"
        with session(socket_address(url), access["token"]) as talk:
            names = {"KITCHEN lights": ["switch"], "Shelly Plus 2PM Fan": ["switch"], "Outside lamp": ["input_boolean"]}
            assert talk.home() == Home(names, areas=["Den", "Snug"], floors=["Attic"], sentences=[])

        (tmp_path / "token").write_text(access["token"])
        flags = ("--home", url, "--home-token-file", tmp_path / "token")
        with serving(tmp_path, *flags) as (uri, _):
            clip = {"port": int(uri.rpartition(":")[2]), "path": str(SPEECH / "command.wav")}
            assert (text := order(**clip)) == "please switch on the KITCHEN lights"
            assert order(say=text) == [["switch.kitchen_lights"]]
            order(rename="Kitchen Lights")
            logged(tmp_path, "the home has", count=2)
            assert order(**clip) == "please switch on the Kitchen Lights"
            new_token = order(replace_token=True)
            logged(tmp_path, "refuses the token")

        with serving(tmp_path, *flags) as (uri, process):  # It stays up, so that systemd does not start it again.
            logged(tmp_path, "in an hour; until that changes, the last known home is served")
            (tmp_path / "token").write_text(new_token)
            process.send_signal(signal.SIGHUP)
            logged(tmp_path, "Home Assistant is back")
