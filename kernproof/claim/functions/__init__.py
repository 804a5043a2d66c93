"""The functions of the language, and the other names that people use for them."""

from __future__ import annotations

from collections.abc import Callable

from kernproof.claim.arrays import ARRAY_OPERATIONS, MATRIX_ARITY
from kernproof.claim.binders import BINDERS
from kernproof.claim.expr import PI, Expr, call
from kernproof.claim.functions.elementary import ELEMENTARY
from kernproof.claim.functions.hypergeometric import HYPERGEOMETRIC
from kernproof.claim.functions.special import SPECIAL

FUNCTIONS = {function.name: function for function in (*ELEMENTARY, *SPECIAL, *HYPERGEOMETRIC)}

# With the operations on whole vectors, and `where`.
ARITY: dict[str, tuple[int, ...]] = {
    **{name: (function.arity,) for name, function in FUNCTIONS.items()},
    **dict.fromkeys(["sum", "prod"], (1, 4)),
    "integral": (4,),
    **dict.fromkeys(["dot", "delta", "greatcircle"], (2,)),
    **dict.fromkeys(["norm", "min", "max"], (1, 2)),
    "where": (3,),
    "diff": (2, 3, 4, 5),
    **{name: (arity,) for name, arity in MATRIX_ARITY.items()},
}
SYNONYMS = {other: name for name, function in FUNCTIONS.items() for other in function.synonyms}
SYNONYMS |= {"inner": "dot", "δ": "delta"}

# This list never grows: a stored claim may use any other name for a parameter or an unknown.
_RESERVED = (
    "abs sign floor sqrt exp log sin cos tan asin acos atan sinh cosh tanh asinh sinc erf erfc "
    "gamma factorial binomial besselj besseli besselk gcd lcm sum prod dot delta norm min max where"
)
RESERVED = frozenset(_RESERVED.split())

# Functions that read as a short formula in the others.
ABBREVIATIONS: dict[str, tuple[int, Callable[..., Expr]]] = {
    "pow": (2, lambda base, exponent: base**exponent),
    "power": (2, lambda base, exponent: base**exponent),
    "square": (1, lambda t: t**2),
    "log1p": (1, lambda t: call("log", 1 + t)),
    "expm1": (1, lambda t: call("exp", t) - 1),
    "np.sinc": (1, lambda t: call("sinc", PI * t)),
}

MODULES = frozenset(["np", "numpy", "math", "scipy", "sp", "sympy", "special", "linalg"])


def is_reduction(node: Expr) -> bool:
    """Whether the node makes one number of whole vectors."""
    if node.op in ("min", "max"):
        return len(node.args) == 1
    return node.op in (
        "greatcircle",
        "dot",
        "sum",
        "prod",
        "norm",
        "delta",
        "kernel",
        "function",
        *BINDERS,
    )


def is_entrywise(node: Expr) -> bool:
    """Whether entry i of the node's value depends on entry i of its operands alone."""
    if node.op in ARRAY_OPERATIONS or node.op == "diff":
        return False
    return not is_reduction(node) and node.op not in ("@", "list", "index", "slice", "map", "psd")


def in_sums(node: Expr) -> Expr:
    """A dot product or a norm, by its definition."""
    first, last = node.args[0], node.args[-1]
    if node.op == "dot":
        return call("sum", first * last)
    if len(node.args) == 1:
        return call("sqrt", call("sum", first**2))
    if last.op == "inf":
        return call("max", call("abs", first))
    return call("sum", call("abs", first) ** last) ** (1 / last)
