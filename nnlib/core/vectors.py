"""Short vectors of float32 for Numba, which the tuned loops are written in. Nothing here is about networks.

Numba cannot keep a block of sums in registers by itself. LLVM can, given its own vector type, and it splits a vector
into whatever registers the processor has. `+ - * /` work on vectors, and on a vector with a number.
"""

# mypy: disallow-untyped-calls=False

import operator
import os
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model

from nnlib.core.compiling import call, instruction, like_first, nothing

# These exist only inside compiled code.
Pointer: TypeAlias = Any
Vector: TypeAlias = Any
Block: TypeAlias = Any  # a tuple of vectors, one for each row

_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "" if "NUMBA_CPU_NAME" in os.environ else get_host_cpu_features())
_HAS_MASKS = "+avx2" in _FEATURES  # loads and stores of only some lanes
# A block has to fit in the registers: 32 of 16 lanes with AVX-512, and a quarter of that room on other processors.
_IS_ROOMY = "+avx512f" in _FEATURES
NARROW, NARROW_ROWS = 16, 8 if _IS_ROOMY else 4
WIDE, WIDE_ROWS = 64 if _IS_ROOMY else 16, 4

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.lanes))


def _integers(values: Any) -> Any:
    return ir.VectorType(_INT, len(values))(list(values))


def _spread(builder: Any, value: Any, lanes: int) -> Any:
    """A number in every lane, in 32 bits. A vector stays as it is."""
    if isinstance(value.type, ir.VectorType):
        return value
    value = builder.trunc(value, _INT) if isinstance(value.type, ir.IntType) else builder.fptrunc(value, _FLOAT)
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(vector, vector, _integers([0] * lanes))


def _first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    return builder.icmp_signed("<", _integers(range(lanes)), _spread(builder, count, lanes))


def _row(builder: Any, first: Pointer, row: int, step: Any, rows: Any) -> Pointer:
    """Where a row starts. From `rows` on, the first row stands in."""
    exists = builder.icmp_signed("<", rows.type(row), rows)
    return builder.gep(first, [builder.select(exists, builder.mul(step, step.type(row)), step.type(0))])


def _load(builder: Any, kind: Any, pointer: Pointer, count: Any) -> Vector:
    address, lanes, result = builder.bitcast(pointer, kind.as_pointer()), kind.count, cgutils.alloca_once(builder, kind)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(lanes))) as (whole, partial):
        with whole:
            builder.store(builder.load(address, align=4), result)
        with partial:
            builder.store(_load_some(builder, kind, address, count), result)
    return builder.load(result)


def _load_some(builder: Any, kind: Any, address: Pointer, count: Any) -> Vector:
    if _HAS_MASKS:
        mask = _first_lanes(builder, count, kind.count)
        return call(builder, f"llvm.masked.load.v{kind.count}f32.p0", kind, address, _INT(4), mask, kind(None))
    room = cgutils.alloca_once_value(builder, kind(None))
    cgutils.raw_memcpy(builder, room, address, count, 4)
    return builder.load(room)


def _store(builder: Any, vector: Vector, pointer: Pointer, count: Any) -> None:
    address, lanes = builder.bitcast(pointer, vector.type.as_pointer()), vector.type.count
    with builder.if_else(builder.icmp_signed(">=", count, count.type(lanes))) as (whole, partial):
        with whole:
            builder.store(vector, address, align=4)
        with partial:
            if _HAS_MASKS:
                mask = _first_lanes(builder, count, lanes)
                call(builder, f"llvm.masked.store.v{lanes}f32.p0", ir.VoidType(), vector, address, _INT(4), mask)
            else:
                cgutils.raw_memcpy(builder, address, cgutils.alloca_once_value(builder, vector), count, 4)


def _store_rows(builder: Any, vectors: list[Vector], pointer: Pointer, step: Any, rows: Any, count: Any) -> None:
    for row, vector in enumerate(vectors):
        with builder.if_then(builder.icmp_signed("<", rows.type(row), rows), likely=True):
            _store(builder, vector, builder.gep(pointer, [builder.mul(step, step.type(row))]), count)


def _pointer_into(array: Any) -> Any:
    if array.layout != "C" or array.dtype == types.float64:
        raise TypeError(f"The tuned loops would misread {array}: they need C order and float32.")
    return types.CPointer(array.dtype)


@instruction(_pointer_into)
def start_of(builder: Any, returned: Any, array: Any) -> Pointer:
    """A pointer to an array's first element. The caller keeps the array alive."""
    return builder.extract_value(array, 4)  # the `data` field of Numba's ArrayModel


@instruction(lambda count: types.CPointer(types.float32))
def allocate(builder: Any, returned: Any, count: Any) -> Pointer:
    return call(builder, "PyMem_RawMalloc", returned, builder.mul(count, count.type(4)))


@instruction(nothing)
def release(builder: Any, returned: Any, pointer: Pointer) -> None:
    call(builder, "PyMem_RawFree", ir.VoidType(), pointer)


@instruction(lambda pointer: types.intp)
def address_of(builder: Any, returned: Any, pointer: Pointer) -> Any:
    return builder.ptrtoint(pointer, returned)


@instruction(lambda pointer: types.CPointer(types.int32))
def as_integers(builder: Any, returned: Any, pointer: Pointer) -> Pointer:
    return builder.bitcast(pointer, returned)


@instruction(like_first)
def ahead(builder: Any, returned: Any, pointer: Pointer, elements: Any) -> Pointer:
    return builder.gep(pointer, [elements])


@instruction(nothing)
def prefetch(builder: Any, returned: Any, pointer: Pointer) -> None:
    """Start to bring a cache line in. Any address will do."""
    call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INT(0), _INT(2), _INT(1))


