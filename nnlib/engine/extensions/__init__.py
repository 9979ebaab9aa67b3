"""What the engine teaches Numba, through `numba.extending`: vectors, matrices and the core's objects."""
