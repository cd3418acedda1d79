"""`edgestt listen`."""

import argparse
import json
import math
import os
import signal
import sys
from dataclasses import asdict
from types import FrameType

from edgestt import Result, Segment, Waking
from edgestt.audio.pcm import HIGHEST_RATE, LOWEST_RATE, MOST_CHANNELS, SAMPLE_BYTES, PcmFormat
from edgestt.cli.options import (
    add_recognizer_options,
    add_stream_options,
    add_style_option,
    ranged,
    recognizer_from,
    stream_options_from,
)
from edgestt.live.backlog import Backlog
from edgestt.live.listener import Listener, Status
from edgestt.live.sources import microphones, reading, recording
from edgestt.output.console import say, speed_line, table
from edgestt.output.formats import places, segment_fields, word_fields
from edgestt.output.style import SPOKEN, WRITTEN, segment_line
from edgestt.system.progress import CLEAR_LINE, bar

_METER_WIDTH = 10
_METER_DECIBELS = 60
_ALSA_NAMES = {"floatle": "f32le", "float64le": "f64le", "s243le": "s24le"}


def _sample_format(name: str) -> str:
    """arecord's spellings work too. Its S24_LE has four bytes, unlike ffmpeg's s24le, so that one is refused."""
    plain = name if name == "S24_LE" else name.lower().replace("_", "")
    return _ALSA_NAMES.get(plain, plain)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", nargs="?", metavar="-|PIPE", help="read WAV or raw samples from here, not from the microphone")
    add("--list-devices", action="store_true", help="show the microphones")
    add("--device", metavar="N|NAME", help="which microphone")
    add("--rate", type=ranged(LOWEST_RATE, HIGHEST_RATE), metavar="HZ", help="default: the device's; raw: 16000")
    add("--channels", type=ranged(1, MOST_CHANNELS), metavar="N", help="default: the device's, up to 2; raw: 1")
    add("--sample-format", type=_sample_format, choices=SAMPLE_BYTES, default="s16le", help="of raw samples")
    add("--format", choices=("text", "json"), default="text", help="of the final lines")
    add_style_option(parser, usual="written on a terminal, and else spoken")
    add_stream_options(parser)
    add_recognizer_options(parser)


def _show_status(status: Status) -> None:
    level = 1 + 20 * math.log10(status.level + 1e-9) / _METER_DECIBELS
    head = f"[{bar(level, _METER_WIDTH)}] "
    head += f"RTF {status.partial.rtf:.2f}  " if status.partial else f"{status.seconds_behind:.1f} s behind"
    room = max(1, (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1 - len(head))
    print(
        CLEAR_LINE + head + (status.partial.text[-room:] if status.partial else ""), end="", file=sys.stderr, flush=True
    )


def _json_line(segment: Segment, so_far: Result) -> str:
    words = [word_fields(word) for word in segment.words]
    return json.dumps(segment_fields(segment) | {"words": words, "rtf": so_far.rtf} | places(so_far))


def _list_devices() -> None:
    rows = []
    for each in microphones():
        mark = "default" if each["is_default"] else ""
        rows.append(
            [each["index"], each["name"], each["max_input_channels"], f"{each['default_samplerate']:.0f} Hz", mark]
        )
    print(table([["device", "name", "channels", "rate", ""], *rows]))


def run(args: argparse.Namespace) -> int:
    if args.list_devices:
        _list_devices()
        return 0
    if args.source and args.device:
        args.usage_error("--device names a microphone, so it cannot go with a pipe")
    recognizer, backlog = recognizer_from(args, **stream_options_from(args)), Backlog()
    on_screen = sys.stdout.isatty() and sys.stderr.isatty()
    style = args.style or (WRITTEN if sys.stdout.isatty() else SPOKEN)

    def show_final(segment: Segment, so_far: Result) -> None:
        line = _json_line(segment, so_far) if args.format == "json" else segment_line(segment, style)
        print(CLEAR_LINE + line if on_screen else line, flush=True)

    def show_waking(waking: Waking) -> None:
        if args.format == "json":
            line = json.dumps({"event": "wake"} | asdict(waking))
            print(CLEAR_LINE + line if on_screen else line, flush=True)
        else:
            say(f"Woken by {waking.wake}")

    def stop(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A second Ctrl-C does not wait.
        backlog.end()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)
    if args.source:
        source = reading(backlog, args.source, PcmFormat(args.rate or 16_000, args.channels or 1, args.sample_format))
    else:
        source = recording(backlog, args.device, args.rate, args.channels)
    with source as name:
        say(f"Listening to {name}; Ctrl-C ends")
        result = Listener(recognizer, show_final, _show_status if on_screen else None, show_waking).listen(backlog)
    say(speed_line(result))
    return 0
