"""A multilayer perceptron from scratch, in NumPy alone.

Read `training`, `layers`, `algebra`, `losses` and `optimizers`, in that order. `nnlib.engine` compiles these very
functions, which is why they take their state as an argument and are not methods.
"""

from nnlib.core.activations import ACTIVATIONS, Activation
from nnlib.core.layers import MLP, backward, forward
from nnlib.core.losses import cross_entropy, squared_error
from nnlib.core.network import Network
from nnlib.core.optimizers import Optimizer, update
from nnlib.core.own import Rule, Schedule
from nnlib.core.perceptron import Perceptron
from nnlib.core.settings import SETTING_NAMES, SETTINGS, Settings
from nnlib.core.training import fit

__all__ = [
    "ACTIVATIONS",
    "MLP",
    "SETTINGS",
    "SETTING_NAMES",
    "Activation",
    "Network",
    "Optimizer",
    "Perceptron",
    "Rule",
    "Schedule",
    "Settings",
    "backward",
    "cross_entropy",
    "fit",
    "forward",
    "squared_error",
    "update",
]
