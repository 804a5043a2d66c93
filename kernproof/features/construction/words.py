"""Writes out the map that a proof constructs, a numbered line for each kernel in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from kernproof.checker import UnprovedError
from kernproof.checker.algebra import Context, slope
from kernproof.checker.rules import PSD
from kernproof.claim import Claim, Expr
from kernproof.claim.expr import ONE, PI, X, at, call, number, parameter, substitute
from kernproof.features.construction.tree import Node
from kernproof.features.density_formula import density_formula
from kernproof.features.listing import Line
from kernproof.report.wording import Piece
from kernproof.samples import SAMPLING
from kernproof.symbolic.forms import product, tidy

Pieces = tuple[Piece, ...]


@dataclass(frozen=True)
class Family:
    """Features in x, for each value of some indices. Without terms, `over` says what they are."""

    terms: tuple[Expr, ...] = ()
    over: Pieces = ()

    def pieces(self) -> Pieces:
        listed = [piece for term in self.terms for piece in (" and ", term)][1:]
        return (*listed, *[", "] * bool(listed and self.over), *self.over)

    def also(self, *more: Piece) -> Family:
        return replace(self, over=(*self.over, *["; "] * bool(self.over), *more))


def in_words(*pieces: Piece) -> Family:
    return Family((), pieces)


class Writer:
    def __init__(self, claim: Claim) -> None:
        self._claim, self._taken = claim, {*claim.parameters, *claim.assumptions.symbols}
        self.lines: list[Line] = []

    def line(self, kernel: Expr, family: Family) -> str:
        self.lines.append((kernel, family.pieces()))
        return f"({len(self.lines)})"

    def cited(self, node: Node) -> str:
        return self.line(node.states, self.family(node))

    def index(self, name: str) -> Expr:
        """A name that nothing else has."""
        names = (name + str(count if count > 1 else "") for count in range(1, len(self._taken) + 2))
        self._taken.add(free := next(each for each in names if each not in self._taken))
        return parameter(free)

    def context(self, node: Node) -> Context:
        return Context(node.step.scope, SAMPLING)

    def family(self, node: Node) -> Family:
        if node.rule in ("isotropic", "monotone_of", "schoenberg", "conjugate", "scale"):
            with suppress(UnprovedError):
                return self._waves(node)
        if node.rule not in _FAMILIES:
            raise node.refusal()
        return _FAMILIES[node.rule](self, node)

    def _waves(self, node: Node) -> Family:
        size, frequency = node.step.scope.domain.dimension, parameter("#frequency")
        density = density_formula(self.context(node), node.states, frequency)
        w = self.index("w")
        phase, length = (w * X, w) if size == 1 else (call("dot", w, X), call("norm", w))
        space = "R" if size == 1 else f"R^{size}"
        over = ("for ", w, f" in {space}, with the spectral density ")
        return Family(_cos_and_sin(phase), (*over, substitute(density, {frequency: length})))

    def times(self, kernel: Expr, family: Family, factor: Expr) -> Family:
        if not family.terms:
            return in_words(factor, f" times the features of {self.line(kernel, family)}")
        return replace(family, terms=tuple(product([factor, each]) for each in family.terms))

    def decay(self, psi: Node, s: Expr) -> Family:
        """The features of exp(-s*psi)."""
        first = psi.premises[0] if psi.premises else psi
        match psi.rule:
            case "constant" | "additive":
                half = psi["f"] if psi.rule == "additive" else psi.states / 2
                return Family((call("exp", -product([s, half])),))
            case "squared_distance":
                w, is_vector = self.index("w"), self.context(psi).shape(psi["phi"])
                phase = call("dot", w, psi["phi"]) if is_vector else w * psi["phi"]
                law = "with independent normal entries" if is_vector else "normal"
                return Family(
                    _cos_and_sin(phase),
                    ("for ", w, f" {law} of variance ", product([number(2), s])),
                )
            case "scale":
                return self.decay(first, product([s, psi["factor"]]))
            case "plus":
                return self.products(
                    [(self._decayed(p, s), self.decay(p, s)) for p in psi.premises]
                )
            case "negate":
                n = self.index("k")
                return _tensor_powers(
                    self.cited(first), n, (call("sqrt", s**n / call("factorial", n)),)
                )
            case "bernstein_of":
                u, t = self.index("u"), self.index("t")
                laplace = call("exp", -product([s, at(first.states, t)]))
                inner = self.decay(psi.premises[1], u)
                return inner.also(
                    "for ", u, " >= 0, with the measure whose Laplace transform is ", laplace
                )
            case "planar_norm":
                w = self.index("w")
                over = ("for ", w, " in the plane, with the spectral measure of this kernel")
                return Family(_cos_and_sin(call("dot", w, psi["phi"])), over)
            case "sum_of_entries" | "compose":
                cited = self.line(self._decayed(first, s), self.decay(first, s))
                return _at_entries(psi, cited, "all products of a feature of")
        raise psi.refusal()

    def _decayed(self, psi: Node, s: Expr) -> Expr:
        return call("exp", -product([s, psi.states]))

    def products(self, parts: Sequence[tuple[Expr, Family]]) -> Family:
        plain = [f.terms[0] for _, f in parts if len(f.terms) == 1 and not f.over]
        others = [(k, f) for k, f in parts if len(f.terms) != 1 or f.over]
        if len(others) <= 1:
            kernel, family = others[0] if others else (ONE, Family((ONE,)))
            return self.times(kernel, family, product(plain)) if plain else family
        cited = _listed([self.line(*each) for each in parts])
        return in_words(f"all products of a feature of each of {cited}")


def _cos_and_sin(phase: Expr) -> tuple[Expr, ...]:
    return call("cos", phase), call("sin", phase)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _tensor_powers(cited: str, n: Expr, scale: Pieces) -> Family:
    return in_words(
        *scale, " times each product of ", n, f" features of {cited}, for ", n, " = 0, 1, 2, ..."
    )


def _at_entries(node: Node, cited: str, joined: str) -> Family:
    if node.rule == "compose":
        return in_words(f"the features of {cited} at ", node["phi"])
    return in_words(f"{joined} {cited} at each entry of ", node["phi"])


def _scaled(writer: Writer, node: Node) -> Family:
    factor = call("sqrt", node["factor"]) if node.rule == "scale" else node["f"]
    with suppress(UnprovedError):
        factor = tidy(writer.context(node), factor)
    return writer.times(node.premises[0].states, writer.family(node.premises[0]), factor)


def _series(writer: Writer, node: Node) -> Family:
    function, kernel = node.premises
    power, inner = (
        (kernel["factor"], kernel.premises[0]) if kernel.rule == "scale" else (ONE, kernel)
    )
    if function.is_exponential and inner.rule == "common_divisors":
        d = writer.index("d")
        name = (
            "sqrt(totient(d))"
            if power == ONE
            else f"the root of Jordan's totient of order {power} at d"
        )
        return in_words(
            name.replace("(d)", f"({d})"),
            " where ",
            d,
            " divides ",
            inner["phi"],
            ", else 0, for ",
            d,
            " = 1, 2, ...",
        )
    n, t = writer.index("k"), writer.index("t")
    if function.is_exponential:
        return _tensor_powers(writer.cited(kernel), n, (1 / call("sqrt", call("factorial", n)),))
    scale = ("the root of the coefficient of ", t**n, " in ", at(function.states, t))
    return _tensor_powers(writer.cited(kernel), n, scale)


def _monotone_of(writer: Writer, node: Node) -> Family:
    function, psi = node.premises
    t = writer.index("t")
    family = writer.decay(psi, t)
    with suppress(UnprovedError):
        weight = _bernstein_density(writer.context(function), function.states, t)
        return family.also(
            "for ", t, " >= 0", *(() if weight == ONE else (", with the weight ", weight))
        )
    law = at(function.states, writer.index("r"))
    return family.also("for ", t, " >= 0, with the measure whose Laplace transform is ", law)


def _bernstein_density(context: Context, g: Expr, t: Expr) -> Expr:
    """Of c*(x + a)^(-b), which is known by -g/g' being the line (x + a)/b."""
    line = tidy(context, -g / slope(context, g, X))
    b = tidy(context, 1 / slope(context, line, X))
    if b.points:
        raise UnprovedError("it is no power")
    a = tidy(context, b * at(line, 0))
    scale = tidy(context, at(g, 1) * (1 + a) ** b / call("gamma", b))
    factors = [t ** tidy(context, b - 1)] * (not context.equal(b, 1))
    return product([scale, *factors, *[call("exp", -product([a, t]))] * (not context.equal(a, 0))])


