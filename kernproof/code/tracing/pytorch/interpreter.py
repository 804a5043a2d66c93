"""Runs each ATen operator on the real tensors, and beside that on their cells."""

from __future__ import annotations

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from kernproof.claim.expr import Expr
from kernproof.code.tracing import conditions, operators
from kernproof.code.tracing.array import DIMENSION, Cells, Size
from kernproof.code.tracing.executed import is_called_by_gpytorch
from kernproof.code.tracing.pytorch import aten
from kernproof.code.tracing.pytorch.calls import Call, changed, tensors_in
from kernproof.code.tracing.pytorch.memory import Memory, dtype_of, storage_of
from kernproof.code.tracing.pytorch.networks import Networks
from kernproof.code.tracing.session import UntraceableError, current

SELECTS = "it selects entries by their values"
_OPEN_END = 2**62  # PyTorch writes the end of `a[1:]` as the greatest integer
_BY_POSITION = ("select", "slice", "unbind", "split", "split_with_sizes", "unfold", "as_strided")
_COPIES = ("_to_copy", "copy")
_KNOWN = (aten.ENTRYWISE, aten.MOVES, aten.OTHERS, _COPIES)


class Interpreter:
    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.memory = Memory(weights)
        self.networks = Networks(self.memory)
        self._factored: dict[int, tuple[Any, Cells]] = {}  # Cholesky factors, with their matrices

    def is_symbolic(self, tensor: Any) -> bool:
        is_unknown = bool(self.memory.unknown_among([tensor]))
        return is_unknown or self.memory.holds(tensor) or self.networks.holds(tensor)

    def read(self, tensor: Any) -> Cells:
        if storage_of(tensor) in self.memory.masks:
            raise UntraceableError(SELECTS)
        return self._read_selected(tensor)

    def _read_selected(self, tensor: Any) -> Cells:
        self.networks.expand(tensor)
        return self.memory.read(tensor)

    def run(self, step: Call) -> Any:
        if step.is_view:
            self._note_view(step)
            result = step.run()
            if step.name == "lift_fresh":  # what torch.tensor(...) has just made
                self.memory.add_fresh(result)
            if step.tensors[0].is_sparse and self.is_symbolic(step.tensors[0]):
                self._view_of_sparse(step, result)
            return result
        if torch.Tag.nondeterministic_seeded in step.operator.tags:
            raise UntraceableError("it draws random numbers")
        if not all(map(self.memory.is_fresh, step.written)):
            raise UntraceableError("it keeps state between calls")
        result = self._computed(step)
        for tensor in tensors_in(result):
            self.memory.add_fresh(tensor)
        return result

    def _computed(self, step: Call) -> Any:
        if step.name in aten.BY_SHAPE:
            if any(storage_of(each) in self.memory.masks for each in step.tensors):
                raise UntraceableError(SELECTS)
            return step.run()
        is_symbolic = any(map(self.is_symbolic, step.tensors))
        if operator := self.memory.unknown_among(step.tensors):
            if self._is_factor_squared(step):
                return self._stored(step.run(), self._factored[storage_of(step.tensors[0])][1])
            for tensor in step.written:
                self._factored.pop(storage_of(tensor), None)
            return self._unknown(step, operator)
        if is_symbolic and (result := self.networks.follow(step)) is not None:
            self._mark_unknown([*tensors_in(result)][1:], step.operator.name())
            return result
        current().unknowns.read |= self.memory.weights_among(step.tensors)
        if not is_symbolic:
            return step.run()
        if step.name == "_local_scalar_dense":
            return self._number(step)
        if step.name == "equal":
            return self._are_equal(step)
        if step.name == "linalg_cholesky_ex":
            return self._factor(step)
        if not any(step.name in table for table in _KNOWN):
            return self._unknown(step, step.operator.name())
        for tensor in step.written:
            self.networks.expand(tensor)
            self.networks.forget(tensor)
            self.memory.prepare_write(tensor)
        if step.name in aten.ENTRYWISE:
            return self._entrywise(step)
        if step.name in _COPIES:
            return self._converted(step)
        if step.name in aten.MOVES:
            return self._moved(step)
        given = SimpleNamespace(**step.with_tensors(self.read))
        if hasattr(given, "self") and getattr(given, "dtype", None):
            source = dtype_of(step.arguments["self"].dtype)
            given.self = operators.convert(given.self, dtype_of(given.dtype), source)
        cells = aten.OTHERS[step.name](given)
        if not isinstance(result := step.run(), tuple):
            return self._stored(result, cells)
        self._mark_unknown([*result[1:]], f"{step.operator.name()} for a position")
        return self._stored(result[0], cells), *result[1:]

    def _unknown(self, step: Call, operator: str) -> Any:
        """Libraries fill caches that the result does not need, so this is no refusal yet."""
        tags = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        if step.name != "index" and tags.intersection(step.operator.tags):
            raise UntraceableError(f"it uses the operator {operator}")
        try:
            result = step.run()
        except RuntimeError:  # the real values need not suit it
            raise UntraceableError(f"it uses the operator {operator}") from None
        is_selection = any(each.dtype == torch.bool for each in step.tensors[1:])
        if not [*tensors_in(result)] or (step.name == "index" and is_selection):
            raise UntraceableError(f"it uses the operator {operator}")
        self._mark_unknown([*tensors_in(result), *step.written], operator)
        return result

    def _mark_unknown(self, tensors: list[Any], operator: str) -> None:
        self.memory.unknown.update(dict.fromkeys(map(storage_of, tensors), operator))

    def _factor(self, step: Call) -> Any:
        """GPyTorch multiplies kernels by their factors L, of which only L @ L.T is followed."""
        matrix = step.arguments["self"]
        factor, failures = step.run(self=torch.eye(matrix.shape[-1]).to(matrix).expand_as(matrix))
        self._mark_unknown([factor], step.operator.name())
        if not step.arguments["upper"]:
            self._factored[storage_of(factor)] = factor, self.read(matrix)
        return factor, failures

    def _is_factor_squared(self, step: Call) -> bool:
        if step.name not in ("mm", "bmm") or storage_of(step.tensors[0]) not in self._factored:
            return False
        factor, _ = self._factored[storage_of(step.tensors[0])]
        return bool(step.tensors[0].is_set_to(factor) and step.tensors[1].mT.is_set_to(factor))

    def _stored(self, result: Any, cells: Any) -> Any:
        self.memory.write(result, operators.convert(cells, dtype_of(result.dtype)))
        return result

    def _entrywise(self, step: Call) -> Any:
        masks = [self.memory.masks.get(storage_of(each)) for each in step.tensors if each.ndim]
        mask = next((each for each in masks if each is not None), None)
        if mask is not None and any(m is None or not np.array_equal(m, mask) for m in masks):
            raise UntraceableError(SELECTS)
        given = step.with_tensors(self.read if mask is None else self._read_selected)
        given.pop("out", None)
        result = step.run()
        if step.name.startswith("bitwise") and result.dtype != torch.bool:
            raise UntraceableError("it works on the bits of a number")
        if (dtype := _operand_dtype(step, result)) is not None:
            for name in given.keys() & {"self", "other", "min", "max"}:
                if given[name] is not None:
                    given[name] = operators.convert(given[name], dtype)
        self._stored(result, aten.ENTRYWISE[step.name](*given.values()))
        if mask is not None:
            self.memory.masks[storage_of(result)] = mask
        return result

    def _converted(self, step: Call) -> Any:
        source = step.arguments["src" if step.name == "copy" else "self"]
        cells, result = self.read(source), step.run()
        converted = operators.convert(cells, dtype_of(result.dtype), dtype_of(source.dtype))
        self.memory.write(result, converted)
        return result

    def _moved(self, step: Call) -> Any:
        names, given = aten.MOVES[step.name], step.arguments
        if any(given.get(name) for name in aten.COMPUTING_OPTIONS) or "out" in given:
            raise UntraceableError(f"it uses the operator {step.operator.name()} to compute")
        indices = [*tensors_in([value for name, value in given.items() if name not in names])]
        if any(map(self._varies, indices)):
            return self._indexed_by_value(step)
        data = [*tensors_in([given[name] for name in names])]
        if step.name not in ("cat", "stack"):
            current().note_counting(max(data[0].shape, default=0))
            current().positions.used(*(each.max().item() for each in indices if each.numel()))

        def move(*positions: Any) -> Any:
            tensors = map(torch.tensor, positions)
            return step.run(
                **{name: changed(given[name], lambda _: next(tensors)) for name in names}
            )

        cells = operators.moved(move, *map(self.read, data))
        return self._stored(step.run(), cells)

    def _varies(self, tensor: Any) -> bool:
        return self.is_symbolic(tensor) and any(
            isinstance(cell, Expr) for cell in self.read(tensor).flat
        )

    def _indexed_by_value(self, step: Call) -> Any:
        given, table = step.arguments, self.read(step.arguments["self"])
        if [getattr(each, "dtype", None) for each in given.get("indices", ())] == [torch.bool]:
            return self._masked(step, table, self.read(given["indices"][0]))
        if step.name == "index":
            cells = _indexed(table, given["indices"], self.read)
        elif step.name == "index_select":
            rows = operators.lookup(
                np.moveaxis(table, given["dim"], 0), [self.read(given["index"])]
            )
            cells = np.moveaxis(rows, 0, given["dim"])
        elif step.name == "gather":
            places: list[Any] = [*np.indices(given["index"].shape)]
            places[given["dim"]] = self.read(given["index"])
            cells = operators.lookup(table, places)
        else:
            raise UntraceableError(SELECTS)
        return self._stored(step.run(), cells)

    def _masked(self, step: Call, table: Cells, mask: Cells) -> Any:
        target = step.arguments["self"]
        if mask.shape != table.shape:
            raise UntraceableError(SELECTS)
        if step.name == "index":
            selection = target.flatten().clone()
            self.memory.masks[storage_of(selection)] = mask
            return self._stored(selection, table.ravel())
        values = step.arguments["values"]
        if np.array_equal(self.memory.masks.get(storage_of(values), ()), mask):
            new = self._read_selected(values).reshape(table.shape)
        elif values.ndim == 0:
            new = self.read(values)
        else:
            raise UntraceableError(SELECTS)
        result = target if step.written else target.clone()
        return self._stored(result, operators.entrywise("where", mask, new, table))

    def _number(self, step: Call) -> Any:
        """Takes the branch that the real run takes. The checker must show that all inputs do."""
        value, cell = step.run(), self.read(step.arguments["self"]).item()
        if not isinstance(cell, Expr):
            return type(value)(cell)
        if not isinstance(value, bool):
            raise UntraceableError(f"it turns a value into a Python {type(value).__name__}")
        conditions.require(cell, value)
        return value

    def _are_equal(self, step: Call) -> bool:
        """Of the two batches it is false in k(X, Z) and true in k(X, X): both are traced."""
        left, right = (self.read(each) for each in step.tensors)
        if left.shape != right.shape or np.array_equal(left, right):
            return bool(left.shape == right.shape)
        if is_called_by_gpytorch():
            return False  # GPyTorch asks only for a short cut, which k(X, X) follows
        outcome = bool(step.run())
        tests = operators.entrywise("==", left, right)
        conditions.require(operators.reduction("all", tests).item(), outcome)
        return outcome

    def _view_of_sparse(self, step: Call, result: Any) -> None:
        """It shares no storage that would tell its cells."""
        if step.name in ("t", "transpose") and result.ndim == 2 and not step.written:
            is_swap = step.name == "t" or (step.arguments["dim0"] - step.arguments["dim1"]) % 2
            cells = self.read(step.tensors[0])
            self.memory.write(result, cells.T if is_swap else cells)
        elif result.is_sparse or not self.memory.is_fresh(result):  # not one that it was made of
            self._mark_unknown([result], step.operator.name())

    def _note_view(self, step: Call) -> None:
        tensor, given, session = step.tensors[0], step.arguments, current()
        if storage_of(tensor) in self.memory.masks and step.name not in ("detach", "alias"):
            raise UntraceableError(SELECTS)
        if step.name not in _BY_POSITION or not self.is_symbolic(tensor):
            return
        length = tensor.shape[given.get("dim") or 0] if tensor.ndim else 0
        ends = [abs(given.get(name) or 0) for name in ("start", "end", "split_size")]
        ends = [end for end in ends if 0 < end < _OPEN_END]
        if step.name != "slice" or ends or given["step"] != 1:
            session.note_counting(length)
        # X[:1000] is all of a small batch, and not all of a large one.
        if length in session.sizes and any(end > length for end in ends):
            Size(length, session.sizes.get(length, DIMENSION)).refuse()


def _operand_dtype(step: Call, result: Any) -> np.dtype[Any] | None:
    """The integer type that the operands are converted to first, where there is one."""
    dtype = result.dtype
    if step.name in ("lt", "le", "gt", "ge", "eq", "ne"):
        dtype = torch.result_type(step.arguments["self"], step.arguments["other"])
    return None if dtype.is_floating_point or dtype == torch.bool else dtype_of(dtype)


def _indexed(table: Cells, indices: list[Any], read: Any) -> Cells:
    axes = [axis for axis, each in enumerate(indices) if each is not None]
    if any(indices[axis].dtype in (torch.bool, torch.uint8) for axis in axes):
        raise UntraceableError(SELECTS)
    front = np.moveaxis(table, axes, range(len(axes)))
    cells = operators.lookup(front, [read(indices[axis]) for axis in axes])
    count = cells.ndim - table.ndim + len(axes)
    start = axes[0] if axes[-1] - axes[0] < len(axes) else 0  # adjacent indices stay in place
    return np.moveaxis(cells, range(count), range(start, start + count))
