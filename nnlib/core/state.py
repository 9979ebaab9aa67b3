"""All that a stack has learnt so far: enough to carry on training, or to take a network out."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nnlib.core.activations import Array, Floats
from nnlib.core.network import Network
from nnlib.core.randomness import generators
from nnlib.core.settings import Settings
from nnlib.core.task import Stack

BATCH_NORM_EPSILON = 1e-5


@dataclass(eq=False)
class State:
    """Every tensor is (seed, row, trial, unit), and is named after its layer: `weights_0`, `gain_0`, `weights_1`.

    `weights` has a row for each input, then one of biases. Batch normalisation's `gain`, `shift`, `mean` and
    `variance` have one row. The optimizer's moments are named after what they follow: `weights_0_velocity`.
    """

    epoch: int
    tensors: dict[str, Floats]
    diverged: NDArray[np.bool_]  # (seed, trial)

    @staticmethod
    def shapes(stack: Stack, features: int, classes: int) -> dict[str, tuple[int, ...]]:
        """The name and shape of each tensor."""
        settings, (seeds, trials) = stack.shared, stack.shape
        suffixes = ["", *(f"_{moment}" for moment in settings.moments())]
        shapes: dict[str, tuple[int, ...]] = {}
        for layer, (inputs, units) in enumerate(pairwise(settings.widths(features, classes))):
            shapes |= {f"weights_{layer}{suffix}": (seeds, inputs + 1, trials, units) for suffix in suffixes}
            if settings.batch_norm and layer < len(settings.hidden):
                learnt = [f"{name}_{layer}{suffix}" for name in ("gain", "shift") for suffix in suffixes]
                shapes |= dict.fromkeys([*learnt, f"mean_{layer}", f"variance_{layer}"], (seeds, 1, trials, units))
        return shapes

    @classmethod
    def initial(cls, stack: Stack, features: int, classes: int) -> State:
        """Untrained networks. A seed's trials all start from the same weights."""
        settings, randoms = stack.shared, generators(stack.seeds, "weights")
        tensors = {name: aligned_zeros(shape) for name, shape in cls.shapes(stack, features, classes).items()}
        for layer, (inputs, units) in enumerate(pairwise(settings.widths(features, classes))):
            is_hidden = layer < len(settings.hidden)
            for weights, random in zip(tensors[f"weights_{layer}"], randoms, strict=True):
                weights[:] = _first_weights(settings, inputs, units, is_hidden, random)[:, None]
            if is_hidden and settings.batch_norm:
                tensors[f"gain_{layer}"][:] = tensors[f"variance_{layer}"][:] = 1
        return cls(0, tensors, np.zeros(stack.shape, bool))

    def arrays(self) -> dict[str, Array]:
        """Plain arrays for `np.savez`."""
        return {"epoch": np.array(self.epoch), "diverged": self.diverged, **self.tensors}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> State:
        tensors = {name: arrays[name] for name in arrays if name not in ("epoch", "diverged")}
        return cls(int(arrays["epoch"]), tensors, arrays["diverged"])

    def select(self, trial_indices: Sequence[int]) -> State:
        """A copy that holds only these trials."""
        tensors = {name: tensor.take(trial_indices, axis=2) for name, tensor in self.tensors.items()}
        return State(self.epoch, tensors, self.diverged.take(trial_indices, axis=1))

    def network(self, stack: Stack, seed_index: int, trial_index: int) -> Network:
        """A copy of one network, ready to predict."""
        settings = stack.trials[trial_index]
        own = {name: tensor[seed_index, :, trial_index] for name, tensor in self.tensors.items()}
        layers = [own[f"weights_{layer}"].copy() for layer in range(len(settings.hidden) + 1)]
        if settings.batch_norm:
            for layer, weights in enumerate(layers[:-1]):
                scale = own[f"gain_{layer}"] / np.sqrt(own[f"variance_{layer}"] + BATCH_NORM_EPSILON)
                weights *= scale
                weights[-1:] += own[f"shift_{layer}"] - scale * own[f"mean_{layer}"]
        return Network([w[:-1].T for w in layers], [w[-1] for w in layers], settings.activation.function, settings.loss)


def _first_weights(settings: Settings, inputs: int, units: int, is_hidden: bool, random: np.random.Generator) -> Floats:
    """(inputs + 1, units). Glorot's and He's scales keep the signal's size steady from layer to layer."""
    init = settings.init
    if init == "auto":
        init = "he" if is_hidden and settings.activation.name == "relu" else "glorot"
    if init == "glorot":
        weights = random.random((inputs + 1, units), np.float32)
        weights -= 0.5
        weights *= 2 * (6 / (inputs + units)) ** 0.5
    else:
        weights = random.standard_normal((inputs + 1, units), np.float32)
    if init == "he":
        weights *= (2 / inputs) ** 0.5
    if init != "normal":
        weights[-1] = 0
    return weights


def aligned_zeros(shape: tuple[int, ...]) -> Floats:
    """Like `np.zeros`, but starting on a cache line, so that vectors do not straddle two."""
    size = math.prod(shape)
    padded = np.zeros(size + 16, np.float32)
    start = -padded.ctypes.data % 64 // padded.itemsize
    return padded[start : start + size].reshape(shape)
