"""The processor's vectors as a Numba type, and pointers to load them from.

The core's formulas compile for vectors just as they are written for arrays. Nothing is left to the compiler's own
vectoriser, so a formula either runs on vectors or does not compile.
"""

import operator
import zlib
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from nnlib.engine.extensions.compiling import Function, define

_FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8  # numbers in a vector; Arm and old x86 take two registers for one
_FLOAT, _INTEGER = ir.FloatType(), ir.IntType(32)


class Vector(types.Type):
    """So many float32 numbers. A long one is held in several registers."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector{lanes}")


class Pointer(types.CPointer):
    """As in C: `pointer + 3` is three numbers further on, and `pointer[3]` is the number there."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"Pointer({dtype})"

    @property
    def key(self) -> Any:
        return self.dtype


FLOATS, INTEGERS = Pointer(types.float32), Pointer(types.int32)
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(_FLOAT, kind.lanes)))
register_model(Pointer)(models.PointerModel)
type_callable(operator.add)(lambda context: lambda start, count: start if isinstance(start, Pointer) else None)
lower_builtin(operator.add, Pointer, types.Integer)(lambda context, builder, _, given: builder.gep(given[0], given[1:]))


def call(builder: Any, name: str, result: Any, *given: Any) -> Any:
    """One of LLVM's intrinsics. LLVM adds the types to its name."""
    kind = ir.FunctionType(result, [one.type for one in given])
    unique = f"llvm.{name}.v{zlib.crc32(str(kind).encode())}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, unique), given)


def splat(builder: Any, number: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, _INTEGER(0))
    return builder.shuffle_vector(one, one, ir.VectorType(_INTEGER, lanes)(None))


def below(builder: Any, count: Any, lanes: int) -> Any:
    """A mask of the first `count` lanes."""
    numbers = ir.VectorType(_INTEGER, lanes)(list(range(lanes)))
    return builder.icmp_signed("<", numbers, splat(builder, builder.trunc(count, _INTEGER), lanes))


def read(builder: Any, pointer: Any, lanes: int) -> Any:
    return builder.load(builder.bitcast(pointer, ir.VectorType(pointer.type.pointee, lanes).as_pointer()), align=4)


def write(builder: Any, pointer: Any, vector: Any, count: Any = None) -> None:
    place = builder.bitcast(pointer, vector.type.as_pointer())
    if count is None:
        builder.store(vector, place, align=4)
        return
    with builder.if_else(builder.icmp_signed(">=", count, count.type(vector.type.count))) as (whole, partly):
        with whole:
            builder.store(vector, place, align=4)
        with partly:
            mask = below(builder, count, vector.type.count)
            call(builder, "masked.store", ir.VoidType(), vector, place, _INTEGER(4), mask)


@intrinsic(prefer_literal=True)
def load(_: Any, pointer: Any, lanes: Any) -> Any:
    """It may read past the numbers that matter, so whatever the engine allocates ends in spare room."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    count = lanes.literal_value
    return Vector(count)(pointer, lanes), lambda context, builder, _, given: read(builder, given[0], count)


@intrinsic
def load_exactly(_: Any, pointer: Any, count: Any) -> Any:
    """Zeros after the first `count`. For the user's data, which has no spare room."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        kind = ir.VectorType(_FLOAT, LANES)
        place, mask = builder.bitcast(given[0], kind.as_pointer()), below(builder, given[1], LANES)
        return call(builder, "masked.load", kind, place, _INTEGER(4), mask, kind(None))

    return Vector(LANES)(pointer, types.intp), generate


@intrinsic
def store(_: Any, pointer: Any, vector: Any, count: Any) -> Any:
    """No more than the first `count` lanes."""
    return types.void(pointer, vector, types.intp), lambda context, builder, _, given: write(builder, *given)


@intrinsic
def spread(_: Any, number: Any) -> Any:
    return Vector(LANES)(types.float32), lambda context, builder, _, given: splat(builder, given[0], LANES)


@intrinsic
def first(_: Any, vector: Any, count: Any, rest: Any) -> Any:
    """The first `count` lanes, followed by the number `rest`."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.select(below(builder, given[1], vector.lanes), given[0], splat(builder, given[2], vector.lanes))

    return vector(vector, types.intp, types.float32), generate


@intrinsic
def prefetch(_: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        place = builder.bitcast(given[0], cgutils.voidptr_t)
        call(builder, "prefetch", ir.VoidType(), place, _INTEGER(0), _INTEGER(3), _INTEGER(1))

    return types.void(pointer), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        [sums], half = given, vector.lanes // 2
        while half:
            partners = ir.VectorType(_INTEGER, vector.lanes)([lane ^ half for lane in range(vector.lanes)])
            sums, half = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners)), half // 2
        return builder.extract_element(sums, _INTEGER(0))

    return types.float32(vector), generate


def _lanewise(function: Function, arguments: int, instruction: Function) -> None:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        lanes = signature.return_type.lanes
        vectors = [
            one if isinstance(kind, Vector) else splat(builder, context.cast(builder, one, kind, types.float32), lanes)
            for one, kind in zip(given, signature.args, strict=True)
        ]
        return instruction(builder, *vectors)

    define(function, arguments, Vector, generate)


def _sign(builder: Any, a: Any) -> Any:
    """Zero and NaN stay as they are."""
    ones = call(builder, "copysign", a.type, a.type([1.0] * a.type.count), a)
    return builder.select(builder.fcmp_ordered("!=", a, a.type(None)), ones, a)


_FUSING = ("contract",)  # a multiplication and the addition that follows may be one instruction
_INSTRUCTIONS: dict[Function, Function] = {
    operator.add: lambda builder, a, b: builder.fadd(a, b, flags=_FUSING),
    operator.sub: lambda builder, a, b: builder.fsub(a, b, flags=_FUSING),
    operator.mul: lambda builder, a, b: builder.fmul(a, b, flags=_FUSING),
    operator.truediv: lambda builder, a, b: builder.fdiv(a, b),
    np.maximum: lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a),
    np.minimum: lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a),
}
for _function, _instruction in _INSTRUCTIONS.items():
    _lanewise(_function, 2, _instruction)
for _name, _order in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():  # true is 1, and false 0
    _lanewise(
        getattr(operator, _name),
        2,
        lambda builder, a, b, order=_order: builder.uitofp(builder.fcmp_ordered(order, a, b), a.type),
    )
for _name in ("fabs", "sqrt", "floor", "log"):
    _lanewise(getattr(np, _name), 1, lambda builder, a, name=_name: call(builder, name, a.type, a))
for _function in (abs, np.abs):
    _lanewise(_function, 1, lambda builder, a: call(builder, "fabs", a.type, a))
_lanewise(operator.pow, 2, lambda builder, a, b: call(builder, "pow", a.type, a, b))  # LLVM makes a square a product
_lanewise(np.sign, 1, _sign)
_lanewise(operator.neg, 1, lambda builder, a: builder.fneg(a))
_lanewise(np.where, 3, lambda builder, a, b, c: builder.select(builder.fcmp_unordered("!=", a, a.type(None)), b, c))
