"""Pixels, picture files, and photographs brought to the form of a training set."""
