"""The recognizer, its streams, and the stages through which they pass audio."""
