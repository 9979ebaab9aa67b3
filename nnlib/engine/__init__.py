"""The core, compiled. Numba is loaded only once something is to be trained.

`training` is the way in, and `program` says what is compiled. `twins` stand in for the core's primitives.
"""

from nnlib.engine.examples import Examples
from nnlib.engine.sizes import memory_needed
from nnlib.engine.stopping import EarlyStopping, train_to_best
from nnlib.engine.training import VERSION, Curves, Training, prepare

__all__ = ["VERSION", "Curves", "EarlyStopping", "Examples", "Training", "memory_needed", "prepare", "train_to_best"]
