"""Each twin against the line of NumPy that it replaces, and its machine code."""

import ctypes
import os
import platform
import re
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlib.core import ACTIVATIONS, algebra, augment, optimizers
from nnlib.engine import program
from nnlib.engine.binding import _padded_zeros
from nnlib.engine.extensions.compiling import OPTIONS
from nnlib.engine.extensions.matrices import KERNEL_SIGNATURE, cast
from nnlib.engine.extensions.mirror import TRAINING, Mirror
from nnlib.engine.extensions.vectors import LANES
from nnlib.engine.twins import elementwise

SIZES = st.integers(1, 40) | st.integers(41, 400)


@cache
def compiled(function):
    jitted = numba.njit(**OPTIONS)(function)

    def entry(address):
        training = cast(address, TRAINING)
        training.workspace.out = jitted(training.workspace.a, training.workspace.b, training.workspace.c)

    return numba.cfunc("void(intp)", **OPTIONS)(entry)


def assert_twins_agree(function, *arrays, rtol=1e-5, atol=1e-4):
    """`function` takes three matrices and returns one."""
    operands = [_padded_zeros(10_000, *array.shape) for array in arrays]
    for operand, array in zip(operands, arrays, strict=True):
        operand[:] = array
    expected = function(*[operand.copy() for operand in (operands * 3)[:3]])
    room = {name: _padded_zeros(10_000, 1, 2**20) for name in ("arena", "scratch", "blank")}
    workspace = SimpleNamespace(**program.KERNELS, **room, **dict(zip("abc", operands * 3, strict=False)))
    workspace.threads, workspace.room = 1, 2**20
    (mirror := Mirror(program.load().addresses)).fill(SimpleNamespace(workspace=workspace))
    compiled(function).ctypes(mirror.address)
    address, *shape, _ = mirror.fields["workspace"]["out"].item()
    ours = np.ndarray(shape, np.float32, (ctypes.c_float * int(np.prod(shape))).from_address(address))
    np.testing.assert_allclose(ours, expected, rtol=rtol, atol=atol, strict=True)


def numbers(rows, columns, lit=1.0):
    random = np.random.default_rng([rows, columns])
    return random.normal(size=(rows, columns)) * (random.random((rows, columns)) < lit)


def weight_gradient(inputs, delta, out):
    algebra.weight_gradient(inputs, delta, out)
    return out


def column_sums(signal, out, _):
    algebra.column_sums(signal, out)
    return out


CALLS = {
    "weighted_sums": lambda a, b, c: algebra.weighted_sums(a, b, c),
    "input_gradient": lambda a, b, c: algebra.input_gradient(a, b),
    "log_softmax": lambda a, b, c: algebra.log_softmax(a),
    "column_means": lambda a, b, c: algebra.column_means(a),
    "arithmetic": lambda a, b, c: (2 - a) * b / np.sqrt(c * c + 1) + (a >= 0.5) * b - np.vdot(b, b) / 99,
    "one_hot": lambda a, b, c: algebra.one_hot(a, 21),
    "resample": lambda a, b, c: augment.resample(a, b, len(c), c.shape[1]),
    "exp": lambda a, b, c: np.exp(a),
    "tanh": lambda a, b, c: np.tanh(a),
}


@given(SIZES, SIZES, SIZES, st.sampled_from([0, 0.1, 0.5, 1]))
def test_the_three_products(examples, inputs, units, lit):
    signal, weights, delta = numbers(examples, inputs, lit), numbers(inputs, units), numbers(examples, units, lit)
    assert_twins_agree(CALLS["weighted_sums"], signal, weights, numbers(1, units))
    assert_twins_agree(CALLS["input_gradient"], delta, weights)
    assert_twins_agree(weight_gradient, signal, delta, weights)


