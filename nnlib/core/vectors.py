"""Short vectors of float32 for Numba, which the tuned loops are written in. Nothing here is about networks.

Numba cannot keep a block of sums in registers by itself. LLVM can, given its own vector type, and it splits a vector
into whatever registers the processor has. `+ - * /` work on vectors, and on a vector with a number.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Vector = Pointer = Any  # they exist only inside compiled code

NARROW = 16  # lanes: one cache line
WIDE = 64 if binding.get_host_cpu_features().get("avx512f") else NARROW  # four of these must fit in the registers

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, run without the GIL, and keep the machine code for later processes."""
    kernel: Any = numba.njit(function, nogil=True, error_model="numpy")
    try:  # noqa: SIM105
        kernel.enable_caching()
    except RuntimeError:
        pass  # neither the installation nor the user's cache folder is writable: compile in each process
    return kernel  # type: ignore[no-any-return]


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a compiled function, which Python never calls."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return numba.njit(function, error_model="numpy", **options)  # type: ignore[no-any-return]


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.lanes))


def _instruction(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make `emit(builder, result's LLVM type, *arguments)` callable in compiled code. `result` maps argument types."""

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        def typed(_: Any, *given: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                returned = context.get_value_type(signature.return_type)
                return emit(builder, returned, *cgutils.unpack_tuple(builder, packed[0]))

            kinds = [types.unliteral(kind) for kind in given]
            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        typed.__name__ = emit.__name__
        return intrinsic(typed)  # type: ignore[no-any-return]

    return decorate


def _first(kind: Any, *_: Any) -> Any:
    return kind


def _llvm(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returned, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}"), arguments)


def _spread(builder: Any, value: Any, lanes: int) -> Any:
    """A number in every lane. A vector stays as it is."""
    if isinstance(value.type, ir.VectorType):
        return value
    if isinstance(value.type, ir.DoubleType):
        value = builder.fptrunc(value, _FLOAT)
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, lanes)(None))


def _first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    numbers = ir.VectorType(_INT, lanes)(list(range(lanes)))
    return builder.icmp_signed("<", numbers, _spread(builder, builder.trunc(count, _INT), lanes))


@_instruction(lambda array: types.CPointer(array.dtype))
def start_of(builder: Any, returned: Any, array: Any) -> Pointer:
    """A pointer to an array's first element. The caller keeps the array alive."""
    return builder.extract_value(array, 4)  # the `data` field of Numba's ArrayModel


@_instruction(_first)
def ahead(builder: Any, returned: Any, pointer: Pointer, elements: Any) -> Pointer:
    return builder.gep(pointer, [elements])


@_instruction(lambda: _VectorType(NARROW))
def narrow(builder: Any, returned: Any) -> Vector:
    return returned(None)


@_instruction(lambda: _VectorType(WIDE))
def wide(builder: Any, returned: Any) -> Vector:
    return returned(None)


@_instruction(lambda like: types.intp)
def lanes_of(builder: Any, returned: Any, like: Vector) -> Any:
    return returned(like.type.count)


@_instruction(_first)
def load(builder: Any, returned: Any, like: Vector, pointer: Pointer, count: Any) -> Vector:
    """A vector as long as `like`: up to `count` numbers from memory, then zeros."""
    address, lanes = builder.bitcast(pointer, returned.as_pointer()), returned.count
    result = cgutils.alloca_once(builder, returned)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(lanes))) as (whole, partial):
        with whole:
            builder.store(builder.load(address, align=4), result)
        with partial:
            arguments = address, _INT(4), _first_lanes(builder, count, lanes), returned(None)
            builder.store(_llvm(builder, f"masked.load.v{lanes}f32.p0", returned, *arguments), result)
    return builder.load(result)


@_instruction(_first)
def store(builder: Any, returned: Any, vector: Vector, pointer: Pointer, count: Any) -> Vector:
    """Write up to `count` lanes to memory."""
    address, lanes = builder.bitcast(pointer, returned.as_pointer()), returned.count
    with builder.if_else(builder.icmp_signed(">=", count, count.type(lanes))) as (whole, partial):
        with whole:
            builder.store(vector, address, align=4)
        with partial:
            arguments = vector, address, _INT(4), _first_lanes(builder, count, lanes)
            _llvm(builder, f"masked.store.v{lanes}f32.p0", ir.VoidType(), *arguments)
    return vector


@_instruction(_first)
def prefetch(builder: Any, returned: Any, pointer: Pointer) -> Pointer:
    """Start to bring a cache line in. Any address will do."""
    _llvm(builder, "prefetch.p0", ir.VoidType(), pointer, _INT(0), _INT(2), _INT(1))
    return pointer


@_instruction(_first)
def add_product(builder: Any, returned: Any, total: Vector, factor: Any, vector: Vector) -> Vector:
    """total + factor * vector, as one instruction where the processor has it."""
    lanes = returned.count
    return _llvm(builder, f"fmuladd.v{lanes}f32", returned, _spread(builder, factor, lanes), vector, total)


@_instruction(_first)
def sqrt(builder: Any, returned: Any, vector: Vector) -> Vector:
    return _llvm(builder, f"sqrt.v{returned.count}f32", returned, vector)


@_instruction(_first)
def zero_below(builder: Any, returned: Any, vector: Vector, least: Any) -> Vector:
    """Zero in the lanes whose size is below `least`."""
    size = _llvm(builder, f"fabs.v{returned.count}f32", returned, vector)
    is_small = builder.fcmp_ordered("<", size, _spread(builder, least, returned.count))
    return builder.select(is_small, returned(None), vector)


def _define(operation: Callable[[Any, Any], Any], name: str) -> None:
    @_instruction(lambda left, right: left if isinstance(left, _VectorType) else right)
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
