"""Phrase lists: their syntax, the search for candidate sentences, and the verifier."""
