"""Runs code on symbols, for batches of several sizes, and reads off its formula."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from kernproof.claim.domains import Domain
from kernproof.claim.expr import Expr, X, Z, at, call, parameter, parameters, substitute, walk
from kernproof.claim.parser import MAX_LENGTH
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.code.fuzzing.blocks import arranged
from kernproof.code.fuzzing.calling import Convention
from kernproof.code.graph_trace import call_as_graph
from kernproof.code.libraries.adapted import Adapted
from kernproof.code.libraries.ranges import Range, array_values, symbols
from kernproof.code.torch_trace import call_with_tensors
from kernproof.code.tracing import scalar_ops
from kernproof.code.tracing.array import DIMENSION, Traced, as_type, cells_of
from kernproof.code.tracing.clone import Cloner
from kernproof.code.tracing.conditions import BRANCHES
from kernproof.code.tracing.positions import MAX_TRACED_DIMENSION, Positions
from kernproof.code.tracing.rolling import roll
from kernproof.code.tracing.session import (
    Session,
    UntraceableError,
    UsesTorchError,
    current,
    running,
)
from kernproof.code.tracing.tidying import tidy
from kernproof.code.tracing.unknowns import Unknowns
from kernproof.errors import InputError

FREE_DIMENSIONS = (5, 7)  # the first to be traced on R^n; no batch has such a size
RARE_DIMENSIONS = (11, 13)  # as constants of a graph, these can only be the dimension
BATCH_SIZES = ((2, 4), (3, 2), (4, 3), (3, 8))  # the first two that differ from the dimension
_BY_BATCH = "its value for two points depends on the rest of the batch"
_BY_DIMENSION = "it depends on the dimension: give a fixed one, such as R^3"

# A formula, its obligations and its conditions.
_Result: TypeAlias = tuple[Expr, tuple[Expr, ...], tuple[Expr, ...]]
_InDimension: TypeAlias = Callable[[int, Positions], _Result]
_Run: TypeAlias = Callable[[str, tuple[int, ...]], Any]  # by the path and the sizes of the batches


@dataclass(frozen=True)
class Trace:
    formula: Expr
    # Comparisons that must hold as well: k(X) and k(X, X) agree with the formula, but may add
    # white noise to the diagonal.
    obligations: tuple[Expr, ...]
    readings: dict[str, str]  # for each constant, the float that was read as it
    dimension: str | None  # the parameter that stands for the dimension, if there is one
    conditions: tuple[Expr, ...] = ()  # without which the formula is not that of the code
    unknowns: Unknowns = field(default_factory=Unknowns)
    arrays: tuple[Range, ...] = ()  # the entries of those that the formula holds as wholes
    outputs: int = 0  # the rows of a formula that is a matrix

    def unknown_names(self) -> dict[str, str]:
        """Each with its kind, "function" or "map"."""
        parts = (self.formula, *self.obligations, *self.conditions)
        nodes = (node for each in parts for node in walk(each))
        return {node.data: node.op for node in nodes if node.op in ("function", "map")}

    def values(self, of_code: Mapping[str, Any], width: int) -> dict[str, Any]:
        """For each name in the formula, at points of `width` entries (with the output, if any)."""
        dimension = {self.dimension: width - bool(self.outputs)} if self.dimension else {}
        arrays = array_values(self.arrays, of_code)
        return {**of_code, **arrays, **self.unknowns.definitions, **dimension}


def trace(kernel: Adapted, domain: Domain, convention: Convention, specimen: Any) -> Trace:
    """`specimen` is an argument as the code really gets it. Raises UntraceableError."""
    readings: dict[str, str] = {}
    unknowns = Unknowns()

    def traced_in(dimension: int, positions: Positions) -> _Result:
        free = not domain.dimension
        tracer = _Tracer(kernel, dimension, free, specimen, readings, positions, unknowns)
        return (*tracer.formula(convention), tracer.conditions())

    try:
        formula, obligations, conditions = (
            traced_in(domain.dimension, Positions())
            if domain.dimension
            else _for_all_dimensions(traced_in, Session(specimen=specimen).framework)
        )
        Shapes(domain.dimension)(formula)
    except ShapeError:
        raise UntraceableError("it picks entries: give a fixed dimension, such as R^3") from None
    except (RecursionError, InputError):  # the latter for a number of too many digits
        raise UntraceableError("its formula is too long") from None
    names = {each.name for each in kernel.ranges}
    name = next(
        "n" + "_" * count for count in range(len(names) + 1) if "n" + "_" * count not in names
    )
    renamed = partial(substitute, values={DIMENSION: parameter(name)})
    return Trace(
        renamed(formula),
        tuple(map(renamed, obligations)),
        readings,
        name if any(DIMENSION in walk(each) for each in (formula, *obligations)) else None,
        tuple(map(renamed, conditions)),
        unknowns,
        outputs=convention.outputs,
    )


def _for_all_dimensions(traced_in: _InDimension, framework: str) -> _Result:
    try:
        return _in_every_dimension(traced_in, FREE_DIMENSIONS)
    except UntraceableError as error:
        if not framework or str(error) != _BY_DIMENSION:
            raise
    return _in_every_dimension(traced_in, RARE_DIMENSIONS)


def _in_every_dimension(traced_in: _InDimension, first: tuple[int, int]) -> _Result:
    results: list[_Result] = []

    def agreeing(dimensions: Iterable[int], large_as_floats: bool = False) -> Positions:
        runs: list[Positions] = []
        for dimension in dimensions:
            runs.append(Positions(large_as_floats, lengths_are_numbers=first == RARE_DIMENSIONS))
            results.append(traced_in(dimension, runs[-1]))
            if results[-1] != results[0] or runs[-1].compared != runs[0].compared:
                raise UntraceableError(_BY_DIMENSION)
        return runs[-1]

    positions, last = agreeing(first), first[-1]
    attempts = {tuple(positions.further_dimensions(last, large)): large for large in (False, True)}
    if () in attempts:
        return results[0]
    for dimensions, with_large in attempts.items():
        with suppress(UntraceableError):
            if max(dimensions) <= MAX_TRACED_DIMENSION:
                agreeing((last, *dimensions), large_as_floats=not with_large)
                return results[0]
    raise UntraceableError(_BY_DIMENSION)


class _Tracer:
    def __init__(
        self,
        kernel: Adapted,
        dimension: int,
        free: bool,
        specimen: Any,
        readings: dict[str, str],
        positions: Positions,
        unknowns: Unknowns,
    ) -> None:
        self._unknowns = unknowns
        self._formulas: dict[Expr, Expr] = {}
        self._conditions: dict[Expr, None] = {}
        self._kernel, self._dimension, self._free = kernel, dimension, free
        self._specimen, self._readings, self._positions = specimen, readings, positions
        self._positive = {parameter(each.name) for each in kernel.ranges if each.is_positive}

    def conditions(self) -> tuple[Expr, ...]:
        """Those of the runs so far, each about the points x and z."""
        try:
            raw = (self._at(each, *sorted(each.points)[:2]) for each in self._conditions)
            return tuple(dict.fromkeys(map(self._finished, dict.fromkeys(raw))))
        except UntraceableError:
            raise UntraceableError(BRANCHES) from None

    def formula(self, convention: Convention) -> tuple[Expr, tuple[Expr, ...]]:
        run = cache(partial(self._run, convention))
        outputs = range(convention.outputs or 1)
        entries = [
            self._entry(partial(_picked, run, a, b), convention.style == "matrix", a == b)
            for a, b in product(outputs, repeat=2)
        ]
        formulas = [formula for formula, _ in entries]
        obligations = tuple(dict.fromkeys(each for _, own in entries for each in own))
        return as_matrix(formulas) if convention.outputs else formulas[0], obligations

    def _entry(self, run: _Run, is_matrix: bool, is_variance: bool) -> tuple[Expr, list[Expr]]:
        """The formula for one pair of outputs, and its obligations."""
        batches = [sizes for sizes in BATCH_SIZES if self._dimension not in sizes][:2]
        runs = [
            {self._at(value, f"x{i}", f"z{j}") for (i, j), value in np.ndenumerate(matrix)}
            for matrix in (run("cross", each) for each in (batches if is_matrix else [()]))
        ]
        raw = set().union(*runs)
        finished = {each: self._finished(each) for each in raw}
        formula, *others = dict.fromkeys(finished[each] for cells in runs for each in cells)
        # GPyTorch multiplies in another order where there are more rows than columns.
        may_differ = self._session(()).library == "torch" or self._session(()).framework
        if (others and not may_differ) or any(len({*map(finished.get, r)}) > 1 for r in runs):
            raise UntraceableError(_BY_BATCH)
        obligations = [call("==", each, formula) for each in others]
        sizes = batches[0][:1] if is_matrix else ()
        return formula, [*obligations, *self._obligations(run, formula, raw, sizes, is_variance)]

    def _obligations(
        self, run: _Run, formula: Expr, raw: set[Expr], sizes: tuple[int, ...], is_variance: bool
    ) -> Iterator[Expr]:
        raw_diagonals = {at(each, X, X) for each in raw}
        diagonal = self._tidied(at(formula, X, X))
        for path in ("same", "alone") if sizes else ("same",):
            for (i, j), value in np.ndenumerate(run(path, sizes)):
                if i == j and self._at(value, f"x{i}") in raw_diagonals:
                    continue
                if i == j and (seen := self._finished(self._at(value, f"x{i}"))) != diagonal:
                    yield call(">=" if sizes and is_variance else "==", seen, diagonal)
                if i != j:
                    orders = ((i, j), (j, i))[: 1 + is_variance]  # only those are symmetric
                    ways = [self._at(value, f"x{a}", f"x{b}") for a, b in orders]
                    if not raw.intersection(ways) and formula not in map(self._finished, ways):
                        yield call("==", self._finished(ways[is_variance and i > j]), formula)

    def _run(self, convention: Convention, path: str, sizes: tuple[int, ...]) -> Any:
        """The blocks that one call gives. No sizes: a call with two points."""
        with running(self._session(sizes)):
            left = self._argument("x", sizes[:1])
            right = self._argument("z", sizes[1:]) if path == "cross" else left
            value = self._called(path, left, right)
            if value is None and path == "alone":
                return np.empty((0, 0, *[convention.outputs or 1] * 2))
            return _blocks(value, convention, *(sizes[0], sizes[-1]) if sizes else (1, 1))

    def _called(self, path: str, left: Traced, right: Traced) -> Any:
        """None for a k(X) that the kernel does not have."""
        kernel, values = self._kernel, symbols(self._kernel.ranges)
        batches = [left] if path == "alone" else [left, right]
        if framework := current().framework:
            return self._call_users_code(call_as_graph, kernel, framework, path, left, right)
        if current().library != "torch" and not kernel.tensor_paths:
            with suppress(UsesTorchError):
                cloner = Cloner()
                paths = (
                    self._call_users_code(kernel.array_paths, cloner, values)
                    if kernel.array_paths
                    else self._call_users_code(kernel.paths, _as_python_numbers(values))
                )
                function = paths.alone if path == "alone" else paths.cross
                clone = function and self._call_users_code(cloner.clone_of, function)
                value = clone and self._call_users_code(clone, *batches)
                cloner.require_no_state()
                return value
        return self._call_users_code(call_with_tensors, kernel, path, left, right)

    def _call_users_code(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except (UntraceableError, RecursionError):
            raise
        except Exception as error:  # the user's code, on values that it was not written for
            cause = f"{type(error).__name__}: {error}".replace("Traced", "symbol")
            raise UntraceableError(f"on symbols it raises {cause}") from error

    def _session(self, sizes: tuple[int, ...]) -> Session:
        lengths = {a + b for a in sizes for b in sizes} | {a * b for a in sizes for b in sizes}
        varying = {length: parameter(f"#batch{length}") for length in {*sizes, *lengths}}
        varying.pop(self._dimension, None)
        if self._free:
            varying |= {self._dimension: DIMENSION, 2 * self._dimension: 2 * DIMENSION}
        return Session(
            varying,
            self._specimen,
            self._readings,
            self._dimension if self._free else None,
            self._positions,
            self._unknowns,
            self._conditions,
        )

    def _entries(self, name: str) -> list[Expr]:
        point = Expr("point", (), name)
        return [point.entry(k) for k in range(self._dimension)] if self._dimension > 1 else [point]

    def _argument(self, side: str, count: tuple[int, ...]) -> Traced:
        rows = [self._entries(f"{side}{i}") for i in range(count[0] if count else 1)]
        point_shape = (self._dimension,) * (np.ndim(self._specimen) > len(count))
        entries = np.array(rows, dtype=object).reshape((*count, *point_shape))
        entries.flags.writeable = False
        kind = float if type(self._specimen) in (int, float) else np.float64
        return Traced(entries, kind, specimen=self._specimen)

    def _at(self, value: Expr, *names: str) -> Expr:
        """The value with these points as x and z. It may hold no others."""
        foreign = (name.startswith("#") and name != DIMENSION.data for name in parameters(value))
        if not value.points <= set(names) or any(foreign):
            raise UntraceableError(_BY_BATCH)
        points = [Expr("point", (), name) for name in names]
        return substitute(value, dict(zip(points, (X, Z), strict=False)))

    def _finished(self, raw: Expr) -> Expr:
        if raw not in self._formulas:
            rolled = roll(raw, self._dimension, self._unknowns.maps)
            if _written_size(rolled, {}) > MAX_LENGTH:
                raise UntraceableError("its formula is too long")
            self._formulas[raw] = self._tidied(rolled)
        return self._formulas[raw]

    def _tidied(self, expr: Expr) -> Expr:
        return tidy(expr, self._dimension, {*self._positive, DIMENSION})


def _as_python_numbers(values: dict[str, Any]) -> dict[str, Any]:
    """Plain code gets a scalar parameter as a float of Python's, whose comparisons add up."""
    return {
        key: as_type(value, float) if isinstance(value, Traced) and not value.ndim else value
        for key, value in values.items()
    }


def _blocks(value: Any, convention: Convention, rows: int, columns: int) -> Any:
    """With an axis for each batch, and for each one's outputs."""
    entries, count = cells_of(value), convention.outputs
    fits = entries.size == rows * columns * (count or 1) ** 2
    if not fits or not (count or entries.size == 1 or entries.shape == (rows, columns)):
        raise UntraceableError("its result has the wrong shape")
    numbers = np.array([scalar_ops.as_expr(cell) for cell in entries.flat], dtype=object)
    return arranged(numbers, replace(convention, outputs=count or 1), rows, columns)


def _picked(run: _Run, a: int, b: int, path: str, sizes: tuple[int, ...]) -> Any:
    return run(path, sizes)[:, :, a, b]


def as_matrix(entries: Sequence[Expr]) -> Expr:
    count = math.isqrt(len(entries))
    return call("list", *(call("list", *entries[a * count :][:count]) for a in range(count)))


def _written_size(expr: Expr, known: dict[Expr, int]) -> int:
    if expr.op == "list" and not expr.points:
        return 1  # it may become the name of an array
    if expr not in known:
        known[expr] = 1 + sum(_written_size(arg, known) for arg in expr.args)
    return known[expr]
