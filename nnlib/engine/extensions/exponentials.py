"""exp, tanh, log and whole powers of vectors, to float32's precision. The C library takes one number at a time."""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from nnlib.engine.extensions.compiling import helper, twin_of
from nnlib.engine.extensions.vectors import LANES, Vector

_BITS = ir.VectorType(ir.IntType(32), LANES)
_LN2 = math.log(2)
_LN2_ROUGHLY = 355 / 512  # so short that its whole multiples are exact
_ROUNDING = 1.5 * 2**23 + 127  # adding it leaves a whole number, biased as exponents are, in the lowest bits
_NEGLIGIBLE = -46.0  # e^x below 1e-20 would breed denormal numbers, which many processors are slow on


@intrinsic
def _as_exponent(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(given[0], _BITS), _BITS([23] * LANES)), given[0].type)

    return vector(vector), generate


@intrinsic
def _bits_as_number(_: Any, vector: Any) -> Any:
    return vector(vector), lambda context, builder, _, x: builder.sitofp(builder.bitcast(x[0], _BITS), x[0].type)


@helper
def _parts_of_exp(x: Any) -> Any:
    """e^x = power * (1 + rest), where `power` is one of two and `rest` is a Taylor series near zero."""
    shifted = x * (1 / _LN2) + _ROUNDING
    whole = shifted - _ROUNDING
    r = x - whole * _LN2_ROUGHLY - whole * (_LN2 - _LN2_ROUGHLY)
    square = r * r
    series = (1 / 2 + r * (1 / 6)) + square * ((1 / 24 + r * (1 / 120)) + square * (1 / 720 + r * (1 / 5040)))
    return _as_exponent(shifted), r + square * series


@twin_of(np.exp, Vector)
def exp(x: Any) -> Any:
    power, rest = _parts_of_exp(np.minimum(np.maximum(x, _NEGLIGIBLE), 89.0))
    return np.where(x < _NEGLIGIBLE, 0.0, power * (1 + rest))


@twin_of(np.tanh, Vector)
def tanh(x: Any) -> Any:
    power, rest = _parts_of_exp(2 * np.minimum(np.maximum(x, -10.0), 10.0))
    less_one = power * rest + (power - 1)
    return less_one / (less_one + 2)


@helper
def log_of_total(x: Any) -> Any:
    """For 1 and above. A number's bits are nearly its logarithm, and a series for artanh mends the rest."""
    guess = (_bits_as_number(x) * 2.0**-23 - 127) * _LN2
    power, rest = _parts_of_exp(guess)
    near = power * (1 + rest)
    error = (x - near) / (x + near)
    return guess + error * (2 + error * error * (2 / 3))


@twin_of(operator.pow, Vector, types.Integer)
def whole_power(x: Any, exponent: Any) -> Any:
    product = x * 0 + 1
    for _ in range(abs(exponent)):
        product = product * x
    return product if exponent >= 0 else 1 / product
