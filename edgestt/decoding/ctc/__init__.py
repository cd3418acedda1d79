"""CTC decoding: beam search, endpointing and forced alignment."""
