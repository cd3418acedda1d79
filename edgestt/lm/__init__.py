"""Scorers and automata: their formats, and making them from text or ARPA files."""
