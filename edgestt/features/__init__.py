"""Features: what the networks read in place of samples. They have no weights."""
