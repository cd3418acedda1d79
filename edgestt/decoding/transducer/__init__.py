"""Decoding with a token-and-duration transducer."""
