"""Home Assistant: a home's names, and the sentences that can be said to it."""
