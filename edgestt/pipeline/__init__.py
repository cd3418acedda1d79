"""A model put on a board: placement, the recognizer and its streams."""
