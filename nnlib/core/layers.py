"""The MLP, and its forward and backward passes.

The forward pass turns inputs into scores, and each layer remembers what it saw. The backward pass takes delta, the
loss's gradient with respect to the scores, down through the layers, and leaves each parameter's gradient beside it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnlib.common.errors import InputError
from nnlib.core.activations import activate, scale_by_slope
from nnlib.core.algebra import Floats, column_means, column_sums, input_gradient, weight_gradient, weighted_sums
from nnlib.core.losses import LOSSES
from nnlib.core.network import Network
from nnlib.core.ramps import NO_RAMPS, encode
from nnlib.core.randomness import Random, uniform
from nnlib.core.settings import Settings

BATCH_NORM_EPSILON = 1e-5
BATCH_NORM_MOMENTUM = 0.1
SUITED_INITS = {"relu": "he", "leaky_relu": "he", "gelu": "he", "mish": "he", "selu": "lecun"}

Zeros = Callable[[int, int], Floats]  # makes a matrix of so many rows and columns


def zeros(rows: int, columns: int) -> Floats:
    return np.zeros((rows, columns), np.float32)


@dataclass(eq=False)
class Parameter:
    """A matrix that is learnt, and the loss's gradient with respect to it."""

    value: Floats
    gradient: Floats
    place: slice  # in the network's row of parameters


class Layer:
    weights: Parameter  # (input, unit)
    biases: Parameter  # (1, unit)
    # With batch normalisation, each (1, unit). After training, the running mean and variance stand in for a batch's.
    gain: Parameter
    shift: Parameter
    mean: Floats
    variance: Floats
    # What the forward pass saw
    inputs: Floats
    sums: Floats
    outputs: Floats
    normalised: Floats
    inverse_spread: Floats
    mask: Floats


class MLP:
    """A network in training. The layers' parameters are views of one long row, `parameters`; likewise `gradient`."""

    scales: Parameter  # (1, feature), with `input_scales`: the network can then turn a whole feature up or down
    inputs: Floats  # before those scales

    def __init__(
        self,
        settings: Settings,
        features: int,
        classes: int,
        seed: int = 0,
        zeros: Zeros = zeros,
        ramps: Floats = NO_RAMPS,
    ) -> None:
        if seed < 0:
            raise InputError(f"A seed is 0 or above, not {seed}.")
        self.settings, self.classes, self.ramps = settings, classes, ramps
        features = ramps.shape[1] or features
        self.is_regression = settings.is_regression
        self.activation, self.loss = settings.activation, LOSSES[settings.loss]
        self.batch_norm, self.dropout, self.input_scales = settings.batch_norm, settings.dropout, settings.input_scales
        self.random = Random.of(seed, "dropout")
        self.parameters, self.gradient = (zeros(1, settings.parameters(features, classes)) for _ in range(2))
        self.layers = [Layer() for _ in range(len(settings.hidden) + 1)]
        taken, random = 0, np.random.default_rng(seed)

        def parameter(rows: int, units: int) -> Parameter:
            nonlocal taken
            own, taken = slice(taken, taken + rows * units), taken + rows * units
            value, gradient = (row[0, own].reshape(rows, units) for row in (self.parameters, self.gradient))
            return Parameter(value, gradient, own)

        for layer, (inputs, units) in zip(self.layers, pairwise(settings.widths(features, classes)), strict=True):
            is_hidden = layer is not self.layers[-1]
            layer.weights, layer.biases = parameter(inputs, units), parameter(1, units)
            suited = SUITED_INITS.get(settings.activation.name, "glorot") if is_hidden else "glorot"
            _initialise(layer, suited if settings.init == "auto" else settings.init, random)
            if is_hidden and settings.batch_norm:
                layer.gain, layer.shift = parameter(1, units), parameter(1, units)
                layer.mean, layer.variance = zeros(1, units), zeros(1, units)
                layer.gain.value[:] = layer.variance[:] = 1
        if settings.input_scales:
            self.scales = parameter(1, features)
            self.scales.value[:] = 1

    def network(self) -> Network:
        """A copy to predict with. Scales and batch normalisation are linear, so they are folded into the weights."""
        weights, biases = [], []
        for layer in self.layers:
            scale, offset = np.float32(1), np.float32(0)
            if self.batch_norm and layer is not self.layers[-1]:
                scale = layer.gain.value / np.sqrt(layer.variance + BATCH_NORM_EPSILON)
                offset = layer.shift.value - scale * layer.mean
            weights.append((layer.weights.value * scale).T)
            biases.append((layer.biases.value * scale + offset)[0])
        if self.input_scales:
            weights[0] *= self.scales.value
        return Network(weights, biases, self.activation.function, self.settings.loss, self.ramps)


