"""What stands for the core's arrays in compiled code, and the workspace that they live in.

A Matrix is an address and a shape. New ones are cut from the workspace's arena, which is emptied after each step.
Their arithmetic is done by kernels: compiled loops that find their task in the workspace.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, make_attribute_wrapper, models, overload_attribute, register_model

from nnlib.engine.extensions.compiling import OPTIONS, helper, twin_of
from nnlib.engine.extensions.vectors import FLOATS, Pointer

LINE = 16  # numbers in a cache line
WORTH_A_THREAD = 15_000  # cycles


class Matrix(types.Type):
    mutable = True  # or Numba would take `a += b` for `a = a + b`

    def __init__(self) -> None:
        super().__init__("Matrix")


MATRIX = Matrix()
MATRIX_FIELDS = {"data": FLOATS, "rows": types.intp, "columns": types.intp, "home": types.intp}
register_model(Matrix)(lambda manager, kind: models.StructModel(manager, kind, list(MATRIX_FIELDS.items())))
for _field in MATRIX_FIELDS:
    make_attribute_wrapper(Matrix, _field, _field)
overload_attribute(Matrix, "shape", jit_options=OPTIONS)(lambda matrix: lambda matrix: (matrix.rows, matrix.columns))
twin_of(len, Matrix)(lambda matrix: matrix.rows)


def function_type(signature: Any) -> Any:
    """The address of compiled code. One that is a field of a record is called as a method would be."""
    return types.ExternalFunctionPointer(signature, get_pointer=id)


class Record(types.Record):
    """A C struct, passed by address. Unlike NumPy's, its fields may be matrices, arrays and addresses."""

    def __init__(self, **fields: Any) -> None:
        self._layout = np.dtype([(name, layout_of(kind)) for name, kind in fields.items()])
        fields_at: Any = self._layout.fields
        placed = [(name, {"type": kind, "offset": fields_at[name][1]}) for name, kind in fields.items()]
        super().__init__(placed, self._layout.itemsize, aligned=True)

    @property
    def dtype(self) -> Any:
        return self._layout


def layout_of(kind: Any) -> Any:
    words = {Matrix: len(MATRIX_FIELDS), types.Array: 7}.get(type(kind), 1)
    return (
        kind.dtype
        if isinstance(kind, Record)
        else np.dtype("f8" if kind == types.float64 else ",".join(["i8"] * words))
    )


register_model(Record)(models.RecordModel)

# A kernel takes its workspace's address, and does one of so many parts of the task.
KERNEL_SIGNATURE = types.void(types.intp, types.intp, types.intp)
KERNEL = function_type(KERNEL_SIGNATURE)
SHARE_SIGNATURE = types.void(types.intp, types.intp)  # the workspace's address, and the parts
KERNELS = (
    *("narrow_product", "wide_product", "sparse_sums", "sparse_gradient", "take", "resample"),
    *("arithmetic", "uniform", "column_sums", "log_softmax"),
)
WORKSPACE = Record(
    out=MATRIX,  # the task
    a=MATRIX,
    b=MATRIX,
    c=MATRIX,
    option=types.intp,
    kernel=KERNEL,
    arena=FLOATS,
    used=types.intp,
    room=types.intp,
    overflowed=types.intp,
    blank=MATRIX,  # a row of zeros, as long as any
    threads=types.intp,
    scratch=FLOATS,  # for each thread
    share=function_type(SHARE_SIGNATURE),
    starts=Pointer(types.int64),  # of each row of the data, if it is stored sparse,
    places=Pointer(types.uint16),  # among the numbers that are not blank
    values=FLOATS,
    batch=Pointer(types.int64),
    **dict.fromkeys(KERNELS, KERNEL),
)


@intrinsic
def cast(_: Any, address: Any, kind: Any) -> Any:
    """An address as another type: a record, a pointer or a whole number."""
    wanted = kind.instance_type

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        number = given[0] if isinstance(address, types.Integer) else builder.ptrtoint(given[0], cgutils.intp_t)
        return number if isinstance(wanted, types.Integer) else builder.inttoptr(number, context.get_value_type(wanted))

    return wanted(address, kind), generate


@intrinsic
def matrix_at(_: Any, data: Any, rows: Any, columns: Any, home: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, given)

    return MATRIX(*MATRIX_FIELDS.values()), generate


@helper
def new(like: Any, rows: int, columns: int) -> Any:
    """A matrix in the workspace of another. Should the arena be too small, that is noted and nothing is overrun."""
    workspace, size = cast(like.home, WORKSPACE), (rows * columns + LINE) // LINE * LINE
    if workspace.used + size > workspace.room:
        workspace.used, workspace.overflowed = 0, 1
    workspace.used += size
    return matrix_at(workspace.arena + (workspace.used - size), rows, columns, like.home)


@helper
def run(kernel: Any, cycles: int, out: Any, a: Any, b: Any, c: Any, option: int) -> Any:
    """Fill `out`, on as many threads as a task of so many cycles is worth."""
    workspace = cast(out.home, WORKSPACE)
    workspace.out, workspace.a, workspace.b, workspace.c, workspace.option = out, a, b, c, option
    if workspace.threads == 1 or cycles < 2 * WORTH_A_THREAD:
        kernel(out.home, 0, 1)
    else:
        workspace.kernel = kernel
        workspace.share(out.home, min(workspace.threads, cycles // WORTH_A_THREAD))
    return out


@helper
def part_of(count: int, unit: int, part: int, parts: int) -> tuple[int, int]:
    """Where one of so many even parts starts and ends. All but the last are whole units."""
    if parts == 1:
        return 0, count
    units = (count + unit // 2) // unit
    return min(units * part // parts * unit, count), count if part + 1 == parts else units * (part + 1) // parts * unit
