"""`edgestt listen`."""

import argparse
import contextlib
import json
import math
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from types import FrameType

from edgestt import Event, Result, Segment, Waking
from edgestt.audio.pcm import HIGHEST_RATE, LOWEST_RATE, MOST_CHANNELS, SAMPLE_BYTES, PcmFormat
from edgestt.cli.arguments import add_style_option, ranged
from edgestt.cli.options import add_recognizer_options, add_stream_options, recognizer_from, stream_options_from
from edgestt.live.actions import running_for_each
from edgestt.live.backlog import Backlog
from edgestt.live.listener import Listener, Status
from edgestt.live.sources import microphones, reading, recording
from edgestt.output.console import say, speed_line, table
from edgestt.output.formats import places, segment_fields, word_fields
from edgestt.output.style import SPOKEN, WRITTEN, in_style, segment_line
from edgestt.results import continuation
from edgestt.system.progress import CLEAR_LINE, bar
from edgestt.system.signals import raise_on_signals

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
    add("--events", action="store_true", help="with JSON, also say when it sleeps, and when speech matches nothing")
    meaning = "run this shell command for each final text or match, which it gets on its input and in EDGESTT_TEXT"
    add("--exec", metavar="COMMAND", help=meaning)
    add("--paused", action="store_true", help="begin paused; SIGUSR1 resumes the listening, and pauses it again")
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


class _Output:
    """Prints what is heard, and gives it to the user's command."""

    def __init__(self, args: argparse.Namespace, act: Callable[[Segment, str], None] | None) -> None:
        self.is_on_screen = sys.stdout.isatty() and sys.stderr.isatty()
        self._args = args
        self._act = act
        self._style = args.style or (WRITTEN if sys.stdout.isatty() or args.dictation else SPOKEN)
        self._last_dictated = ""

    def final(self, segment: Segment, so_far: Result) -> None:
        args = self._args
        text = in_style(segment, args.style or WRITTEN)
        if args.dictation:  # It goes on from the text before, and has only the line ends that were spoken.
            text, self._last_dictated = continuation(self._last_dictated, text), text
        if self._act and segment.matched is not False:
            self._act(segment, text if args.dictation else f"{text}\n")
        if args.format == "json":
            self._print(_json_line(segment, so_far))
        elif args.dictation and not (self.is_on_screen or segment.speaker):
            print(text, end="", flush=True)
        else:
            self._print(segment_line(segment, self._style))

    def event(self, event: Waking | Event) -> None:
        if isinstance(event, Event):
            if self._args.events:
                self._print(json.dumps(asdict(event)))
        elif self._args.format == "json":
            self._print(json.dumps({"event": "wake"} | asdict(event)))
        else:
            say(f"Woken by {event.wake}")

    def _print(self, line: str) -> None:
        print(CLEAR_LINE + line if self.is_on_screen else line, flush=True)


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
    if args.events and args.format != "json":
        args.usage_error("--events adds lines of JSON, so it needs --format json")
    if args.exec is not None and not args.exec.strip():
        args.usage_error("--exec needs a command")
    backlog = Backlog()
    backlog.is_paused = args.paused

    def pause_or_resume(number: int, frame: FrameType | None) -> None:
        backlog.is_paused = not backlog.is_paused
        say("Paused" if backlog.is_paused else "Listening again")

    def stop(number: int, frame: FrameType | None) -> None:
        raise_on_signals()  # A second one does not wait.
        backlog.end()

    signal.signal(signal.SIGUSR1, pause_or_resume)
    recognizer = recognizer_from(args, **stream_options_from(args))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)
    if args.source:
        source = reading(backlog, args.source, PcmFormat(args.rate or 16_000, args.channels or 1, args.sample_format))
    else:
        source = recording(backlog, args.device, args.rate, args.channels)
    with running_for_each(args.exec) if args.exec else contextlib.nullcontext() as act, source as name:
        say(f"Listening to {name}{' once SIGUSR1 comes' if backlog.is_paused else ''}; Ctrl-C ends")
        output = _Output(args, act)
        status = _show_status if output.is_on_screen else None
        result = Listener(recognizer, output.final, status, output.event).listen(backlog)
    say(speed_line(result))
    return 0