def _initialise(layer: Layer, init: str, random: np.random.Generator) -> None:
    """Glorot's, He's and LeCun's scales keep the signal's size steady from layer to layer."""
    weights = layer.weights.value
    inputs, units = weights.shape
    if init == "glorot":
        random.random(dtype=np.float32, out=weights)
        weights -= 0.5
        weights *= 2 * (6 / (inputs + units)) ** 0.5
    else:
        random.standard_normal(dtype=np.float32, out=weights)
    if init in ("he", "lecun"):
        weights *= ((2 if init == "he" else 1) / inputs) ** 0.5
    if init == "normal":
        random.standard_normal(dtype=np.float32, out=layer.biases.value)


def forward(mlp: MLP, inputs: Floats, training: bool = True) -> Floats:
    """From inputs (example, feature) to scores (example, class)."""
    signal, last = inputs, len(mlp.layers) - 1
    if len(mlp.ramps):
        signal = encode(signal, mlp.ramps)
    if mlp.input_scales:
        mlp.inputs, signal = signal, signal * mlp.scales.value
    for depth, layer in enumerate(mlp.layers):
        layer.inputs = signal
        signal = weighted_sums(signal, layer.weights.value, layer.biases.value)
        if depth == last:
            break
        layer.sums = normalise(layer, signal, training) if mlp.batch_norm else signal
        layer.outputs = signal = activate(mlp.activation, layer.sums)
        if training and mlp.dropout:  # silence some units, and scale the rest up to keep the mean
            is_kept = uniform(mlp.random, signal, signal.shape[1]) >= mlp.dropout
            layer.mask = is_kept * np.float32(1 / (1 - mlp.dropout))
            signal = signal * layer.mask
    return signal


def backward(mlp: MLP, delta: Floats) -> None:
    """The forward pass in reverse, by the chain rule. It fills `mlp.gradient`."""
    last = len(mlp.layers) - 1
    for depth in range(last, -1, -1):
        layer = mlp.layers[depth]
        if depth < last:
            if mlp.dropout:
                delta *= layer.mask
            scale_by_slope(mlp.activation, delta, layer.sums, layer.outputs)
            if mlp.batch_norm:
                back_through_normalise(layer, delta)
        weight_gradient(layer.inputs, delta, layer.weights.gradient)
        column_sums(delta, layer.biases.gradient)
        if depth > 0 or mlp.input_scales:  # the data itself learns nothing
            delta = input_gradient(delta, layer.weights.value)
    if mlp.input_scales:
        delta *= mlp.inputs
        column_sums(delta, mlp.scales.gradient)


def normalise(layer: Layer, sums: Floats, training: bool) -> Floats:
    """Batch normalisation: give each unit mean 0 and variance 1 over the batch, then a learnt gain and shift."""
    examples = len(sums)
    mean = column_means(sums) if training else layer.mean
    sums -= mean
    variance = column_means(sums * sums) if training else layer.variance
    if training and examples > 1:  # an epoch's last batch may be a single row, which says nothing of the spread
        layer.mean += BATCH_NORM_MOMENTUM * (mean - layer.mean)
        layer.variance += BATCH_NORM_MOMENTUM * (variance * (examples / (examples - 1)) - layer.variance)
    layer.inverse_spread = 1 / np.sqrt(variance + BATCH_NORM_EPSILON)
    sums *= layer.inverse_spread
    layer.normalised = sums
    scaled = sums * layer.gain.value
    scaled += layer.shift.value
    return scaled


def back_through_normalise(layer: Layer, delta: Floats) -> None:
    column_sums(delta, layer.shift.gradient)
    column_sums(delta * layer.normalised, layer.gain.gradient)
    # Each sum also moves the batch's mean and variance, and through them every output.
    delta -= layer.shift.gradient / len(delta)
    delta -= layer.normalised * (layer.gain.gradient / len(delta))
    delta *= layer.gain.value * layer.inverse_spread