@given(SIZES, SIZES)
def test_reductions_and_arithmetic(rows, columns):
    signal, row = numbers(rows, columns), numbers(1, columns)
    assert_twins_agree(CALLS["log_softmax"], signal, atol=1e-6)
    assert_twins_agree(CALLS["log_softmax"], 5000 * signal, atol=1e-6)
    assert_twins_agree(CALLS["column_means"], signal, atol=1e-6)
    assert_twins_agree(column_sums, signal, row)
    assert_twins_agree(CALLS["arithmetic"], signal, row, signal[::-1])
    assert_twins_agree(CALLS["one_hot"], np.arange(rows)[:, None] * 5 % 21)


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 3))
def test_resampling(height, width, channels):
    pixels, points = numbers(3, height * width * channels), 12 + 12 * numbers(3, 2 * height * width)
    assert_twins_agree(CALLS["resample"], pixels, points, np.zeros((height, width)))


def test_exp_and_tanh_keep_the_precision_of_float32():
    x = np.concatenate([np.sinh(np.linspace(-4.5, 5.1, 100_001)), [0, 1e-30, np.nan, np.inf]])[None]
    assert_twins_agree(CALLS["exp"], x, rtol=4e-7, atol=0)
    assert_twins_agree(CALLS["tanh"], x, rtol=5e-7, atol=0)
    assert_twins_agree(CALLS["exp"], np.array([[-50, -1e30, -np.inf]]), atol=1e-20)


def loops_of(kernel):
    """The instructions of each loop that has no branch in it."""
    assembly = numba.cfunc(KERNEL_SIGNATURE, **OPTIONS)(kernel)._library.get_asm_str()
    return assembly, [body for _, body in re.findall(r"^(\.LBB\w+):\n((?:\t[^j].*\n)+)\tj\w+\t\1$", assembly, re.M)]


on_avx = pytest.mark.skipif(
    platform.machine() != "x86_64" or "+fma" not in numba.core.codegen.get_host_cpu_features(), reason="reads x86"
)
REGISTER = "zmm" if LANES == 16 else "ymm"


@on_avx
@pytest.mark.parametrize("name", ["narrow_product", "wide_product", "sparse_sums"])
def test_products_multiply_whole_vectors_and_keep_their_sums_in_registers(name):
    multiplying = [loop for loop in loops_of(program.KERNELS[name])[1] if "vfmadd" in loop]
    assert max(len(re.findall(rf"vfmadd\w+ps.*{REGISTER}", loop)) for loop in multiplying) >= 8
    assert not [loop for loop in multiplying if re.search(r"vfmadd\w+ss|mm.*\(%rsp\)|\(%rsp\).*mm", loop)]


@on_avx
@pytest.mark.parametrize(
    "kernel",
    [
        program.KERNELS["uniform"],  # the one loop that is left to the compiler's vectoriser
        elementwise.rule_kernel(optimizers.adam, 2),
        elementwise.activation_kernels(ACTIVATIONS["tanh"].function, ACTIVATIONS["tanh"].derivative)[0],
    ],
)
def test_elementwise_loops_run_on_vectors(kernel):
    assembly, _ = loops_of(kernel)
    assert re.search(r"v(mul|fmadd)\w*p[sd].*[yz]mm", assembly)
    assert not re.search(r"v(sqrt|div)ss|\b(tanh|exp)f?\b", assembly)


@pytest.mark.skipif(LANES < 16, reason="needs AVX-512")
def test_an_intel_processor_gets_whole_vectors_too():
    script = """
import numba
from nnlib.engine.twins import reductions
from nnlib.engine.extensions import compiling, matrices
print(numba.cfunc(matrices.KERNEL_SIGNATURE, **compiling.OPTIONS)(reductions.sum_columns)._library.get_asm_str())
"""
    intel = os.environ | {"NUMBA_CPU_NAME": "skylake-avx512"}
    done = subprocess.run([sys.executable, "-c", script], env=intel, capture_output=True, text=True, check=True)
    assert re.search(r"vaddps.*zmm", done.stdout) and not re.search(r"vaddps.*ymm", done.stdout)
