"""Conditions that hold for every entry or argument, assumed at those that a scope comes to use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from kernproof.checker.algebra.entries import is_generic
from kernproof.checker.algebra.normal_forms import NormalForms
from kernproof.checker.failure import UnprovedError
from kernproof.claim.arrays import arrays_in, entry
from kernproof.claim.expr import ZERO, Expr, at, walk
from kernproof.claim.functions import is_entrywise


class Conditions:
    def __init__(self, normal: NormalForms) -> None:
        self._normal = normal
        self._on_entries: list[Expr] = []
        self._on_arguments: list[Expr] = []
        self._assumed: set[Expr] = set()

    def add(self, condition: Expr) -> None:
        """Raises UnprovedError unless it is defined. One instance is assumed at once."""
        normal, shape = self._normal, self._normal.shape(condition)
        if condition.points:
            normal.assume(condition)
            self._on_arguments.append(condition)
        elif shape and self._acts_on_entries(condition):
            first = [ZERO] * len(shape)
            normal.assume(self._at_part(condition, lambda array: entry(array, *first)))
            if len(shape) == 1 and is_generic(shape):
                normal.assume(condition)
            self._on_entries.append(condition)
        else:
            for each in normal.entries(condition):
                normal.assume(each)

    def assume_at_part(self, array: Expr, part: Callable[[Expr], Expr]) -> None:
        """`part` takes an entry, a row or a slice that the array is known to have."""
        shape = self._normal.shape
        for condition in self._on_entries:
            if array.data in arrays_in(condition) and shape(condition) == shape(array):
                self._assume(self._at_part(condition, part))

    def assume_at_arguments(self, unknown: Expr) -> None:
        """The arguments are known to be defined."""
        for condition in self._on_arguments:
            if any(node.data == unknown.data for node in walk(condition)):
                for first, second in _orders(unknown.args, condition):
                    self._assume(at(condition, first, second))

    def _assume(self, instance: Expr) -> None:
        if instance not in self._assumed:
            self._assumed.add(instance)
            with suppress(UnprovedError):  # a fact that is left out can only cost a proof
                self._normal.assume(instance)

    def _acts_on_entries(self, node: Expr) -> bool:
        if node.op == "array" or not self._normal.shape(node):
            return True
        return is_entrywise(node) and all(map(self._acts_on_entries, node.args))

    def _at_part(self, node: Expr, part: Callable[[Expr], Expr]) -> Expr:
        if not self._normal.shape(node):
            return node
        if node.op == "array":
            return part(node)
        return node.with_args(self._at_part(arg, part) for arg in node.args)


def _orders(arguments: Sequence[Expr], condition: Expr) -> list[tuple[Expr, Expr]]:
    first, last = arguments[0], arguments[-1]
    if len(condition.points) == 1:
        return [(first, first), (last, last)]
    return [(first, last), (last, first)]
