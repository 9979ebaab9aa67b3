"""A multilayer perceptron from scratch: arrays in, arrays out.

To follow one training step, read `epoch`, `layers`, `products`, `losses` and `optimizers`, in that order.
`tiles`, `multiplying`, `indexing`, `panels`, `updates`, `elementwise`, `batches`, `threads` and `compiling` only make
it fast.
"""

from nnlib.core.activations import ACTIVATIONS, Activation
from nnlib.core.fitting import fit
from nnlib.core.network import Network
from nnlib.core.perceptron import Perceptron
from nnlib.core.settings import SETTING_NAMES, SETTINGS, Settings
from nnlib.core.state import State
from nnlib.core.task import Curves, Rows, Stack, Task
from nnlib.core.training import advance

__all__ = [
    "ACTIVATIONS",
    "SETTINGS",
    "SETTING_NAMES",
    "Activation",
    "Curves",
    "Network",
    "Perceptron",
    "Rows",
    "Settings",
    "Stack",
    "State",
    "Task",
    "advance",
    "fit",
]