def _indicator(writer: Writer, node: Node) -> Family:
    t, is_plain = writer.index("t"), node.rule == "minimum" or node["v"] == ONE
    height = node["phi" if node.rule == "minimum" else "u"] if is_plain else node["u"] / node["v"]
    return Family(
        (call("where", t <= height, 1 if is_plain else node["v"], 0),), ("for ", t, " >= 0")
    )


def _radial(writer: Writer, node: Node) -> Family:
    w, is_vector = writer.index("w"), writer.context(node).shape(node["phi"])
    phase = call("dot", w, node["phi"]) if is_vector else w * node["phi"]
    over = ("for each frequency ", w, ", with the spectral measure of this kernel")
    return Family(_cos_and_sin(phase), over)


def _centred(writer: Writer, node: Node) -> Family:
    psi = node.premises[0]
    if psi.step.kind == PSD:
        cited, limit = writer.cited(psi), Pieces()
    else:
        s = writer.index("s")
        cited = writer.line(call("exp", -(s * psi.states)), writer.decay(psi, s))
        limit = (", over ", call("sqrt", s), ", in the limit as ", s, " tends to 0")
    if node.rule == "centre":
        return in_words(f"the features of {cited}, less their values at ", node["origin"], *limit)
    return in_words(
        f"the features of {cited} at ",
        node["maps"],
        ", added with the weights ",
        node["weights"],
        *limit,
    )


