"""Piecewise-linear encoding (Gorishniy, Rubachev and Babenko, 2022), for the setting `bins`.

Beside each number, the network gets a ramp for each of its bins: flat below the bin, rising through it, flat above.
The first layer can then give the number any shape, steps included, as a tree does.
"""

import numpy as np

from nnlib.core.algebra import Array, Floats, Integers

NO_RAMPS = np.zeros((0, 0), np.float32)
_ENOUGH_ROWS = 10_000
_ENDLESS = float(np.finfo(np.float32).max)


def fit_ramps(inputs: Floats, rows: Integers, bins: int) -> Floats:
    """From these training rows: a column for each new input, of its source, low, high, centre and slope."""
    if not bins:
        return NO_RAMPS
    sample = inputs[rows if len(rows) <= _ENOUGH_ROWS else np.random.default_rng(0).choice(rows, _ENOUGH_ROWS)]
    columns = [(source, -_ENDLESS, _ENDLESS, 0.0, 1.0) for source in range(inputs.shape[1])]  # the inputs themselves
    for source, values in enumerate(sample.T):
        distinct = np.unique(values)  # or a column that is mostly 0 would spend its bins there
        if len(distinct) <= 2:
            continue
        edges = np.unique(np.quantile(distinct, np.linspace(0, 1, bins + 1), method="nearest")).astype(float)
        lows, highs = edges[:-1], edges[1:]
        slopes = 1 / np.maximum(highs - lows, 1e-4) / bins**0.5  # all together then weigh as much as one input
        centres = values[:, None].clip(lows, highs).mean(axis=0)
        columns += zip([source] * len(lows), lows, highs, centres, slopes, strict=True)
    return np.array(columns, np.float32).T.copy()


def encode(inputs: Floats, ramps: Floats) -> Floats:
    sources, lows, highs, centres, slopes = ramps
    encoded: Floats = ramp(inputs[:, sources.astype(int)], lows, highs, centres, slopes)
    return encoded


def ramp(x: Array, low: Array, high: Array, centre: Array, slope: Array) -> Array:
    return (np.minimum(np.maximum(x, low), high) - centre) * slope
