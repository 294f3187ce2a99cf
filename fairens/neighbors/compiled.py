"""How loops are compiled, and the search's inner loops, over many points at once.

numba will not keep an array of running sums in registers. Written with LLVM's vector type the
sums stay there, and LLVM picks the widest instructions that the processor has.

A query is `(point, columns, dense)`. The first `dense` of `columns` are summed as squared
differences. The rest are the indicators that are not zero in `point`: each amends `origin`, the
squared distance from zero over all indicators. So a query pays only for the indicators that it has.
"""

from collections.abc import Callable, Iterator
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


LANES, RUN = 64, 8
INDEX = cgutils.intp_t
VECTOR = ir.VectorType(ir.FloatType(), LANES)
Term = Callable[[Any, Any, Any], Any]  # adds a column's part to a total, given the query's value

_instruction: Any = intrinsic  # callers leave out the first argument, which its types do not say


@_instruction
def lanes_within(
    typing: Any, leaf: Any, origin: Any, query: Any, own: Any, limit: Any, out: Any
) -> Any:
    """Fill `out` with squared distances to `leaf[column, lane]`; flag those within `limit`.

    An indicator amends the origin by (p − q)² − p² = q² − 2pq, and `own` is the sum of the q².
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        leaf, origin, query, own, limit, out = _unpacked(context, builder, signature.args, values)

        def square(total: Any, column: Any, value: Any) -> Any:
            step = builder.fsub(value, _load(builder, leaf, column))
            return _add_product(builder, total, step, step)

        def amend(total: Any, column: Any, value: Any) -> Any:
            factor = builder.fmul(value, VECTOR([-2.0] * LANES))
            return _add_product(builder, total, factor, _load(builder, leaf, column))

        start = builder.fadd(_load(builder, origin), _repeat(builder, own))
        distances = _sum(builder, start, query, square, amend, out)
        near = builder.fcmp_ordered("<=", distances, _repeat(builder, limit))
        return builder.bitcast(near, ir.IntType(LANES))

    return types.uint64(leaf, origin, query, types.float32, types.float32, out), emit


@_instruction
def box_distances(typing: Any, lows: Any, highs: Any, origin: Any, query: Any, out: Any) -> Any:
    """Fill `out[lane]` with the squared distance to the box from `lows` to `highs`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        low, high, origin, query, out = _unpacked(context, builder, signature.args, values)

        def difference(column: Any, value: Any) -> Any:
            edges = _load(builder, low, column), _load(builder, high, column)
            return builder.fsub(_clip(builder, value, *edges), value)

        def square(total: Any, column: Any, value: Any) -> Any:
            step = difference(column, value)
            return _add_product(builder, total, step, step)

        def amend(total: Any, column: Any, value: Any) -> Any:
            step = difference(column, VECTOR(None))
            return _add_product(builder, square(total, column, value), step, builder.fneg(step))

        _sum(builder, _load(builder, origin), query, square, amend, out)

    return types.void(lows, highs, origin, query, out), emit


@_instruction
def insert(typing: Any, ascending: Any, value: Any) -> Any:
    """Put a value in its place and drop the greatest, `RUN` at a time and with no branch."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ascending, value = _unpacked(context, builder, signature.args, values)
        run = ir.VectorType(ir.FloatType(), RUN)
        value, before = _repeat(builder, value, RUN), cgutils.alloca_once_value(builder, run(None))
        one_back = ir.VectorType(ir.IntType(32), RUN)(list(range(RUN - 1, 2 * RUN - 1)))
        with cgutils.for_range_slice(builder, INDEX(0), ascending.nitems, INDEX(RUN)) as (at, _):
            place = builder.bitcast(builder.gep(ascending.data, [at]), run.as_pointer())
            held = builder.load(place, align=4)
            lower = builder.shuffle_vector(builder.load(before), held, one_back)
            builder.store(_clip(builder, value, lower, held), place, align=4)
            builder.store(held, before)

    return types.void(ascending, types.float32), emit


@_instruction
def lowest_bit(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.uint64), emit


def _sum(builder: Any, start: Any, query: Any, square: Term, amend: Term, out: Any) -> Any:
    """One running sum: two would not fit in the sixteen registers of AVX2."""
    point, columns, dense = query
    total = cgutils.alloca_once_value(builder, start)
    for first, stop, add in ((INDEX(0), dense, square), (dense, columns.nitems, amend)):
        with cgutils.for_range_slice(builder, first, stop, INDEX(1)) as (place, _):
            column = builder.load(builder.gep(columns.data, [place]))
            value = _repeat(builder, builder.load(builder.gep(point.data, [column])))
            builder.store(add(builder.load(total), column, value), total)
    distances = builder.load(total)
    builder.store(distances, builder.bitcast(out.data, VECTOR.as_pointer()), align=4)
    return distances


def _clip(builder: Any, value: Any, low: Any, high: Any) -> Any:
    """Not by `select`, which LLVM would turn into a masked store. That is slow on AMD."""
    kind = ir.FunctionType(value.type, [value.type] * 2)
    for edge, extreme in ((low, "maxnum"), (high, "minnum")):
        name = f"llvm.{extreme}.v{value.type.count}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        value = builder.call(function, [value, edge], fastmath=["nnan", "nsz"])
    return value


def _add_product(builder: Any, total: Any, one: Any, other: Any) -> Any:
    return builder.fadd(total, builder.fmul(one, other, flags=["contract"]), flags=["contract"])


def _unpacked(context: Any, builder: Any, kinds: Any, values: Any) -> Iterator[Any]:
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, types.BaseTuple):
            yield _unpacked(context, builder, kind, cgutils.unpack_tuple(builder, value))
        elif isinstance(kind, types.Array):
            yield context.make_array(kind)(context, builder, value)
        else:
            yield value


def _load(builder: Any, array: Any, column: Any = None) -> Any:
    start = builder.gep(array.data, [builder.mul(column or INDEX(0), INDEX(LANES))])
    return builder.load(builder.bitcast(start, VECTOR.as_pointer()), align=4)


def _repeat(builder: Any, scalar: Any, times: int = LANES) -> Any:
    zeros = ir.VectorType(scalar.type, times)(None)
    first = builder.insert_element(zeros, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, zeros, ir.VectorType(ir.IntType(32), times)(None))
