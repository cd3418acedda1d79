"""Made-up speech."""

import subprocess
import tempfile

import soundfile


def flite(text, voice="rms"):
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["flite", "-voice", voice, "-t", text, "-o", file.name], check=True)
        return soundfile.read(file.name, dtype="int16")[0]
