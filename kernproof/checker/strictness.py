"""Reads off a proof that has been replayed whether its kernel is strictly positive definite.

Each step gets a grade, from its rule and the grades of its premises.

    psd        STRICT: w'Kw > 0 at distinct points. SEPARATES: k(x,x) + k(z,z) > 2k(x,z) for x != z.
    cnd        SEPARATES: 2k(x,z) > k(x,x) + k(z,z) for x != z.
    series     STRICT: all coefficients are > 0. SEPARATES: the linear one is.
    monotone   STRICT: a mixture of exponentials with a density. SEPARATES: it is not constant.
    bernstein  SEPARATES: it is not constant.
    radial     STRICT: so is the kernel.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kernproof.checker.algebra.calculus import derivative, interior, require_continuous, slope
from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import UnprovedError, insist
from kernproof.checker.judgements import BERNSTEIN, CND, MONOTONE, PSD, SERIES
from kernproof.checker.matrices import is_definite
from kernproof.checker.rules.closure import MAX_GRAM_POINTS
from kernproof.checker.rules.mixtures import over_a_fixed_range
from kernproof.checker.rules.sphere import sphere_dimension
from kernproof.checker.steps import Step
from kernproof.claim.binders import INTEGRAL, PRODUCT, is_infinite
from kernproof.claim.expr import ZERO, Expr, X, Z, at, call, number
from kernproof.claim.functions import FUNCTIONS

NOTHING, SEPARATES, STRICT = range(3)
NOT_STRICT = "it is valid, but its proof does not show that it is strict"


@dataclass(frozen=True)
class Graded:
    """A step, with its premises and what is known of them."""

    context: Context
    step: Step
    premises: tuple[Graded, ...]
    grade: int = NOTHING

    def datum(self, name: str) -> Any:
        return self.step.data.get(name, ZERO)

    def holds(self, *comparisons: Expr) -> bool:
        return all(map(self.context.holds, comparisons))

    @property
    def best(self) -> int:
        return max((premise.grade for premise in self.premises), default=NOTHING)

    @property
    def worst(self) -> int:
        return min((premise.grade for premise in self.premises), default=NOTHING)

    @property
    def is_positive(self) -> bool:
        """On the diagonal; for a function, throughout."""
        kind, value = self.step.kind, self.step.states
        if self.grade == STRICT and kind != SERIES:
            return True
        return self.holds(
            at(value, *([X, X] if kind == PSD else [1 if kind == MONOTONE else 0])) > 0
        )

    def is_one_to_one(self, name: str = "phi") -> bool:
        return is_one_to_one(self.context, self.datum(name))


def strict_steps(root: Context, steps: Sequence[Step]) -> dict[int, str]:
    """Why each strict step is so, by its number. Raises UnprovedError unless the last one is."""
    graded: list[Graded] = []
    reasons = {}
    for step in steps:
        node = Graded(root.within(step.scope), step, tuple(graded[n - 1] for n in step.premises))
        grade, reason = max(_grades(node), key=lambda each: each[0], default=(NOTHING, ""))
        graded.append(Graded(node.context, step, node.premises, grade))
        if grade == STRICT and step.kind == PSD:
            reasons[len(graded)] = reason
    if len(steps) not in reasons:
        insist(_has_definite_gram_matrix(graded[-1]), NOT_STRICT)
        reasons[len(steps)] = "its Gram matrix on the whole domain is definite"
    return reasons


def _grades(node: Graded) -> Iterator[tuple[int, str]]:
    for rules, criterion in _CRITERIA:
        if node.step.rule in rules.split():
            with suppress(UnprovedError):
                yield criterion(node), " ".join((criterion.__doc__ or "").split())
    if not node.step.kind.of_kernels:
        with suppress(UnprovedError):
            yield _of_function(node), ""


def _of_function(node: Graded) -> int:
    kind, g = node.step.kind, node.step.states
    if kind == SERIES:
        return SEPARATES * node.holds(at(derivative(g), 0) > 0)
    varies = node.holds(call("!=", at(g, 1), at(g, 4)))
    if not varies and kind in (MONOTONE, BERNSTEIN):
        varies = node.holds(call("!=", at(slope(interior(node.context), g), 1), 0))
    # From the plane on, a radial function that is not constant is strict. Sun (1993).
    return varies * (STRICT if kind.dimension > 1 else NOTHING if kind.dimension else SEPARATES)


def _has_definite_gram_matrix(node: Graded) -> bool:
    points = node.context.scope.domain.finite_points(MAX_GRAM_POINTS) or []
    places, kernel = [call("list", *map(number, point)) for point in points], node.step.states
    gram = [[node.context.term(at(kernel, x, z)) for z in places] for x in places]
    return bool(gram) and node.step.kind == PSD and is_definite(node.context, gram)


def is_one_to_one(context: Context, phi: Expr) -> bool:
    if phi == X or not phi.points:
        return phi == X
    varying = [arg for arg in phi.args if arg.points]
    if len(varying) == 1 and _is_invertible(context, phi, varying[0]):
        return is_one_to_one(context, varying[0])
    if phi.op == "list" and X in phi.args:
        return True
    gap, apart = (call("sum", each**2) > 0 for each in (phi - at(phi, Z), X - Z))
    if context.given(apart).holds(gap):
        return True
    with suppress(UnprovedError):  # by Rolle's theorem
        require_continuous(context, phi)
        inside = interior(context)
        return not context.shape(phi) and inside.holds(call("!=", slope(inside, phi), 0))
    return False


def _is_invertible(context: Context, node: Expr, inner: Expr) -> bool:
    """Whether the node is one to one as a function of this operand."""
    others = [arg for arg in node.args if arg is not inner]
    if node.op in ("*", "/"):
        return all(context.holds(call("!=", each, 0)) for each in others)
    if node.op == "^" and inner is node.args[0]:
        return context.holds(inner >= 0) and context.holds(call("!=", node.args[1], 0))
    if node.op == "@":
        core = others[0]
        while core.op in ("inv", "sqrtm", "transpose"):
            core = core.args[0]
        return core.op == "array" and core.data.kind == "definite"
    function = FUNCTIONS.get(node.op)
    return node.op in ("+", "neg") or bool(function and function.arity == 1 and function.rising)


# The criteria. A docstring is the reason that a proof shows.

_CRITERIA: list[tuple[str, Callable[[Graded], int]]] = []


def _for(rules: str) -> Callable[[Callable[[Graded], int]], None]:
    return lambda criterion: _CRITERIA.append((rules, criterion))


@_for("plus")
def _sum(node: Graded) -> int:
    """one summand is"""
    return node.best


@_for("scale dilate")
def _scaled(node: Graded) -> int:
    """the factor is not 0"""
    return node.best * node.holds(node.datum("factor") > 0)


@_for("cases lower_dimension")
def _each(node: Graded) -> int:
    """it is so in each case"""
    return node.worst


@_for("negate")
def _negated(node: Graded) -> int:
    return min(node.best, SEPARATES)


@_for("times")
def _product(node: Graded) -> int:
    """one factor is strict, and the others are positive on the diagonal"""
    is_kept = node.step.kind == MONOTONE or (node.best == STRICT and node.step.kind != SERIES)
    return node.best * (is_kept and all(premise.is_positive for premise in node.premises))


@_for("power")
def _power(node: Graded) -> int:
    """its factors are"""
    is_kept = node.best == STRICT and node.step.kind != SERIES
    return STRICT * (is_kept and node.holds(node.datum("exponent") > 0))


@_for("conjugate")
def _conjugated(node: Graded) -> int:
    """f is nowhere 0"""
    return STRICT * (node.best == STRICT and node.holds(call("!=", node.datum("f"), 0)))


@_for("compose")
def _composed(node: Graded) -> int:
    """the map is one to one"""
    return node.best and node.best * node.is_one_to_one()


@_for("isotropic")
def _radial(node: Graded) -> int:
    """its spectrum is not confined to isolated frequencies"""
    return STRICT * (node.best == STRICT and node.is_one_to_one())


@_for("product_of_entries")
def _tensor_product(node: Graded) -> int:
    """it is so in each entry"""
    return STRICT * (node.best == STRICT and node.is_one_to_one())


@_for("sum_of_entries")
def _summed(node: Graded) -> int:
    return SEPARATES * bool(node.best and node.is_one_to_one())


@_for("inner_product squared_distance planar_norm common_divisors")
def _embedding(node: Graded) -> int:
    return SEPARATES * node.is_one_to_one()


@_for("rank_one")
def _one_feature(node: Graded) -> int:
    return SEPARATES * node.is_one_to_one("f")


@_for("white_noise")
def _noise(node: Graded) -> int:
    """at distinct points it is the identity"""
    return STRICT * node.is_one_to_one()


@_for("varying_noise")
def _varying_noise(node: Graded) -> int:
    """its diagonal is positive"""
    return STRICT * node.holds(node.datum("variance") > 0)


@_for("minimum")
def _minimum(node: Graded) -> int:
    """the indicators of different intervals are independent"""
    return node.is_one_to_one() * (STRICT if node.holds(node.datum("phi") > 0) else SEPARATES)


@_for("markov")
def _markov(node: Graded) -> int:
    """u/v is positive and one to one"""
    u, v = node.datum("u"), node.datum("v")
    return STRICT * (node.holds(u > 0, v > 0) and is_one_to_one(node.context, u / v))


@_for("autoregression")
def _autoregression(node: Graded) -> int:
    """its spectral density is positive"""
    return STRICT * (node.holds(node.datum("base") ** 2 < 1) and node.is_one_to_one())


@_for("herglotz")
def _moving_average(node: Graded) -> int:
    """its spectral density is not 0"""
    return STRICT * (node.holds(at(node.datum("g"), 0) > 0) and node.is_one_to_one())


@_for("series")
def _series(node: Graded) -> int:
    """its features tell the points apart"""
    function, inner = node.premises
    if node.step.kind == PSD and function.grade == STRICT and inner.grade:
        return STRICT
    return inner.grade * bool(function.grade) if node.step.kind != SERIES else NOTHING


@_for("schoenberg geometric")
def _gaussian(node: Graded) -> int:
    """it is the Gaussian of distinct points of a Hilbert space"""
    base = node.step.data.get("base")
    decays = not isinstance(base, Expr) or node.holds(base > 0, base < 1)
    return (STRICT if node.step.kind == PSD else SEPARATES) * bool(node.best and decays)


@_for("monotone_of")
def _mixture_of_gaussians(node: Graded) -> int:
    """it mixes exponentials that tell the points apart (Micchelli)"""
    function, inner = node.premises
    if node.step.kind != PSD:
        return min(node.worst, SEPARATES)
    is_cauchy = function.grade == STRICT and inner.step.rule == "additive"
    return STRICT * bool(node.worst or (is_cauchy and inner.is_one_to_one("f")))


@_for("bernstein_of")
def _bernstein(node: Graded) -> int:
    return min(node.worst, SEPARATES)


@_for("every_dimension")
def _every_dimension(node: Graded) -> int:
    return STRICT * bool(node.best)


@_for("polya")
def _polya(node: Graded) -> int:
    g = node.step.states
    return STRICT * node.holds(at(g, 0) > at(g, 1))


@_for("bochner compact_spectrum montee euclid_hat")
def _decaying(node: Graded) -> int:
    # The spectrum of a function that tends to 0 has no atoms.
    return STRICT * node.holds(at(node.step.states, 0) > 0)


@_for("geodesic geodesic_spherical geodesic_askey")
def _on_a_sphere(node: Graded) -> int:
    """all its Gegenbauer coefficients are positive (Gneiting)"""
    is_in_space = all(each.step.kind.dimension >= 3 and each.is_positive for each in node.premises)
    return STRICT * (is_in_space and sphere_dimension(node.context) <= 3)


@_for("known")
def _known(node: Graded) -> int:
    name, a, kind = node.datum("name"), node.datum("a"), node.step.kind
    if kind == SERIES:
        return STRICT * (name == "exp" or (name == "binomial" and node.holds(a > 0)))
    if kind == MONOTONE:
        return STRICT * (name in ("power", "matern", "beta") and node.holds(a > 0))
    if kind == BERNSTEIN:
        return SEPARATES * (name == "power" and node.holds(a > 0))
    return STRICT * (name in ("askey", "sinc") or (name == "besselj" and node.holds(2 * a > -1)))


@_for("mixture")
def _mixture(node: Graded) -> int:
    """each kernel of the mixture is strict, and has a positive weight"""
    total = node.datum("total")
    low, high = total.args[2:]
    is_inhabited = is_infinite(low) or is_infinite(high)
    is_inhabited = is_inhabited or node.holds(
        low < high if total.op == INTEGRAL else low + 1 <= high
    )
    if total.op == PRODUCT or not is_inhabited or node.step.kind not in (PSD, CND, MONOTONE):
        return NOTHING
    inside, _ = over_a_fixed_range(node.context, total)
    grade = min(node.best, SEPARATES) if node.step.kind == MONOTONE else node.best
    return grade * ("weight" not in node.step.data or inside.holds(node.datum("weight") > 0))


@_for("mixture")
def _moments(node: Graded) -> int:
    """different powers of t are independent"""
    if node.step.data.get("row") != "gamma" or node.step.kind != PSD:
        return NOTHING
    (u,) = node.datum("arguments").args
    is_additive = node.context.equal(2 * u, at(u, X, X) + at(u, Z, Z))
    return STRICT * (is_additive and is_one_to_one(node.context, at(u, X, X)))
