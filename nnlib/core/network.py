"""One trained network, for prediction. It needs NumPy and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnlib.common.errors import InputError
from nnlib.core.activations import ACTIVATIONS
from nnlib.core.algebra import Array, Floats, log_softmax
from nnlib.core.ramps import NO_RAMPS, encode

_ROWS_AT_ONCE = 1024  # bounds the memory that a wide layer's outputs take
_WORTH_A_SEARCH = 256  # rows, and units


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers with one activation between them. Batch normalisation is folded into the weights."""

    weights: list[Floats] = field(repr=False)  # each (units, inputs)
    biases: list[Floats] = field(repr=False)  # each (units,)
    activation: Callable[[Array], Array]
    loss: str = "cross_entropy"
    ramps: Floats = field(default_factory=NO_RAMPS.copy, repr=False)  # come before the first layer

    @property
    def input_count(self) -> int:
        return int(self.ramps[0].max()) + 1 if len(self.ramps) else int(self.weights[0].shape[1])

    def features(self, inputs: ArrayLike) -> Floats:
        """The last hidden layer's outputs, (rows, units); the inputs themselves if there is no hidden layer."""
        return self._in_blocks(self._hidden, inputs)

    def scores(self, inputs: ArrayLike) -> Floats:
        """The output layer's weighted sums, (rows, classes)."""
        return self._in_blocks(self.forward, inputs)

    def forward(self, rows: Floats) -> Floats:
        """`scores`, unchecked and all at once. The export to ONNX traces this."""
        return self._hidden(rows) @ self.weights[-1].T + self.biases[-1]

    def predict(self, inputs: ArrayLike) -> NDArray[np.intp]:
        """The likeliest class of each row."""
        classes: NDArray[np.intp] = self.scores(inputs).argmax(axis=1)
        return classes

    def probabilities(self, inputs: ArrayLike) -> Floats:
        """(rows, classes), each row summing to 1."""
        return probabilities_of(self.scores(inputs), self.loss)

    def _hidden(self, inputs: Floats) -> Floats:
        signal = encode(inputs, self.ramps) if len(self.ramps) else inputs
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            signal = np.asarray(self.activation(_weighted_sums(signal, weights, biases)), weights.dtype, like=signal)
        return signal

    def _in_blocks(self, function: Callable[[Floats], Floats], inputs: ArrayLike) -> Floats:
        rows = np.asarray(inputs, np.float32)
        expected = self.input_count
        if rows.ndim != 2 or rows.shape[1] != expected:
            raise InputError(f"The network takes rows of {expected} features, not an array of shape {rows.shape}.")
        if len(rows) <= _ROWS_AT_ONCE:
            return function(rows)
        return np.concatenate([function(rows[at : at + _ROWS_AT_ONCE]) for at in range(0, len(rows), _ROWS_AT_ONCE)])

    def arrays(self) -> dict[str, Array]:
        """Plain arrays for `np.savez`. A user's activation becomes a table, so that loading runs no stored code."""
        arrays: dict[str, Array] = {"loss": np.array(self.loss)} | ({"ramps": self.ramps} if len(self.ramps) else {})
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"weights_{layer}": weights, f"biases_{layer}": biases}
        names = [name for name, built_in in ACTIVATIONS.items() if built_in.function is self.activation]
        return arrays | {"activation": np.array(names[0]) if names else _tabulate(self.activation)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Network:
        """The inverse of `arrays`. Other entries are ignored."""
        try:
            layers = range(max(1, sum(name.startswith("weights_") for name in arrays)))
            weights = [np.asarray(arrays[f"weights_{layer}"], np.float32) for layer in layers]
            biases = [np.asarray(arrays[f"biases_{layer}"], np.float32) for layer in layers]
            ramps = np.asarray(arrays.get("ramps", NO_RAMPS), np.float32)
            network = cls(weights, biases, _activation_from(arrays["activation"]), str(arrays["loss"]), ramps)
            if any(w.ndim != 2 or b.shape != w.shape[:1] for w, b in zip(weights, biases, strict=True)):
                raise ValueError("a layer's weights and biases differ in size")
            network.scores(np.zeros((1, min(network.input_count, weights[0].shape[1]))))
        except (LookupError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"These arrays are not a whole network: {error}") from error
        return network


def probabilities_of(scores: Floats, loss: str) -> Floats:
    """The softmax, or the sigmoid outputs as shares of their sum."""
    return np.exp(log_softmax(logits_of(scores, loss)))


def logits_of(scores: Floats, loss: str) -> Floats:
    """Logarithms of the probabilities, but for a constant in each row. Squared error is taken on sigmoid outputs."""
    return -np.logaddexp(0, -scores) if loss == "squared_error" else scores


def _weighted_sums(signal: Floats, weights: Floats, biases: Floats) -> Floats:
    """signal @ weights.T + biases. For many rows it pays to leave out the inputs that are blank in all of them."""
    by_input = weights.T
    if min(len(signal), len(weights)) >= _WORTH_A_SEARCH:
        lit = np.flatnonzero(np.bitwise_or.reduce(signal.view(f"u{signal.itemsize}")))
        if len(lit) < 0.9 * len(by_input):
            signal, by_input = signal.take(lit, axis=1), by_input[lit]
    sums: Floats = signal @ by_input
    sums += biases
    return sums


def _tabulate(function: Callable[[Array], Array]) -> Array:
    """(x, y) from -600,000 to 600,000, with points 0.001 apart near 0 and 0.1% apart far from it."""
    x = np.sinh(np.arange(-14_000, 14_001) / 1000)
    with np.errstate(all="ignore"):
        table = np.array([x, function(x.copy())], np.float32)
    return table[:, np.isfinite(table[1])]


def _activation_from(stored: Array) -> Callable[[Array], Array]:
    if stored.ndim == 0:
        return ACTIVATIONS[str(stored)].function
    x, y = stored
    return partial(_interpolate, x, y)


def _interpolate(x: Array, y: Array, at: Array) -> Array:
    return np.asarray(np.interp(at, x, y), like=at)
