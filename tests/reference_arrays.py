"""Matrices, unknown arrays and derivatives in mpmath, on top of the reference evaluator."""

from fractions import Fraction

import mpmath as mp
import numpy as np

from kernproof.claim import parse_expression
from tests.reference_evaluator import ENTRYWISE, entry_value, real

STEP = mp.mpf(10) ** -20  # of a central difference, at a precision of 120 digits


def _array(value):
    return np.array(value, dtype=object)


def _matrix(function):
    def applied(value):
        result = function(mp.matrix(value.tolist()))
        return result.tolist() if isinstance(result, mp.matrix) else result

    return applied


def _norm(vector, order=2):
    order = _array(order).item()
    sizes = [abs(each) for each in vector.flat]
    return (
        max(sizes) if order == mp.inf else mp.fsum(t**order for t in sizes) ** (1 / mp.mpf(order))
    )


OPERATIONS = {
    "list": lambda *parts: [part if part.size > 1 else part.item() for part in parts],
    "@": lambda left, right: np.atleast_1d(left) @ np.atleast_1d(right),
    "dot": lambda left, right: (left * right).sum(),
    "outer": np.outer,
    "transpose": np.transpose,
    "trace": np.trace,
    "diag": np.diag,
    "inv": _matrix(mp.inverse),
    "det": _matrix(mp.det),
    "eye": lambda size: np.eye(int(size.item()), dtype=int).astype(object),
    "entry": lambda table, *places: table[tuple(int(each.item()) for each in places)],
    "sum": np.sum,
    "prod": np.prod,
    "min": np.min,
    "max": np.max,
    "norm": _norm,
    "delta": lambda left, right: mp.mpf(bool((left == right).all())),
}


def value_of(node, names):
    """An array of mpmath's numbers. `names` has one for each point, parameter and unknown array."""
    op = node.op
    if op in ("point", "param", "bound", "array"):
        return _array(names[str(node.data)])
    if not node.args:
        return _array(real(node.data) if op == "num" else +getattr(mp, op))
    if op == "diff":
        return _derivative(node.args[0], node.args[1:], names)
    if op in ("sum over", "prod over"):
        body, variable, *ends = node.args
        low, high = (int(value_of(end, names).item()) for end in ends)
        terms = [value_of(body, names | {variable.data: mp.mpf(j)}) for j in range(low, high + 1)]
        return _array((np.sum if op == "sum over" else np.prod)(terms, axis=0))
    args = [value_of(each, names) for each in node.args]
    if op in ("index", "slice"):
        return _array(np.atleast_1d(args[0])[node.data if op == "index" else slice(*node.data)])
    if op == "where" or (op in ENTRYWISE and (op not in ("min", "max") or len(args) == 2)):
        return _array(np.frompyfunc(lambda *each: entry_value(op, each), len(args), 1)(*args))
    return _array(OPERATIONS[op](*args))


def _derivative(body, variables, names):
    """With an axis for each variable that is a vector."""
    if not variables:
        return value_of(body, names)
    variable = variables[0]
    point = variable.args[0].data if variable.op == "index" else variable.data

    def slope(index):
        shift = STEP * (np.arange(len(names[point])) == index).astype(int).astype(object)
        ahead, behind = (
            _derivative(body, variables[1:], names | {point: names[point] + sign * shift})
            for sign in (1, -1)
        )
        return _array((ahead - behind) / (2 * STEP)).squeeze()[()]

    places = [variable.data] if variable.op == "index" else range(len(names[point]))
    return _array([*map(slope, places)]).squeeze()


@mp.workdps(120)
def gram_at(claim, witness):
    """The Gram matrix of a verdict's witness, with its arrays and outputs."""
    names = {name: real(value) for name, value in witness.parameters.items()}
    names |= {name: value_of(parse_expression(t), {}) for name, t in witness.definitions.items()}
    points = [_array([real(Fraction(each)) for each in point]) for point in witness.points]
    names["dim(x)"] = mp.mpf(len(points[0]))

    def entry(i, j):
        block = value_of(claim.formula, names | {"x": points[i], "z": points[j]})
        return block[witness.outputs[i], witness.outputs[j]] if witness.outputs else block.item()

    return _array([[entry(i, j) for j in range(len(points))] for i in range(len(points))])
