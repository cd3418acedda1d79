"""Act on a spoken command from a fixed list: python examples/voice_command.py [AUDIO]"""

import sys
from pathlib import Path

import edgestt

PHRASES = [
    "[please] (turn|switch) {state} the {room} light[s]",
    "{state} = on | off",
    "{room} = kitchen | bedroom",
]

audio = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / "speech" / "command.wav"
commands = edgestt.Recognizer(phrases=PHRASES).transcribe(audio).segments

for command in commands:
    print(f"{command.slots['room']} lights: {command.slots['state']}")
if not commands:
    print("That is not a command I know.")
