"""How loops are compiled, and the search's two inner loops, each over `LANES` points at once.

numba will not keep an array of running sums in registers. Written with LLVM's vector type the
sums stay there, and LLVM picks the widest instructions that the processor has. Rows must have
an even number of columns.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, free of the GIL, and cached on disk wherever there is a place to write."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # `cache=True` raises this in a read-only install
            dispatcher.enable_caching()
        return dispatcher

    return decorate


LANES = 64
VECTOR = ir.VectorType(ir.FloatType(), LANES)
ZEROS = ir.Constant(VECTOR, None)

_instruction: Any = intrinsic  # callers leave out the first argument, which its types do not say


@_instruction
def lanes_within(typing: Any, leaf: Any, query: Any, limit: Any, out: Any) -> Any:
    """Fill `out` with squared distances to `leaf[column, lane]`; flag those within `limit`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        points, point, _, result = _arrays(context, builder, signature, values)

        def difference(column: Any, value: Any) -> Any:
            return builder.fsub(builder.load(_lanes(builder, points, column), align=4), value)

        distances = _sum_of_squares(builder, point, difference, result)
        near = builder.fcmp_ordered("<=", distances, _repeat(builder, values[2]))
        return builder.bitcast(near, ir.IntType(LANES))

    return types.uint64(leaf, query, types.float32, out), emit


@_instruction
def box_distances(typing: Any, lows: Any, highs: Any, query: Any, out: Any) -> Any:
    """Fill `out[lane]` with the squared distance to the box from `lows` to `highs`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        low, high, point, result = _arrays(context, builder, signature, values)

        def difference(column: Any, value: Any) -> Any:
            nearest = value
            for corner, beyond in ((low, ">"), (high, "<")):
                edge = builder.load(_lanes(builder, corner, column), align=4)
                nearest = builder.select(builder.fcmp_ordered(beyond, edge, nearest), edge, nearest)
            return builder.fsub(nearest, value)

        _sum_of_squares(builder, point, difference, result)
        return context.get_dummy_value()

    return types.none(lows, highs, query, out), emit


@_instruction
def lowest_bit(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.uint64), emit


def _sum_of_squares(
    builder: Any, point: Any, difference: Callable[[Any, Any], Any], result: Any
) -> Any:
    """Even and odd columns have a sum each, so that no addition waits for the one before."""
    totals = [cgutils.alloca_once_value(builder, ZEROS) for _ in range(2)]
    number = point.nitems.type
    with cgutils.for_range_slice(builder, number(0), point.nitems, number(2)) as (even, _):
        for column, total in zip((even, builder.add(even, number(1))), totals, strict=True):
            value = _repeat(builder, builder.load(builder.gep(point.data, [column])))
            step = difference(column, value)
            square = builder.fmul(step, step, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), square, flags=["contract"]), total)
    distances = builder.fadd(*map(builder.load, totals))
    builder.store(distances, builder.bitcast(result.data, VECTOR.as_pointer()), align=4)
    return distances


def _arrays(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    pairs = zip(signature.args, values, strict=True)
    return [
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.Array)
        else value
        for kind, value in pairs
    ]


def _lanes(builder: Any, array: Any, column: Any) -> Any:
    start = builder.gep(array.data, [builder.mul(column, column.type(LANES))])
    return builder.bitcast(start, VECTOR.as_pointer())


def _repeat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ZEROS, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, ZEROS, ir.VectorType(ir.IntType(32), LANES)(None))
