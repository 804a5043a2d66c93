"""The stand-in for an array: it has NumPy's operators, and expressions for entries."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernproof.claim.expr import Expr, parameter
from kernproof.code.tracing import dtypes, lookups, scalar_ops
from kernproof.code.tracing.dtypes import ScalarType
from kernproof.code.tracing.scalar_ops import Cell
from kernproof.code.tracing.session import UntraceableError, current

Cells: TypeAlias = NDArray[Any]

MAX_CONSTANTS = 4096  # in one array; a formula has no room for more
DIMENSION = parameter("#dimension")  # no name that a user can write starts with #
POSITION = parameter("#position")  # the counter of a loop over a length that varies

METHODS: dict[str, Callable[..., Any]] = {}  # filled by the module `functions`


def _operators(action: Callable[[Any, Any], Any]) -> tuple[Any, Any, Any]:
    """An operator, its reflection, and the same in place."""

    def in_place(self: Any, other: Any) -> Any:
        if self._mask is not None or not self.ndim:
            return action(self, other)
        self[...] = action(self, other)
        return self

    return action, lambda self, other: action(other, self), in_place


def _arithmetic(real: Callable[..., Any], action: Callable[..., Traced]) -> tuple[Any, Any, Any]:
    return _operators(lambda a, b: typed(real, action, a, b))


class Traced:
    """With a mask, it stands for the entries that the mask selects, and only acts entrywise."""

    __slots__ = ("_cells", "_mask", "_specimen", "_type")
    __array_ufunc__ = None  # so that `array * traced` comes to our reflected operators
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self,
        entries: Any,
        kind: ScalarType | None = None,
        mask: Traced | None = None,
        specimen: object = None,
    ) -> None:
        self._cells: Cells = np.asarray(entries, dtype=object)
        self._type: ScalarType = kind or _type_of_cells(self._cells)
        self._mask, self._specimen = mask, specimen

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(requested_length, cells_of(self).shape))

    @property
    def size(self) -> Any:
        return requested_length(cells_of(self).size)

    @property
    def ndim(self) -> int:
        return cells_of(self).ndim

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._type)

    @property
    def T(self) -> Traced:
        return Traced(cells_of(self).T, self._type)

    @property
    def mT(self) -> Traced:
        return Traced(cells_of(self).swapaxes(-1, -2), self._type)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array_"):  # np.float64(value) looks for these first
            self.__array__()
        if name not in METHODS:
            raise UntraceableError(f"it uses .{name} of an array")
        return partial(METHODS[name], self)

    def __len__(self) -> int:
        return len(cells_of(self))

    def __iter__(self) -> Iterator[Traced]:
        current().note_counting(len(self))
        if len(self) not in current().sizes:  # it may end a loop over the entries
            current().positions.used(len(self))
        return (Traced(row, self._type) for row in cells_of(self))

    def __getitem__(self, key: Any) -> Traced:
        if _is_open_mask(key, self):
            return Traced(cells_of(self).copy(), self._type, Traced(key._cells.copy()))
        parts = key if isinstance(key, tuple) else (key,)
        if any(map(_is_open_index, parts)) and all(map(_is_position, parts)):
            return Traced(lookups.picked(cells_of(self), [*map(cells_of, parts)]), self._type)
        return Traced(cells_of(self)[_index(key, self)], self._type)

    def __setitem__(self, key: Any, value: Any) -> None:
        target = cells_of(self)
        if not target.flags.writeable:
            raise UntraceableError("it changes an array that outlives the call")
        value = as_type(value, self._type)
        if not _is_open_mask(key, self):
            target[_index(key, self)] = cells_of(value)[()]
            return
        selection = entrywise(lambda _, new: new, self[key], value)
        merged = entrywise(scalar_ops.choose, key, selection._cells, target)
        target[...] = of_type(merged, self._type)._cells

    def __bool__(self) -> bool:
        return bool(concrete(self, "it branches on a value"))

    def __float__(self) -> float:
        return float(concrete(self, "it turns a value into a float"))

    def __int__(self) -> int:
        return int(concrete(self, "it turns a value into an int"))

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise UntraceableError("it hands an array to compiled code")

    def __repr__(self) -> NoReturn:
        raise UntraceableError("it turns a value into text")

    def __neg__(self) -> Traced:
        return typed(operator.neg, named("neg"), self)

    def __pos__(self) -> Traced:
        return Traced(self._cells.copy(), self._type, self._mask)

    def __abs__(self) -> Traced:
        return typed(abs, named("abs"), self)

    def __invert__(self) -> Traced:
        return _logical(operator.invert, scalar_ops.negation, self)

    __add__, __radd__, __iadd__ = _arithmetic(operator.add, lambda a, b: operation("+", a, b))
    __sub__, __rsub__, __isub__ = _arithmetic(operator.sub, lambda a, b: subtract(a, b))
    __mul__, __rmul__, __imul__ = _arithmetic(operator.mul, lambda a, b: operation("*", a, b))
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic(
        operator.truediv, lambda a, b: operation("/", a, b)
    )
    __floordiv__, __rfloordiv__, __ifloordiv__ = _arithmetic(
        operator.floordiv, lambda a, b: floor_divide(a, b)
    )
    __mod__, __rmod__, __imod__ = _arithmetic(operator.mod, lambda a, b: remainder(a, b))
    __pow__, __rpow__, __ipow__ = _operators(lambda a, b: _power(a, b))
    __matmul__, __rmatmul__, __imatmul__ = _operators(lambda a, b: METHODS["matmul"](a, b))
    __and__, __rand__, __iand__ = _operators(
        lambda a, b: _logical(operator.and_, scalar_ops.both, a, b)
    )
    __or__, __ror__, __ior__ = _operators(
        lambda a, b: _logical(operator.or_, scalar_ops.either, a, b)
    )
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = scalar_ops.comparisons(
        lambda a, b, sign: typed(operator.eq, named(sign), a, b)
    )


class Size(int):
    """A length that differs from call to call. Code may build with it, but not branch on it."""

    expr: Expr

    def __new__(cls, value: int, expr: Expr) -> Size:
        size = super().__new__(cls, value)
        size.expr = expr
        return size

    def __bool__(self) -> bool:
        return self._compare(0, "!=")

    def refuse(self, *_: object) -> NoReturn:
        if self.expr == DIMENSION:
            raise UntraceableError("it depends on the dimension: give a fixed one, such as R^3")
        raise UntraceableError("it depends on the size of the batch")

    def _compare(self, other: Any, sign: str) -> bool:
        if self.expr.op == "param" and self.expr != POSITION:
            if isinstance(other, Size) and other.expr == self.expr:
                return bool(scalar_ops.apply(sign, 0.0, 0.0))
            if type(other) is int and other <= 1:
                answers = {
                    bool(scalar_ops.apply(sign, length, float(other))) for length in (1.0, 2.0)
                }
                if len(answers) == 1:  # the same for every length
                    return answers.pop()
        self.refuse()

    def __neg__(self) -> Any:
        return 0 - self

    __add__, __radd__, _ = _operators(lambda a, b: _on_sizes(operator.add, a, b))
    __sub__, __rsub__, _ = _operators(lambda a, b: _on_sizes(operator.sub, a, b))
    __mul__, __rmul__, _ = _operators(lambda a, b: _on_sizes(operator.mul, a, b))
    __truediv__, __rtruediv__, _ = _operators(lambda a, b: as_traced(a) / b)
    __pow__, __rpow__, _ = _operators(lambda a, b: as_traced(a) ** b)
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = scalar_ops.comparisons(_compare)
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __divmod__ = __and__ = __rshift__ = refuse
    __int__ = __float__ = __hash__ = __abs__ = __round__ = __repr__ = __format__ = refuse


def _on_sizes(action: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    result = action(as_traced(left), as_traced(right))
    if isinstance(left, int) and isinstance(right, int):
        return Size(action(int.__int__(left), int.__int__(right)), result._cells.item())
    return result


def size_of(length: int) -> int:
    return Size(length, current().sizes[length]) if length in current().sizes else length


def requested_length(length: int) -> int:
    """A length that the code has asked for."""
    current().note_length(length)
    return size_of(length)


def cells_of(value: Any) -> Cells:
    """Any number, array or nested sequence as an array of cells."""
    if isinstance(value, Traced):
        if value._mask is not None:
            raise UntraceableError("it selects entries by their values")
        return value._cells
    if isinstance(value, list | tuple):
        return np.stack([cells_of(part) for part in value]) if value else np.empty(0, object)
    if not isinstance(value, np.ndarray):
        cell = value.expr if isinstance(value, Size) else value
        return np.array(cell if isinstance(cell, Expr) else scalar_ops.constant(cell), dtype=object)
    if value.dtype == object:
        return value
    if value.size > MAX_CONSTANTS:
        raise UntraceableError("its formula is too long")
    return np.array([*map(scalar_ops.constant, value.flat)], dtype=object).reshape(value.shape)


def as_traced(value: Any) -> Traced:
    return value if isinstance(value, Traced) else _wrap(value)


def _wrap(value: Any) -> Traced:
    kind, entries = type_of(value), cells_of(value)
    return (
        of_type(Traced(entries), kind) if isinstance(value, list | tuple) else Traced(entries, kind)
    )


def type_of(value: Any) -> ScalarType:
    if isinstance(value, Traced):
        return value._type
    if isinstance(value, list | tuple):
        return dtypes.common_type(*map(type_of, value))
    if not isinstance(value, np.ndarray | np.generic):
        return bool if isinstance(value, bool) else int if isinstance(value, int) else float
    if value.dtype == object:
        return _type_of_cells(np.asarray(value))
    return np.float64 if value.dtype.kind == "f" else dtypes.scalar_type(value.dtype)


def _type_of_cells(entries: Cells) -> ScalarType:
    return np.bool_ if entries.size and all(map(scalar_ops.is_truth, entries.flat)) else np.float64


def of_type(value: Traced, kind: ScalarType) -> Traced:
    """An exact result, as this type holds it. It stays a view if no entry has to change."""
    entries = value._cells
    held = [dtypes.cast(cell, kind) for cell in entries.flat]
    if any(map(operator.is_not, held, entries.flat)):
        entries = np.array(held, dtype=object).reshape(entries.shape)
    return Traced(entries, kind, value._mask)


def as_type(value: Any, kind: ScalarType) -> Traced:
    """The value, converted as `astype` does it."""
    array = as_traced(value)
    if array._type is kind:
        return array
    if dtypes.is_floating(array._type) and issubclass(kind, np.integer):
        array = entrywise(partial(dtypes.whole, kind=kind), array)
    return of_type(array, kind)


def typed(real: Callable[..., Any], action: Callable[..., Traced], *operands: Any) -> Traced:
    """Computes `action` exactly, and casts the result to the type that `real` would give.

    So a sum of masks that NumPy keeps as a mask is their "or", and an int8 product wraps around.
    """
    values = [as_traced(operand) for operand in operands]
    kind = dtypes.result_type(real, *(value._type for value in values))
    if not dtypes.is_boolean(kind):
        values = [as_floats(value) for value in values]
    return of_type(action(*values), kind)


def as_array(value: Any) -> Traced:
    """As in `np.asarray`, a number of Python's becomes one of NumPy's."""
    return as_type(value, dtypes.common_type(type_of(value)))


def as_floats(value: Any) -> Traced:
    return as_type(value, np.float64)


def is_constant(value: Traced) -> bool:
    return not any(isinstance(cell, Expr) for cell in value._cells.flat)


def is_parameter(value: Traced) -> bool:
    """Whether it comes from outside the call, so that its length is none of a batch or a point."""
    entries = [*value._cells.flat]
    if not value._cells.flags.writeable and is_constant(value):
        return not current().free_dimension
    are_names = all(isinstance(cell, Expr) and cell.op == "param" for cell in entries)
    return are_names and len(set(entries)) == len(entries) > 1 and not current().free_dimension


def concrete(value: Traced, complaint: str) -> NDArray[Any]:
    """The numbers of an array that holds constants only. Writing to them is an error."""
    if not is_constant(value):
        raise UntraceableError(complaint)
    numbers = cells_of(value).astype(value.dtype)
    numbers.flags.writeable = False
    return numbers


def specimens(value: Traced) -> list[object]:
    """Objects of every type that the real value could have."""
    if value._specimen is not None:
        return [value._specimen]
    array = np.zeros(value._cells.shape, value.dtype)
    foreign = [current().specimen] if current().library not in ("numpy", "builtins") else []
    return [array, *foreign] if array.ndim else [array, array[()], array.item(), *foreign]


def entrywise(function: Callable[..., Cell], *operands: Any) -> Traced:
    values = [as_traced(operand) for operand in operands]
    mask = next((value._mask for value in values if value._mask is not None), None)
    if mask is not None and not all(_fits(value, mask) for value in values):
        raise UntraceableError("it selects entries by their values")
    current().spend(np.broadcast(*(value._cells for value in values)).size)
    result = np.frompyfunc(function, len(values), 1)(*(value._cells for value in values))
    return Traced(result, mask=mask)


def operation(op: str, *operands: Any) -> Traced:
    return entrywise(partial(scalar_ops.apply, op), *operands)


def named(op: str) -> Callable[..., Traced]:
    return partial(operation, op)


def subtract(left: Any, right: Any) -> Traced:
    return operation("+", left, operation("neg", right))


def floor_divide(left: Any, right: Any) -> Traced:
    return operation("floor", operation("/", left, right))


def remainder(left: Any, right: Any) -> Traced:
    return subtract(left, floor_divide(left, right) * right)


def _power(base: Any, exponent: Any) -> Traced:
    squares_array = type(exponent) is int and exponent == 2 and as_traced(base)._cells.ndim
    return typed(_square_array if squares_array else operator.pow, named("^"), base, exponent)


def _square_array(entry: Any, _: int) -> Any:
    """NumPy has a short cut for this, in which the square of a mask has eight bits."""
    return np.array([entry]) ** 2


def _logical(real: Callable[..., Any], function: Callable[..., Cell], *operands: Any) -> Traced:
    kind = dtypes.result_type(real, *map(type_of, operands))
    if not dtypes.is_boolean(kind):
        raise UntraceableError("it works on the bits of a number")
    return of_type(entrywise(function, *operands), kind)


def _fits(value: Traced, mask: Traced) -> bool:
    if value._mask is None:
        return value.ndim == 0
    return bool(np.array_equal(value._mask._cells, mask._cells))


def _is_open_mask(key: Any, array: Traced) -> bool:
    return (
        isinstance(key, Traced)
        and not is_constant(key)
        and key.dtype == bool
        and cells_of(key).shape == cells_of(array).shape
    )


def _is_open_index(part: Any) -> bool:
    return isinstance(part, Traced) and not is_constant(part)


def _is_position(part: Any) -> bool:
    is_number = isinstance(part, Traced | int | np.integer | np.ndarray)
    return is_number and np.dtype(type_of(part)).kind in "iu"


def _index(key: Any, array: Traced) -> Any:
    parts = [
        concrete(part, "it indexes by a value") if isinstance(part, Traced) else part
        for part in (key if isinstance(key, tuple) else (key,))
    ]
    lengths = list(cells_of(array).shape)
    for place, part in enumerate(parts):
        if part is Ellipsis:
            lengths = lengths[len(lengths) - sum(map(_axes_taken, parts[place + 1 :])) :]
        for length in lengths[: _axes_taken(part)]:
            _note_position(part, length)
        lengths = lengths[_axes_taken(part) :]
    return tuple(parts)


def _axes_taken(part: Any) -> int:
    if part is None or part is Ellipsis:
        return 0
    is_mask = isinstance(part, np.ndarray | np.bool_ | bool) and np.asarray(part).dtype == bool
    return np.ndim(part) if is_mask else 1


def _note_position(part: Any, length: int) -> None:
    session = current()
    ends = (part.start, part.stop, part.step) if isinstance(part, slice) else (part,)
    if all(end is None for end in ends):
        return
    session.note_counting(length)
    if length not in session.sizes and any(isinstance(end, Size) for end in ends):
        session.positions.used(length)  # a table, with an entry for each position
    if isinstance(part, slice) and (length in session.sizes or session.free_dimension):
        # X[:1000] is all of a small batch, and not all of a large one.
        fixed = [end for end in ends if end is not None and not isinstance(end, Size)]
        if any(abs(operator.index(end)) > length for end in fixed):
            Size(length, session.sizes.get(length, DIMENSION)).refuse()