def _gneiting(writer: Writer, node: Node) -> Family:
    (function, psi), w, s = node.premises, writer.index("w"), writer.index("s")
    rate = call("norm", w) ** 2
    cited = writer.line(call("exp", -(rate * psi.states)), writer.decay(psi, rate))
    cos, sin = _cos_and_sin(2 * call("sqrt", s) * call("dot", w, node["phi"]))
    law = at(function.states, writer.index("r"))
    over = (
        "for each vector ",
        w,
        ", over the root of pi in each dimension, and ",
        s,
        " >= 0 with the measure whose Laplace transform is ",
        law,
    )
    return in_words(cos, " and ", sin, f" times the features of {cited}, ", *over)


def _assumed(_: Writer, node: Node) -> Family:
    unknown = node["unknown"]
    if unknown.op == "psd":
        return in_words(f"the entries of the root of {unknown.data} times ", node["phi"])
    return in_words(
        f"the features of {unknown.data}", *(() if node["phi"] == X else (" at ", node["phi"]))
    )


def _each_value(writer: Writer, node: Node) -> Family:
    v, is_plain = writer.index("v"), node.rule == "white_noise"
    same = call("delta", node["phi"] if is_plain else X, v)
    return Family(
        (same if is_plain else call("sqrt", node["variance"]) * same,), ("for each value ", v)
    )


def _autoregression(writer: Writer, node: Node) -> Family:
    w, r = writer.index("w"), node["base"]
    density = (1 - r**2) / (2 * PI * (1 - 2 * r * call("cos", w) + r**2))
    over = ("for each entry of ", w, " in [-pi,pi], with the spectral density ", density)
    return Family(_cos_and_sin(call("dot", w, node["phi"])), over)


