"""Tuned stand-ins for the core's primitives. Each is tested against the line of NumPy that it replaces."""
