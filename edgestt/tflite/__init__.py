"""Reading, writing and running TFLite files."""
