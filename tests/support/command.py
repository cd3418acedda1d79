"""Run the `edgestt` command as a user does."""

import json
import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-P", "-m", "edgestt"]
EMULATED = bool(os.environ.get("EDGESTT_TESTS_EMULATED"))
WITHOUT_INTERPRETER = """
import sys, edgestt.cli
sys.modules.update(ai_edge_litert=None, tflite_runtime=None)
sys.exit(edgestt.cli.main())
"""
_QUICK_COMMANDS = ("scorer", "boards", "convert")


def edgestt(*arguments, status=0, stdin=b"", command=COMMAND, cwd=None, **environment):
    if EMULATED and not (arguments and arguments[0] in _QUICK_COMMANDS):
        pytest.skip("the command is too slow under emulation")
    done = subprocess.run(
        [*command, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        timeout=600,
    )
    done.stdout, done.stderr = (text.decode(errors="surrogateescape") for text in (done.stdout, done.stderr))
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def started(*arguments, **options):
    """The command, still running, with pipes to it."""
    if EMULATED:
        pytest.skip("the command is too slow under emulation")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def json_lines(*arguments, **options):
    return [json.loads(line) for line in edgestt(*arguments, **options).stdout.splitlines()]
