"""A multilayer perceptron from scratch: arrays in, arrays out."""

from nnlib.core.activations import ACTIVATIONS, Activation
from nnlib.core.network import Network
from nnlib.core.perceptron import Perceptron
from nnlib.core.settings import SETTING_NAMES, Settings
from nnlib.core.state import State
from nnlib.core.task import Curves, Rows, Stack, Task

__all__ = [
    "ACTIVATIONS",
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
]
