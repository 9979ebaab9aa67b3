"""Running the core's formulas number by number: arithmetic on matrices, activations, and optimizers' rules."""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nnlib.core import activations, optimizers, randomness
from nnlib.engine.extensions import exponentials  # noqa: F401 (gives vectors np.exp and np.tanh)
from nnlib.engine.extensions.compiling import Function, define, helper, twin_of
from nnlib.engine.extensions.matrices import MATRIX, WORKSPACE, Matrix, cast, new, part_of, run
from nnlib.engine.extensions.mirror import OPTIMIZER
from nnlib.engine.extensions.vectors import LANES, load, spread, store

_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _AT_LEAST, _SQRT, _EXP, _TANH = range(8)
_NEGLIGIBLE = 1e-32  # what belongs to an idle input decays towards denormal numbers, which can be slow


def arithmetic(address: int, part: int, parts: int) -> None:
    """Of two operands, either may be one row that stands for all, or a number. The second may be one column."""
    task = cast(address, WORKSPACE)
    out, a, b, operation = task.out, task.a, task.b, task.option
    columns, top, bottom, west, east = out.columns, 0, 1, 0, out.columns
    is_column = b.columns == 1 < columns
    if is_column or (out.rows > 1 and (a.rows == 1 or b.rows == 1)):
        top, bottom = part_of(out.rows, 1, part, parts)
    else:
        west, east = part_of(out.rows * columns, LANES, part, parts)
    for row in range(top, bottom):
        left, right = a.data + row * columns * (a.rows > 1), b.data + row * b.columns * (b.rows > 1)
        for at in range(west, east, LANES):
            x = load(left + at * (a.rows > 0), LANES)
            y = spread(right[0]) if is_column else load(right + at * (b.rows > 0), LANES)
            if operation <= _SUBTRACT:
                x = x + y if operation == _ADD else x - y
            elif operation <= _DIVIDE:
                x = x * y if operation == _MULTIPLY else x / y
            elif operation <= _SQRT:
                x = x >= y if operation == _AT_LEAST else np.sqrt(x)
            else:
                x = np.exp(x) if operation == _EXP else np.tanh(x)
            store(out.data + (row * columns + at), x, east - at)


def _number(like: Any, number: float) -> Any:
    """As a matrix of no rows."""
    out = new(like, 0, 0)
    store(out.data, spread(number), LANES)
    return out


