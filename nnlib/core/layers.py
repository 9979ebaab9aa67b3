"""The layers of an MLP. Signals are (seed, example, trial, unit): one (example, unit) matrix for each network.

`forward` computes a layer's outputs, and remembers what `backward` will need. `backward` takes delta, the loss's
gradient with respect to those outputs; it updates what the layer learns, and returns the delta of the layer below.
"""

from typing import Protocol

import numpy as np

from nnlib.core.activations import Activation, Floats
from nnlib.core.batches import Inputs
from nnlib.core.elementwise import outputs_of, scale_by_slope
from nnlib.core.optimizers import Optimizer
from nnlib.core.products import descend, input_gradient, weighted_sums
from nnlib.core.randomness import Generators, generators
from nnlib.core.state import BATCH_NORM_EPSILON, State
from nnlib.core.task import Stack


class Layer(Protocol):
    def forward(self, inputs: Floats, training: bool) -> Floats: ...

    def backward(self, delta: Floats) -> Floats: ...


class Dense:
    """Each unit takes a weighted sum of all the inputs, plus a bias."""

    def __init__(self, depth: int, optimizer: Optimizer, threads: int) -> None:
        self.weights = optimizer.parameter(f"weights_{depth}")
        self.is_first = depth == 0  # the data below it learns nothing
        self.optimizer, self.threads = optimizer, threads

    def forward(self, inputs: Inputs, training: bool) -> Floats:
        self.inputs = inputs
        return weighted_sums(inputs, self.weights.values, self.threads)

    def backward(self, delta: Floats) -> Floats:
        below = delta if self.is_first else input_gradient(delta, self.weights.values, self.threads)
        descend(self.weights, self.inputs, delta, self.optimizer, self.threads)
        return below


class Activate:
    """Bends each weighted sum. Without it, any number of dense layers would amount to one."""

    def __init__(self, activation: Activation) -> None:
        self.activation = activation

    def forward(self, inputs: Floats, training: bool) -> Floats:
        try:
            self.inputs, self.outputs = inputs, outputs_of(self.activation, inputs)
        except Exception as error:
            raise self.activation.failure(error) from error
        return self.outputs

    def backward(self, delta: Floats) -> Floats:
        try:
            scale_by_slope(delta, self.activation, self.inputs, self.outputs)
        except Exception as error:
            raise self.activation.failure(error) from error
        return delta


class BatchNorm:
    """Gives each unit mean 0 and variance 1 over the batch, then a learnt gain and shift."""

    MOMENTUM = 0.1  # of the running mean and variance, which stand in for the batch's after training

    def __init__(self, depth: int, state: State, optimizer: Optimizer) -> None:
        self.gain, self.shift = optimizer.parameter(f"gain_{depth}"), optimizer.parameter(f"shift_{depth}")
        self.mean, self.variance = state.tensors[f"mean_{depth}"], state.tensors[f"variance_{depth}"]
        self.optimizer = optimizer

    def forward(self, inputs: Floats, training: bool) -> Floats:
        examples = inputs.shape[1]
        mean = inputs.sum(axis=1, keepdims=True) / examples if training else self.mean
        self.centred = inputs - mean
        variance = _sum_of_products(self.centred, self.centred) / examples if training else self.variance
        if training and examples > 1:  # an epoch's last batch may be a single row, which says nothing of the spread
            self.mean += self.MOMENTUM * (mean - self.mean)
            self.variance += self.MOMENTUM * (variance * (examples / (examples - 1)) - self.variance)
        self.inverse_spread = 1 / np.sqrt(variance + BATCH_NORM_EPSILON)
        outputs: Floats = self.centred * (self.gain.values * self.inverse_spread)
        outputs += self.shift.values
        return outputs

    def backward(self, delta: Floats) -> Floats:
        examples = delta.shape[1]
        shift_gradient = delta.sum(axis=1, keepdims=True)
        gain_gradient = _sum_of_products(delta, self.centred) * self.inverse_spread
        # Each input also moves the batch's mean and variance, and through them every output.
        delta -= shift_gradient / examples
        delta -= self.centred * (gain_gradient * self.inverse_spread / examples)
        delta *= self.gain.values * self.inverse_spread
        for parameter, gradient in (self.gain, gain_gradient), (self.shift, shift_gradient):
            descend(parameter, gradient[..., :0], gradient, self.optimizer, 1)  # like biases: no inputs
        return delta


class Dropout:
    """Silences a random share of the units in training, and scales the rest up to keep the mean."""

    def __init__(self, shares: Floats, randoms: Generators) -> None:
        self.thresholds = (shares * 2**16).astype(np.uint16)[:, None]
        self.scales = 1 / (1 - shares[:, None])
        self.randoms = randoms

    def forward(self, inputs: Floats, training: bool) -> Floats:
        if not training:
            return inputs
        seeds, examples, _, units = inputs.shape
        count = examples * units  # each 64 random bits make four draws
        draws = np.array([random.bit_generator.random_raw(count // 4 + 1) for random in self.randoms]).view(np.uint16)
        self.mask = (draws[:, :count].reshape(seeds, examples, 1, units) >= self.thresholds).astype(np.float32)
        self.mask *= self.scales
        return inputs * self.mask

    def backward(self, delta: Floats) -> Floats:
        delta *= self.mask
        return delta


def build(stack: Stack, state: State, optimizer: Optimizer, threads: int) -> list[Layer]:
    """The layers for the coming epoch, from input to output. They learn into `state`."""
    settings = stack.shared
    randoms = generators(stack.seeds, "dropout", state.epoch) if settings.dropout else []
    layers: list[Layer] = []
    for depth in range(len(settings.hidden)):
        layers.append(Dense(depth, optimizer, threads))
        if settings.batch_norm:
            layers.append(BatchNorm(depth, state, optimizer))
        layers.append(Activate(settings.activation))
        if settings.dropout:
            layers.append(Dropout(stack.scalars("dropout"), randoms))
    return [*layers, Dense(len(settings.hidden), optimizer, threads)]


def _sum_of_products(left: Floats, right: Floats) -> Floats:
    """(left * right).sum(axis=1, keepdims=True), without the array of products."""
    sums: Floats = np.einsum("setu,setu->stu", left, right)[:, None]
    return sums