def _mixture(writer: Writer, node: Node) -> Family:
    total = node["total"]
    if total.op == "prod over":
        raise node.refusal()
    _, variable, low, high = total.args
    over = (", for ", variable, " from ", low, " to ", high, ", with the weight ", node["weight"])
    return in_words(f"the features of {writer.cited(node.premises[0])}", *over)


def _integrals(writer: Writer, node: Node) -> Family:
    cited = writer.cited(node.premises[0])
    family = in_words("the integrals from ", node.start, f" to x of the features of {cited}")
    if writer.context(node).equal(node.kink, 0):
        return family
    t = writer.index("t")
    height = tidy(writer.context(node), call("sqrt", node.kink))
    step = call("where", t <= X, at(height, t), 0)
    return family.also("and ", step, ", for ", t, " >= ", node.start)


def _with_origin(writer: Writer, node: Node) -> Family:
    cited, size = writer.cited(node.premises[0]), call("sqrt", at(node.states, 0 * X, 0 * X))
    own = tidy(writer.context(node), size)
    return in_words(
        f"the features of {cited}, which are 0 at the origin; and ", own, " there alone"
    )


_FAMILIES: dict[str, Callable[[Writer, Node], Family]] = {
    "constant": lambda _, node: Family((call("sqrt", node.states),)),
    "rank_one": lambda _, node: Family((node["f"],)),
    "inner_product": lambda _, node: in_words("the entries of ", node["phi"]),
    "plane_wave": lambda _, node: Family(_cos_and_sin(node["f"])),
    "quadratic_form": lambda _, node: in_words(
        "the entries of ", node["features"], " times the root of ", node["matrix"]
    ),
    "gram_matrix": lambda *_: in_words(
        "the eigenvectors of its Gram matrix, times the roots of the eigenvalues"
    ),
    "assumed": _assumed,
    "plus": lambda writer, node: in_words(
        f"the features of {_listed([*map(writer.cited, node.premises)])}, side by side"
    ),
    "times": lambda writer, node: writer.products(
        [(p.states, writer.family(p)) for p in node.premises]
    ),
    "power": lambda writer, node: in_words(
        "each product of ", node["exponent"], f" features of {writer.cited(node.premises[0])}"
    ),
    "scale": _scaled,
    "conjugate": _scaled,
    **dict.fromkeys(
        ["compose", "sum_of_entries"],
        lambda writer, node: _at_entries(node, writer.cited(node.premises[0]), "the features of"),
    ),
    "product_of_entries": lambda writer, node: _at_entries(
        node, writer.cited(node.premises[0]), "all products of a feature of"
    ),
    "cases": lambda writer, node: in_words(
        f"those of {writer.cited(node.premises[0])} if ",
        node["condition"],
        f", and else those of {writer.cited(node.premises[1])}",
    ),
    "series": _series,
    "monotone_of": _monotone_of,
    "schoenberg": lambda writer, node: writer.decay(node.premises[0], ONE),
    "geometric": lambda writer, node: writer.decay(node.premises[0], -call("log", node["base"])),
    "gneiting": _gneiting,
    "centre": _centred,
    "combine": _centred,
    "minimum": _indicator,
    "markov": _indicator,
    "isotropic": _radial,
    "white_noise": _each_value,
    "varying_noise": _each_value,
    "gegenbauer": lambda _, node: in_words(
        "the spherical harmonics of degree ", node["degree"], ", all with one scale"
    ),
    "autoregression": _autoregression,
    "mixture": _mixture,
    "integrated": _integrals,
    "mixed_derivative": _integrals,
    "with_origin": _with_origin,
}


def written_out(claim: Claim, root: Node) -> tuple[Line, ...]:
    """Raises NoConstructionError, which names the step that has no explicit map."""
    writer = Writer(claim)
    writer.cited(root)
    return tuple(writer.lines)
