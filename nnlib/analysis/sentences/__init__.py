"""Conclusions in words: a study's answer and what goes below it, and the same for a single network."""
