"""The add-on's start-up script: run `edgestt serve` with the user's options, and tell the Supervisor where it is."""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 10


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/data"), help="it holds options.json, and the cache")
    parser.add_argument("--supervisor", default="supervisor", metavar="HOST[:PORT]")
    parser.add_argument(
        "--host", default="0.0.0.0", help="no port is published, so only Home Assistant's network sees it"
    )
    parser.add_argument("--port", type=int, default=10300)
    return parser.parse_args()


def start_server(args: argparse.Namespace, token: str) -> subprocess.Popen[bytes]:
    options = json.loads((args.data / "options.json").read_bytes())
    flags = [
        f"--uri=tcp://{args.host}:{args.port}",
        f"--home=ws://{args.supervisor}/core/websocket",
        f"--model={options['model']}",
        *(f"--wake={phrase}" for phrase in options["wake_phrases"]),
    ]
    if options.get("language"):
        flags.append(f"--language={options['language']}")
    if options["extra_sentences"]:
        sentences = args.data / "extra-sentences.txt"
        sentences.write_text("\n".join(options["extra_sentences"]), encoding="utf-8")
        flags.append(f"--phrases={sentences}")
    environment = os.environ | {"EDGESTT_HOME_TOKEN": token, "EDGESTT_CACHE": str(args.data / "cache")}
    return subprocess.Popen([sys.executable, "-P", "-m", "edgestt", "serve", *flags], env=environment)


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def announce(args: argparse.Namespace, token: str) -> bool:
    """On Home Assistant's network, an add-on is known by its host name."""
    message = {"service": "wyoming", "config": {"uri": f"tcp://{socket.gethostname()}:{args.port}"}}
    request = urllib.request.Request(
        f"http://{args.supervisor}/discovery",
        data=json.dumps(message).encode(),
        headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
    )
    try:
        urllib.request.urlopen(request, timeout=_RETRY_SECONDS).close()
    except OSError as error:
        print(f"edgestt: the Supervisor did not take our address ({error}); trying again", file=sys.stderr, flush=True)
        return False
    return True


def main() -> int:
    args, token = arguments(), os.environ["SUPERVISOR_TOKEN"]
    server = start_server(args, token)
    signal.signal(signal.SIGTERM, lambda number, frame: server.terminate())
    next_try = 0.0
    while server.poll() is None:
        if time.monotonic() >= next_try and is_open(args.port):
            if announce(args, token):
                break
            next_try = time.monotonic() + _RETRY_SECONDS
        time.sleep(_POLL_SECONDS)
    return server.wait()


if __name__ == "__main__":
    sys.exit(main())
