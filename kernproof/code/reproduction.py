"""Writes a few lines of Python that show a failure again, without kernproof."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from kernproof.claim.claim import Claim
from kernproof.claim.expr import Expr
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.functions.record import Function
from kernproof.code.fuzzing.blocks import scalar_source
from kernproof.code.fuzzing.calling import Convention
from kernproof.code.fuzzing.failure import CodeFailure
from kernproof.code.libraries.adapted import CallSource
from kernproof.code.libraries.ranges import gathered
from kernproof.code.literals import assignment
from kernproof.code.preparation import Prepared
from kernproof.engine.verdict import Witness
from kernproof.numeric.scalar_claims import scalar_claim

FINE = Fraction(1, 10**12)  # of w'Kw, for weights of size 1
_IMPORTS = {
    "torch": "import torch",
    "jax": "import jax.numpy as jnp",
    "tensorflow": "import tensorflow as tf",
}
_AGREE = "np.testing.assert_allclose({}, {}, rtol=1e-7)"
# Each ends in a line that fails. `gram(A, B)` is the matrix for two lists of points.
_TESTS = {
    "form": "K = gram(P, P)\nassert w @ K @ w >= 0, w @ K @ w",
    "form alone": "K = np.asarray({alone})\nassert w @ K @ w >= 0, w @ K @ w",
    "swap": "K = gram(P, P)\nassert K[0, 1] == K[1, 0], K",
    "pair": "K = gram(P[:1], P[1:])\nassert np.isfinite(K).all(), K",
    "batch": "K = gram(P, P)\nassert np.isfinite(K).all(), K",
    "again": _AGREE.format("gram(P, P)", "gram(P, P)"),
    "later": "K = gram(P, P)  # in a new process\nfor _ in range(100_000):\n    "
    + _AGREE.format("gram(P, P)", "K"),
    "reused": "a, b = {first}, {last}\n"
    + _AGREE.format("np.array({on_a_b})", "np.array({on_a_b})"),
    "refilled": "a, b, c = {first}, {last}, {first}\n{on_a_b}\nb[...] = a\n"
    + _AGREE.format("{on_a_b}", "{on_a_c}"),
    "same": "a, b, c = {first}, {first}, {first}\n" + _AGREE.format("{on_a_b}", "{on_c_c}"),
    "single": _AGREE.format("gram(P[:1], P[-1:])", "gram(P, P)[:1, -1:]"),
    "row": _AGREE.format("gram(P[-1:], P)", "gram(P, P)[-1:]"),
    "column": _AGREE.format("gram(P, P[-1:])", "gram(P, P)[:, -1:]"),
    "order": _AGREE.format("gram(P[::-1], P)", "gram(P, P)[::-1]"),
    "reversed": _AGREE.format("gram(P, P[::-1])", "gram(P, P)[:, ::-1]"),
    "alone": _AGREE.format("{alone}", "gram(P, P)"),
    "diagonal": _AGREE.format("{diagonal}", "np.diag({whole})"),
    "sizes": "i, j = (np.arange(size) % len(P) for size in {sizes})\n"
    + _AGREE.format("gram([P[k] for k in i], [P[k] for k in j])", "gram(P, P)[np.ix_(i, j)]"),
}


def reproduction(prepared: Prepared, failure: CodeFailure) -> str:
    if prepared.formula:
        values = gathered(prepared.adapted.ranges, failure.parameters)
        source = _formula_source(scalar_claim(prepared.formula, len(failure.points[0])), values)
        return _script(source, Convention("pairwise"), failure, False)
    adapted, conventions = prepared.adapted, prepared.target.conventions
    space = next(each for each in conventions if not each or each.dimension == failure.dimension)
    values = gathered(adapted.ranges, failure.parameters)
    has_alone = adapted.paths(values).alone is not None
    source = adapted.source(values)
    if conventions[space].library == "pytensor" and not adapted.libraries:
        source = CallSource(source.setup, *(f"{call}.eval()" for call in source[1:]))
    source = scalar_source(source, prepared.blocks) if prepared.blocks else source
    return _script(source, conventions[space], failure, has_alone)


def _script(
    source: CallSource, convention: Convention, failure: CodeFailure, has_alone: bool
) -> str:
    wrap, library = _wrapper(convention, failure.points), convention.library.partition(".")[0]
    lines = ["import numpy as np"]
    lines += [_IMPORTS[library]] if library in _IMPORTS else []
    if not any(
        line.startswith("def kernel") or line.endswith(" as kernel") for line in source.setup
    ):
        lines.append("# kernel = the kernel under test")
    lines += [*source.setup, *_points(convention, failure.points)]
    lines += [f"w = np.array({list(failure.weights)})"] * bool(failure.weights)
    if convention.style == "matrix":
        gram = f"np.asarray({source.cross.format(wrap.format('A'), wrap.format('B'))})"
        first, last = wrap.format("P"), wrap.format("P[::-1]")
    else:
        value = f"np.asarray({source.cross.format(wrap.format('a'), wrap.format('b'))}).item()"
        gram = f"np.array([[{value} for b in B] for a in A])"
        first, last = wrap.format("P[0]"), wrap.format("P[-1]")
    name, *sizes = failure.test.split() if failure.test.startswith("sizes") else [failure.test]
    test = _TESTS[name].format(
        first=first,
        last=last,
        on_a_b=source.cross.format("a", "b"),
        on_c_c=source.cross.format("c", "c"),
        on_a_c=source.cross.format("a", "c"),
        alone=source.alone.format(first),
        diagonal=source.diagonal.format(first),
        whole=source.alone.format(first) if has_alone else "gram(P, P)",
        sizes=f"({', '.join(sizes)})",
    )
    return "\n".join([*lines, *[f"gram = lambda A, B: {gram}"] * ("gram(" in test), test])


def _wrapper(convention: Convention, points: Sequence[Any]) -> str:
    if (convention.form, convention.library) == ("objects", "numpy"):
        return "np.array({})" if isinstance(convention.specimen(points), np.ndarray) else "{}"
    if convention.library.startswith("torch"):
        return f"torch.tensor({{}}, dtype={convention.library})"
    if convention.library.startswith("tensorflow"):
        return f"tf.constant({{}}, dtype=tf.{convention.library.partition('.')[2]})"
    if convention.library == "jax":
        return "jnp.array({})"
    if (convention.style, convention.form) == ("pairwise", "numbers"):
        return "{}" if convention.library == "integers" else "np.float64({})"
    return "np.array({})"


def _points(convention: Convention, points: Sequence[Any]) -> list[str]:
    if (convention.form, convention.library) == ("objects", "numpy"):
        return assignment("P", points)
    rows = np.array(points, dtype=int if convention.library == "integers" else float)
    return [f"P = {(rows[:, 0] if convention.form == 'numbers' else rows).tolist()}"]


@dataclass
class _Module:
    """Stands in for a module, so that a formula in its functions can be printed."""

    name: str

    def __getattr__(self, function: str) -> Any:
        import sympy

        return sympy.Function(f"{self.name}.{function}")


def _library_call(function: Function, parts: Sequence[str]) -> str:
    if isinstance(function.numpy, str):
        return f"{function.numpy}({', '.join(parts)})"
    import sympy

    return f"({function.in_numpy(_Module('np'), _Module('special'))(*map(sympy.Symbol, parts))})"


def _formula_source(claim: Claim, values: Any) -> CallSource:
    """The formula as a pairwise function on NumPy vectors."""
    text = _python(claim.formula, {name: np.asarray(each, float) for name, each in values.items()})
    imports = ["from scipy import special"] * ("special." in text)
    return CallSource((*imports, f"def kernel(x, z): return {text}"))


def formula_reproduction(claim: Claim, witness: Witness) -> str:
    test = {"negative": "form", "asymmetric": "swap", "undefined": "pair"}.get(witness.kind)
    if test is None:
        return ""
    failure = CodeFailure(witness.kind, test, witness.rows(), None, [*map(float, witness.weights)])
    claim = scalar_claim(claim, len(failure.points[0]))
    script = _script(
        _formula_source(claim, witness.parameters), Convention("pairwise"), failure, False
    )
    exact = isinstance(witness.value, Fraction | Decimal)
    fine = exact and abs(witness.value) < FINE * sum(map(abs, witness.weights)) ** 2
    return script + "\n# A fault this fine may need more digits than floats have." * fine


def _python(node: Expr, values: dict[str, Any]) -> str:
    op, parts = node.op, [_python(arg, values) for arg in node.args]
    if op in ("num", "param"):
        return f"({values[node.data]})" if op == "param" else repr(float(node.data))
    if op == "array":
        return f"np.array({values[node.data.name].tolist()})"
    if op == "entry":
        return f"{parts[0]}[{', '.join(f'int({each})' for each in parts[1:])}]"
    if not parts:
        return str(node.data or f"np.{op}")
    if op in ("index", "slice"):
        return f"np.atleast_1d({parts[0]})[{str(node).rpartition('[')[2]}"
    forms = {
        "neg": "(-{0})",
        "list": "np.array([{all}])",
        "^": "np.power({all})",
        "@": "np.dot({all})",
        "sinc": "np.sinc({0} / np.pi)",
        "norm": "np.linalg.norm(np.ravel({0})" + ", {1}" * (len(parts) == 2) + ")",
        **{name: f"np.{name}(np.int64({{0}}), np.int64({{1}}))" for name in ("gcd", "lcm")},
        **{name: f"np.linalg.{name}({{0}})" for name in ("inv", "det")},
        "eye": "np.eye(int({0}))",
        "delta": "np.array_equal({all})",
    }
    if op not in forms and op in FUNCTIONS and len(parts) == FUNCTIONS[op].arity:
        return _library_call(FUNCTIONS[op], parts)
    if op in forms or op.isalpha():
        return forms.get(op, f"np.{op}({{all}})").format(*parts, all=", ".join(parts))
    return f"({f' {op} '.join(parts)})"