def _operate(a: Any, b: Any, operation: int, is_in_place: bool) -> Any:
    out = a if is_in_place else new(a, max(a.rows, b.rows), max(a.columns, b.columns))
    return run(cast(a.home, WORKSPACE).arithmetic, 3 * out.rows * out.columns // LANES, out, a, b, b, operation)


def _define(function: Function, arguments: int, operation: int, is_in_place: bool = False) -> None:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        like, operands = given[signature.args.index(MATRIX)], []
        for one, kind in zip(given, signature.args, strict=True):
            if kind != MATRIX:
                number = context.cast(builder, one, kind, types.float32)
                one = context.compile_internal(builder, _number, MATRIX(MATRIX, types.float32), [like, number])
            operands.append(one)
        options = context.get_constant(types.intp, operation), context.get_constant(types.boolean, is_in_place)
        whole = MATRIX(MATRIX, MATRIX, types.intp, types.boolean)
        return context.compile_internal(builder, _operate, whole, [operands[0], operands[-1], *options])

    define(function, arguments, Matrix, generate)


for _operation, _name in enumerate(("add", "sub", "mul", "truediv")):
    _define(getattr(operator, _name), 2, _operation)
    _define(getattr(operator, f"i{_name}"), 2, _operation, is_in_place=True)
_define(operator.ge, 2, _AT_LEAST)
for _function, _operation in (np.sqrt, _SQRT), (np.exp, _EXP), (np.tanh, _TANH):
    _define(_function, 1, _operation)


@twin_of(activations.activate)
def activate(activation: Any, sums: Any) -> Any:
    out = new(sums, sums.rows, sums.columns)
    return run(activation.function, 4 * out.rows * out.columns // LANES, out, sums, sums, sums, 0)


@twin_of(activations.scale_by_slope)
def scale_by_slope(activation: Any, delta: Any, sums: Any, outputs: Any) -> None:
    run(activation.derivative, 4 * delta.rows * delta.columns // LANES, delta, sums, outputs, outputs, 0)


def activation_kernels(function: Function, derivative: Function) -> tuple[Function, Function]:
    def outputs(address: int, part: int, parts: int) -> None:
        task = cast(address, WORKSPACE)
        out, sums = task.out.data, task.a.data
        start, end = part_of(task.out.rows * task.out.columns, LANES, part, parts)
        for at in range(start, end, LANES):
            store(out + at, function(load(sums + at, LANES)), end - at)

    def slopes(address: int, part: int, parts: int) -> None:
        task = cast(address, WORKSPACE)
        delta, sums, outputs = task.out.data, task.a.data, task.b.data
        start, end = part_of(task.out.rows * task.out.columns, LANES, part, parts)
        for at in range(start, end, LANES):
            slope = derivative(load(sums + at, LANES), load(outputs + at, LANES))
            store(delta + at, load(delta + at, LANES) * slope, end - at)

    return outputs, slopes


@twin_of(optimizers.apply_rule)
def apply_rule(optimizer: Any, parameters: Any, gradient: Any) -> None:
    cycles = parameters.columns * (4 + 4 * optimizer.moments.rows) // LANES
    run(optimizer.rule, cycles, parameters, gradient, optimizer.moments, optimizer.paces, cast(optimizer, types.intp))


def rule_kernel(rule: Function, kept: int) -> Function:
    def updates(address: int, part: int, parts: int) -> None:
        task = cast(address, WORKSPACE)
        optimizer, count = _local_copy(cast(task.option, OPTIMIZER)), task.out.columns
        weights, gradient, moments = task.out.data, task.a.data, task.b.data
        paces, is_paced = task.c.data, task.c.rows > 0
        start, end = part_of(count, LANES, part, parts)
        for at in range(start, end, LANES):
            old = load(weights + at, LANES)
            before = (
                load(moments + at, LANES) if kept else old,
                load(moments + (count + at), LANES) if kept > 1 else old,
                load(moments + (2 * count + at), LANES) if kept > 2 else old,
                load(moments + (3 * count + at), LANES) if kept > 3 else old,
            )
            updated, after = rule(old, load(gradient + at, LANES), before, optimizer)
            if is_paced:
                updated = optimizers.paced(old, updated, load(paces + at, LANES))
            store(weights + at, _flushed(updated), end - at)
            for moment in range(kept):
                store(moments + (moment * count + at), _flushed((after + before)[moment]), end - at)

    return updates


@helper
def _flushed(vector: Any) -> Any:
    return np.where(abs(vector) < _NEGLIGIBLE, 0.0, vector)


@intrinsic
def _local_copy(_: Any, record: Any) -> Any:
    """The compiler can tell that nothing changes a copy, and takes what is worked out from it out of the loop."""
    return record(record), lambda context, builder, _, given: cgutils.alloca_once_value(builder, builder.load(given[0]))


@twin_of(randomness.uniform)
def uniform(random: Any, like: Any, columns: int) -> Any:
    out, position = new(like, like.rows, columns), random.start + random.drawn
    random.drawn += out.rows * columns
    return run(cast(like.home, WORKSPACE).uniform, out.rows * columns // 2, out, out, out, out, position)


def draw_uniform(address: int, part: int, parts: int) -> None:
    task = cast(address, WORKSPACE)
    out, position = task.out.data, task.option
    start, end = part_of(task.out.rows * task.out.columns, LANES, part, parts)
    for at in range(start, end):
        out[at] = randomness.draw(np.uint64(position + at))
