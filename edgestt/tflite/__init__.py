"""DecoderState, writing and running TFLite files."""
