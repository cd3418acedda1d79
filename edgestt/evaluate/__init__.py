"""Accuracy and speed: manifests, error rates, measuring this machine and estimating a board."""

from pathlib import Path

EXAMPLE = Path(__file__).with_name("speech.flac")
COMMAND_SECONDS = 3
