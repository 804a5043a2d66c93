"""The classical functions from which the calculus of each cone starts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from kernproof.checker.algebra.context import Context
from kernproof.checker.failure import insist
from kernproof.checker.judgements import Conclusion, Cone, require_constant, rule
from kernproof.claim.expr import ZERO, Expr, parameter, substitute
from kernproof.claim.functions import FUNCTIONS
from kernproof.claim.parser import POINTS, Parser, parse_expression


@dataclass(frozen=True)
class Known:
    """g(x) lies in its cone wherever it is defined and `conditions` hold throughout the domain.

    `a` and `b` are its parameters, `a` an integer if `whole`, and `d` is the dimension.
    """

    formula: str
    conditions: tuple[str, ...] = ()
    whole: bool = False
    source: str = ""


_SSV = "Schilling, Song and Vondraček"

TABLE: dict[str, dict[str, Known]] = {
    "series": {
        "identity": Known("x"),
        "exp": Known("exp(x)"),
        **{name: Known(f"{name}(x)") for name, f in FUNCTIONS.items() if f.positive_series},
        "binomial": Known("(1-x)^(-a)", ("a >= 0", "x < 1"), source="the binomial series"),
        "root": Known(
            "1 - (1-x)^a", ("0 < a <= 1", "x <= 1"), source="the same, and Abel's theorem"
        ),
        "log": Known("-log(1-x)"),
        "tan": Known("tan(x)", ("2*x < pi",), source="DLMF 4.19.3"),
        "sec": Known("1/cos(x)", ("2*x < pi",), source="DLMF 4.19.5"),
        "besseli": Known("besseli(a,x)", whole=True, source="DLMF 10.25.2"),
    },
    "monotone": {
        "exp": Known("exp(-x)"),
        "power": Known("x^(-a)", ("a >= 0",), source=f"{_SSV}, chapter 1"),
        "matern": Known(
            "where(x == 0, 2^(a-1)*gamma(a), sqrt(x)^a*besselk(a, sqrt(x)))",
            ("a > 0",),
            source="DLMF 10.32.10 and 10.30.2",
        ),
        "rough matern": Known(
            "where(x == 0, 2^(a-1)*gamma(a), x^a*besselk(a,x))",
            ("0 < 2*a <= 1",),
            source="DLMF 10.32.8, for the order -a",
        ),
        "besselk": Known("besselk(a, sqrt(x))/sqrt(x)^a", source="DLMF 10.32.10"),
        "beta": Known("gamma(x)/gamma(x+a)", ("a >= 0", "x > 0"), source="DLMF 5.12.1"),
    },
    "bernstein": {
        "identity": Known("x"),
        "power": Known("x^a", ("0 <= a <= 1",), source=f"{_SSV}, chapter 3"),
        "power sum": Known("(1 + x^a)^(1/a)", ("0 < a <= 1",), source=f"{_SSV}, chapter 7"),
        "log": Known("log(x)"),
        "log cosh": Known(
            "log(cosh(sqrt(x)) + a)", ("-1 < a <= 1",), source="a product over its imaginary zeros"
        ),
        "log sinh": Known(
            "where(x == 0, 0, log(sinh(sqrt(x))/sqrt(x)))", source="the product DLMF 4.36.1"
        ),
    },
    "radial": {
        "askey": Known("max(0, 1-x)^a", ("2*a >= d + 1",), source="Askey (1973)"),
        "wendland": Known(
            "where(x < 1, (1 - x^2)^(a+b)*hyp2f1(a/2, (a+1)/2, a+b+1, 1 - x^2), 0)",
            ("b >= 0", "2*a >= d + 1 + 2*b"),
            source="Bevilacqua et al. (2019), as GeoModels states it",
        ),
        "cos": Known("cos(x)", ("d <= 1",)),
        "damped cos": Known(
            "exp(-a*x)*cos(x)", ("a*sin(pi/(2*d)) >= cos(pi/(2*d))",), source="Zastavnyi (2000)"
        ),
        "sinc": Known("sinc(x)", ("d <= 3",), source="Schoenberg (1938)"),
        "besselj": Known(
            "where(x == 0, 1/(2^a*gamma(a+1)), besselj(a,x)/x^a)",
            ("2*a >= d - 2",),
            source="Schoenberg (1938)",
        ),
    },
}


@cache
def _parsed(entry: Known) -> tuple[Expr, tuple[Expr, ...]]:
    parsers = [Parser(text, {}, POINTS) for text in entry.conditions]
    chains = [parser.whole(parser.comparisons) for parser in parsers]
    return parse_expression(entry.formula), tuple(each for chain in chains for each in chain.args)


def formula_of(kind: Cone, name: str, a: Expr, b: Expr = ZERO) -> Expr:
    """The function of that name in the table, with these values of its parameters."""
    return substitute(_parsed(TABLE[kind.name][name])[0], {parameter("a"): a, parameter("b"): b})


@rule("a classical fact")
def known(context: Context, *, kind: Cone, name: str, a: Expr = ZERO, b: Expr = ZERO) -> Conclusion:
    """The functions of the table below lie in their cones."""
    insist(name in TABLE.get(kind.name, {}), f"no {kind.name} function is called {name!r}")
    entry = TABLE[kind.name][name]
    _, conditions = _parsed(entry)
    values = {parameter("a"): a, parameter("b"): b, parameter("d"): kind.dimension_formula}
    require_constant(context, a, b)
    if entry.whole:
        context.require_integer(a)
    context.require(*(substitute(condition, values) for condition in conditions))
    return kind, formula_of(kind, name, a, b)