@instruction(lambda: types.UniTuple(_VectorType(NARROW), NARROW_ROWS))
def narrow_block(builder: Any, returned: Any) -> Block:
    """All zero."""
    return returned(None)


@instruction(lambda: types.UniTuple(_VectorType(WIDE), WIDE_ROWS))
def wide_block(builder: Any, returned: Any) -> Block:
    """All zero."""
    return returned(None)


@instruction(lambda vector: types.intp)
def lanes_of(builder: Any, returned: Any, vector: Vector) -> Any:
    return returned(vector.type.count)


@instruction(like_first)
def load(builder: Any, returned: Any, like: Vector, pointer: Pointer, count: Any) -> Vector:
    """A vector as long as `like`: up to `count` numbers from memory, then zeros."""
    return _load(builder, returned, pointer, count)


@instruction(nothing)
def store(builder: Any, returned: Any, vector: Vector, pointer: Pointer, count: Any) -> None:
    """Write up to `count` lanes to memory."""
    _store(builder, vector, pointer, count)


@instruction(nothing)
def store_rows(builder: Any, returned: Any, block: Block, pointer: Pointer, step: Any, rows: Any, count: Any) -> None:
    """Write up to `count` lanes of up to `rows` rows to memory, `step` apart."""
    _store_rows(builder, cgutils.unpack_tuple(builder, block), pointer, step, rows, count)


@instruction(like_first)
def repeated(builder: Any, returned: Any, like: Block, vector: Vector) -> Block:
    return cgutils.pack_array(builder, [vector] * returned.count)


@instruction(like_first)
def add_outer(
    builder: Any, returned: Any, block: Block, column: Pointer, step: Any, rows: Any, vector: Vector
) -> Block:
    """`block[row] + column[row * step] * vector` for each row. Rows from `rows` on mean nothing."""
    sums, lanes = [], vector.type.count
    for row, total in enumerate(cgutils.unpack_tuple(builder, block)):
        factor = _spread(builder, builder.load(_row(builder, column, row, step, rows)), lanes)
        sums.append(call(builder, f"llvm.fmuladd.v{lanes}f32", vector.type, factor, vector, total))
    return cgutils.pack_array(builder, sums)


@instruction(nothing)
def transpose(
    builder: Any, returned: Any, source: Pointer, step: Any, rows: Any, count: Any, to: Pointer, to_step: Any
) -> None:
    """Turn up to NARROW rows of up to NARROW numbers into `count` rows of NARROW. Lanes from `rows` on mean nothing."""
    kind, half = ir.VectorType(_FLOAT, NARROW), NARROW // 2
    vectors = [_load(builder, kind, _row(builder, source, row, step, rows), count) for row in range(NARROW)]
    riffles = [_integers([start + lane // 2 + NARROW * (lane % 2) for lane in range(NARROW)]) for start in (0, half)]
    for _ in range(half.bit_length()):  # so many perfect riffles of the two halves make a transposition
        vectors = [
            builder.shuffle_vector(vectors[row], vectors[row + half], riffle)
            for row in range(half)
            for riffle in riffles
        ]
    _store_rows(builder, vectors, to, to_step, count, count.type(NARROW))


@instruction(lambda *_: types.intp)
def list_nonzero(builder: Any, returned: Any, vector: Vector, first: Any, listed: Pointer) -> Any:
    """List the lanes that are not zero, numbered from `first`. Returns how many; one more may be written."""
    lanes = vector.type.count
    is_nonzero = builder.fcmp_unordered("!=", vector, vector.type(None))
    numbers = builder.add(_integers(range(lanes)), _spread(builder, first, lanes))
    if _IS_ROOMY:
        call(builder, f"llvm.masked.compressstore.v{lanes}i32", ir.VoidType(), numbers, listed, is_nonzero)
        return builder.ctpop(builder.zext(builder.bitcast(is_nonzero, ir.IntType(lanes)), returned))
    count = returned(0)
    for lane in map(_INT, range(lanes)):  # LLVM's own stand-in for that instruction branches on every lane
        builder.store(builder.extract_element(numbers, lane), builder.gep(listed, [count]))
        count = builder.add(count, builder.zext(builder.extract_element(is_nonzero, lane), returned))
    return count


@instruction(like_first)
def sqrt(builder: Any, returned: Any, vector: Vector) -> Vector:
    return call(builder, f"llvm.sqrt.v{returned.count}f32", returned, vector)


@instruction(like_first)
def size_of(builder: Any, returned: Any, vector: Vector) -> Vector:
    return call(builder, f"llvm.fabs.v{returned.count}f32", returned, vector)


@instruction(like_first)
def zero_below(builder: Any, returned: Any, vector: Vector, least: Any) -> Vector:
    """Zero in the lanes whose size is below `least`."""
    size = call(builder, f"llvm.fabs.v{returned.count}f32", returned, vector)
    is_small = builder.fcmp_ordered("<", size, _spread(builder, least, returned.count))
    return builder.select(is_small, returned(None), vector)


def _define(operation: Callable[[Any, Any], Any], name: str) -> None:
    @instruction(lambda left, right: left if isinstance(left, _VectorType) else right)
    def lanewise(builder: Any, returned: Any, left: Any, right: Any) -> Vector:
        return getattr(builder, name)(_spread(builder, left, returned.count), _spread(builder, right, returned.count))

    def choose(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return lanewise(left, right)

        return apply if isinstance(left, _VectorType) or isinstance(right, _VectorType) else None

    overload(operation, jit_options={"forceinline": True})(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
