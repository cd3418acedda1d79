import json
import os
import subprocess

import pytest

from edgestt.home.assistant import session, socket_address
from edgestt.home.names import Home
from tests.support.data import ROOT, SPEECH
from tests.support.server import logged, serving


@pytest.mark.slow
def test_names_are_read_a_rename_is_followed_and_its_own_client_gets_the_text(needs, tmp_path):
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
            names = {"KITCHEN lights": ["input_boolean"], "Cooker lamp": ["input_boolean"]}
            assert talk.home() == Home(names, areas=["Den", "Snug"], floors=["Attic"], sentences=[])

        (tmp_path / "token").write_text(access["token"])
        with serving(tmp_path, "--home", url, "--home-token-file", tmp_path / "token") as (uri, _):
            clip = {"port": int(uri.rpartition(":")[2]), "path": str(SPEECH / "command.wav")}
            assert order(**clip) == "please switch on the KITCHEN lights"
            order(rename="Kitchen Lights")
            logged(tmp_path, "the home has", count=2)
            assert order(**clip) == "please switch on the Kitchen Lights"
