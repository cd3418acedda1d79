"""A lamp that wakes to "hey computer" and obeys: python examples/gadget.py (it needs the `mic` extra)"""

import sounddevice

import edgestt

PHRASES = ["[please] (turn|switch) {state} the [kitchen] light[s]", "{state} = on | off"]
RATE = 16_000

stream = edgestt.Recognizer(wake="hey computer", phrases=PHRASES).stream()

with sounddevice.InputStream(samplerate=RATE, channels=1, latency=1.0) as microphone:
    print("Say: hey computer, turn on the light", flush=True)
    while True:
        samples, _ = microphone.read(RATE // 10)
        stream.feed(samples, sample_rate=RATE)
        for _ in stream.take_wakings():
            print("Yes?", flush=True)
        for command in stream.take_segments():
            print(f"The light is {command.slots['state']}.", flush=True)
