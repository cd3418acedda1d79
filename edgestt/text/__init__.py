"""Text: normalising, alphabets, and numbers as they are spoken."""
