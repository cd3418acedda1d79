"""Whisper's attention decoder: greedy search with a draft, hot word biasing, rescoring and timestamps."""
