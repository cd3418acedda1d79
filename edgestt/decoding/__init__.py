"""Probabilities in, words out. The search itself is in core/search.c."""
