"""What a trace takes for granted, such as a test of the input. The checker must then show it."""

from __future__ import annotations

from collections.abc import Iterator

from kernproof.claim.expr import ONE, ZERO, Expr, call
from kernproof.code.tracing import scalar_ops
from kernproof.code.tracing.scalar_ops import Cell
from kernproof.code.tracing.session import UntraceableError, current

BRANCHES = "it branches on a value"
_SPREADS = {"max of": ("<", "<="), "min of": (">", ">=")}  # a bound on these holds for each operand


def require(test: Cell, outcome: bool = True) -> None:
    """The trace goes on as if the test had this outcome at all points, for all parameters."""
    test = test if outcome else scalar_ops.negation(test)
    if isinstance(test, Expr):
        current().conditions.update(dict.fromkeys(_conjuncts(scalar_ops.comparison(test))))
    elif not test:
        raise UntraceableError(BRANCHES)


def require_defined(value: Expr) -> None:
    if value.op != "point" and not (value.op == "index" and value.args[0].op == "point"):
        current().conditions[call("==", *[scalar_ops.as_expr(value)] * 2)] = None


def _conjuncts(comparison: Expr) -> Iterator[Expr]:
    left, right = comparison.args
    factors = [each for each in (left.args if left.op == "*" else [left]) if each != ONE]
    are_tests = all(each.op == "where" and each.args[1:] == (ONE, ZERO) for each in factors)
    if comparison.op == "==" and right == ONE and are_tests:
        for each in factors:
            yield from _conjuncts(each.args[0])
    elif comparison.op in _SPREADS.get(left.op, ()):
        for each in left.args:
            yield from _conjuncts(call(comparison.op, each, right))
    else:
        yield comparison
