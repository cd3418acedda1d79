"""The search and the scorer for any decoder that writes a token at a time: attention, and the transducer."""
