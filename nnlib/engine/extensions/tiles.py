"""The innermost work of a matrix product: a few rows of sums, held in registers while their terms are added.

Every sum adds its terms in order, so no bit of it depends on the tile, on skipping blanks, or on the thread.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nnlib.engine.extensions.compiling import Function, helper
from nnlib.engine.extensions.vectors import LANES, Vector, below, call, load, read, splat, store, write

ROWS = 8  # enough independent sums to keep two multipliers of four cycles busy
STRIP = ROWS * LANES  # as many sums again, in one row
_PAIR = 2 * LANES if LANES == 16 else LANES  # sixteen registers cannot hold two vectors a row
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def _row(builder: Any, pointer: Any, step: Any, row: int) -> Any:
    return builder.gep(pointer, [builder.mul(step, step.type(row))])


@intrinsic(prefer_literal=True)
def _load_rows(_: Any, pointer: Any, step: Any, rows: Any, lanes: Any) -> Any:
    """[load(pointer + row * step, lanes) for row in range(rows)]"""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        starts = [_row(builder, given[0], given[1], row) for row in range(rows.literal_value)]
        return context.make_tuple(
            builder, signature.return_type, [read(builder, at, lanes.literal_value) for at in starts]
        )

    return types.UniTuple(Vector(lanes.literal_value), rows.literal_value)(pointer, types.intp, rows, lanes), generate


@intrinsic
def _store_rows(_: Any, pointer: Any, step: Any, tile: Any, rows: Any, columns: Any) -> Any:
    """for row in range(rows): store(pointer + row * step, tile[row], columns)"""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        done = builder.append_basic_block()
        for row in range(tile.count):
            write(builder, _row(builder, given[0], given[1], row), builder.extract_value(given[2], row), given[4])
            more = builder.append_basic_block()
            builder.cbranch(builder.icmp_signed(">", given[3], given[3].type(row + 1)), more, done)
            builder.position_at_end(more)
        builder.branch(done)
        builder.position_at_end(done)

    return types.void(pointer, types.intp, tile, types.intp, types.intp), generate


@intrinsic
def _add_term(_: Any, tile: Any, left: Any, step: Any, right: Any) -> Any:
    """[sums + left[row * step] * right for row, sums in enumerate(tile)]"""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        rows = []
        for row in range(tile.count):
            number = splat(builder, builder.load(_row(builder, given[1], given[2], row)), right.lanes)
            rows.append(call(builder, "fmuladd", number.type, number, given[3], builder.extract_value(given[0], row)))
        return context.make_tuple(builder, tile, rows)

    return tile(tile, left, types.intp, right), generate


@intrinsic
def _opaque(_: Any, value: Any) -> Any:
    """The value, from where the optimiser cannot see.

    It would unroll a loop over a handful of terms, and find each row's address from the last, at half the speed.
    """

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.asm(ir.FunctionType(given[0].type, [given[0].type]), "", "=r,0", given, side_effect=False)

    return value(value), generate


@intrinsic
def _transposed(_: Any, tile: Any) -> Any:
    """Interleaving the first half of a square's rows with the second, log2(LANES) times, transposes it."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        rows, half = [builder.extract_value(given[0], row) for row in range(LANES)], LANES // 2
        picks = [_INTEGERS([start + lane // 2 + lane % 2 * LANES for lane in range(LANES)]) for start in (0, half)]
        for _ in range(half.bit_length()):
            rows = [builder.shuffle_vector(rows[row], rows[row + half], pick) for row in range(half) for pick in picks]
        return context.make_tuple(builder, tile, rows)

    return tile(tile), generate


def _compressed(builder: Any, numbers: Any, lit: Any) -> list[Any]:
    """The lit numbers moved to the front, and the lanes that they came from."""
    vectors = numbers, _INTEGERS(list(range(LANES)))
    return [
        call(builder, "experimental.vector.compress", one.type, one, lit, one.type(ir.Undefined)) for one in vectors
    ]


def _looked_up(builder: Any, numbers: Any, bits: Any) -> list[Any]:
    """The same from a table, as only AVX-512 has an instruction for it."""
    orders = [_INTEGERS(sorted(range(LANES), key=lambda lane: not mask >> lane & 1)) for mask in range(2**LANES)]
    table = cgutils.global_constant(builder, "lit_lanes", ir.ArrayType(_INTEGERS, len(orders))(orders))
    lanes, values = builder.load(builder.gep(table, [bits.type(0), bits])), numbers
    for lane in map(_INTEGERS.element, range(LANES)):
        values = builder.insert_element(
            values, builder.extract_element(numbers, builder.extract_element(lanes, lane)), lane
        )
    return [values, lanes]


@intrinsic
def list_lit(_: Any, values: Any, places: Any, vector: Any, count: Any, start: Any) -> Any:
    """Write those of the first `count` lanes that are not zero, and their places from `start`. Returns how many."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        numbers = given[2]
        lit = builder.and_(builder.fcmp_unordered("!=", numbers, numbers.type(None)), below(builder, given[3], LANES))
        bits = builder.zext(builder.bitcast(lit, ir.IntType(LANES)), given[3].type)
        values, lanes = _compressed(builder, numbers, lit) if LANES == 16 else _looked_up(builder, numbers, bits)
        write(builder, given[0], values)
        write(builder, given[1], builder.add(lanes, splat(builder, given[4], LANES)))
        return builder.ctpop(bits)

    return types.intp(values, places, vector, types.intp, types.int32), generate


@helper
def transpose(source: Any, source_step: int, rows: int, columns: int, out: Any, out_step: int) -> None:
    for row in range(0, rows, LANES):
        for column in range(0, columns, LANES):
            square = _transposed(_load_rows(source + (row * source_step + column), source_step, LANES, LANES))
            _store_rows(out + (column * out_step + row), out_step, square, columns - column, rows - row)


def _tile(lanes: int) -> Function:
    def tile(out: Any, start: Any, left: Any, right: Any, steps: Any, rows: int, terms: int, columns: int) -> None:
        out_step, start_step, row_step, term_step, right_step = steps
        sums = _load_rows(start, start_step, ROWS, lanes)
        while True:
            sums = _add_term(sums, left, row_step, load(right, lanes))
            left, right, terms = _opaque(left + term_step), _opaque(right + right_step), _opaque(terms - 1)
            if not terms:
                break
        _store_rows(out, out_step, sums, rows, columns)

    tile.__qualname__ += str(lanes)  # names its machine code
    return helper(tile)


_half, _single, _pair = _tile(LANES // 2), _tile(LANES), _tile(_PAIR)


@helper
def dense(out: Any, start: Any, left: Any, right: Any, steps: Any, rows: int, terms: int, columns: int) -> None:
    """out = start + left @ right. `steps` lead to the next row of each, and to the next term of `left` as well."""
    for row in range(0, rows, ROWS):
        to, begun, own = _opaque(out + row * steps[0]), _opaque(start + row * steps[1]), left + row * steps[2]
        for column in range(0, columns, _PAIR):
            piece = to + column, begun + column, own, right + column, steps, rows - row, terms, columns - column
            if columns - column > LANES:
                _pair(*piece)
            elif columns - column > LANES // 2:
                _single(*piece)
            else:
                _half(*piece)


@helper
def sparse(out: Any, start: Any, values: Any, places: Any, count: int, strip: Any, columns: int) -> None:
    """The same for one row, of whose left-hand numbers so many are listed. `strip` has STRIP numbers a term."""
    sums = load(start, STRIP)
    at = 0
    while at < count:
        sums = sums + values[at] * load(_opaque(strip + places[at] * STRIP), STRIP)
        at = _opaque(at + 1)
    store(out, sums, columns)
