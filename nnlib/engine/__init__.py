"""Trains one network at a time, fast. Numba is loaded only once something is to be trained."""

from nnlib.engine.training import VERSION, Curves, Examples, Training, memory_needed, prepare

__all__ = ["VERSION", "Curves", "Examples", "Training", "memory_needed", "prepare"]
