"""The pipeline of the models that have no CTC first pass: plain Whisper, and Parakeet."""
