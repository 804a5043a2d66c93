"""Functions as integrals and series: the identities that the rule for mixtures may use."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from kernproof.claim.expr import Expr, parameters
from kernproof.claim.parser import Parser, parse_expression


@dataclass(frozen=True)
class Representation:
    """`value` equals `total`, which converges absolutely, if one of the `cases` holds.

    A case lists comparisons. The arguments are the parameters, in alphabetical order.
    """

    value: str
    total: str
    cases: tuple[str, ...]
    source: str

    @cached_property
    def sides(self) -> tuple[Expr, Expr]:
        return parse_expression(self.value), parse_expression(self.total)

    @cached_property
    def arguments(self) -> list[str]:
        return sorted(parameters(self.sides[0]))

    @cached_property
    def conditions(self) -> list[list[Expr]]:
        return [
            [each for text in case.split(", ") if text for each in _chain(text)]
            for case in self.cases
        ]


def _chain(text: str) -> tuple[Expr, ...]:
    parser = Parser(text, {}, {})
    return parser.whole(parser.comparisons).args


# Positive definite in dimension 2b + 2, as a function of the distance v.
_WAVE = "where(v*t == 0, 1/(2^b*gamma(b+1)), besselj(b, v*t)/(v*t)^b)"
_MATERN = "where(v == 0, 2^(a-1)*gamma(a), v^a*besselk(a,v))"

# Those of degree 2, 4 and 6, each with the sign that makes it positive at 0.
_BERNOULLI = ("f^2 - f + 1/6", "1/30 - f^2*(1-f)^2", "1/42 + f^6 - 3*f^5 + 5/2*f^4 - f^2/2")

REPRESENTATIONS = {
    "gamma": Representation(
        "gamma(u)", "integral(exp(-t)/t*t^u, t, 0, inf)", ("u > 0",), "DLMF 5.2.1"
    ),
    "beta": Representation(
        "beta(u,v)", "integral(t^u*(1-t)^v/(t*(1-t)), t, 0, 1)", ("u > 0, v > 0",), "DLMF 5.12.1"
    ),
    "zeta": Representation("zeta(u)", "sum(t^(-u), t, 1, inf)", ("u > 1",), "DLMF 25.2.1"),
    "binomial": Representation(
        "(u-v)^(-a)", "sum(gamma(a+t)/(gamma(a)*factorial(t))*v^t*u^(-a-t), t, 0, inf)",
        ("a > 0, -u < v < u",), "the binomial series",
    ),
    "sec": Representation(
        "1/cos(u)", "integral(exp(u*t)/(2*cosh(pi*t/2)), t, -inf, inf)", ("-pi < 2*u < pi",),
        "DLMF 4.40.8",
    ),
    "csc": Representation(
        "1/sin(u)", "integral(exp(-u*t)/(1 + exp(-pi*t)), t, -inf, inf)", ("0 < u < pi",),
        "DLMF 5.12.3 and 5.5.3",
    ),
    "sinh": Representation(
        "where(u == 0, 1, sinh(u)/u)", "integral(exp(u*t)/2, t, -1, 1)", ("",), "elementary"
    ),
    "exp": Representation(
        "where(u == 0, 1, (exp(u) - 1)/u)", "integral(exp(u*t), t, 0, 1)", ("",), "elementary"
    ),
    "erfc": Representation(
        "erfc(u)", "integral(2/pi*exp(-u^2*(1+t^2))/(1+t^2), t, 0, inf)", ("u >= 0",), "DLMF 7.7.1"
    ),
    "scaled erfc": Representation(
        "exp(u^2)*erfc(u)", "integral(2/sqrt(pi)*exp(-t^2)*exp(-2*t*u), t, 0, inf)", ("",),
        "DLMF 7.7.3",
    ),
    "besseli": Representation(
        "where(u == 0, 1/(2^a*gamma(a+1)), besseli(a,u)/u^a)",
        "integral((1-t^2)^(a-1/2)/(2^a*sqrt(pi)*gamma(a+1/2))*exp(u*t), t, -1, 1)",
        ("2*a > -1, u >= 0", "a == 0"), "DLMF 10.32.2",
    ),
    "besselk": Representation(
        "besselk(a,u)", "integral(exp(a*t)*exp(-cosh(t)*u)/2, t, -inf, inf)", ("u > 0",),
        "DLMF 10.32.9",
    ),
    "matern": Representation(
        _MATERN, "integral(exp(-t)/(2*t)*(2*t)^a*exp(-v^2/(4*t)), t, 0, inf)",
        ("a > 0, v >= 0",), "DLMF 10.32.10",
    ),
    "matern spectrum": Representation(
        f"{_MATERN}/(2^(a+b)*gamma(a+b+1))",
        f"integral(t^(2*b+1)/(1+t^2)^(b+1)*exp(-log(1+t^2)*a)*{_WAVE}, t, 0, inf)",
        ("a > 0, 2*b >= -1, v >= 0",), "DLMF 10.22.46",
    ),
    "poisson": Representation(
        "u/(u^2 + v^2)^(b+3/2)",
        f"integral(sqrt(pi)*t^(2*b+1)/(2^(b+1)*gamma(b+3/2))*exp(-t*u)*{_WAVE}, t, 0, inf)",
        ("u > 0, 2*b >= -1, v >= 0",), "Watson, 13.2(6)",
    ),
    "expint": Representation(
        "expint(a,u)", "integral(t^(-a)*exp(-t*u), t, 1, inf)", ("a > 1, u >= 0", "u > 0"),
        "DLMF 8.19.3",
    ),
    "expint band": Representation(
        "b^(1-a)*expint(a, b*u) - c^(1-a)*expint(a, c*u)", "integral(t^(-a)*exp(-t*u), t, b, c)",
        ("0 < b <= c, a > 1, u >= 0", "0 < b <= c, u > 0"), "DLMF 8.19.3",
    ),
    "uppergamma": Representation(
        "uppergamma(a,u)/u^a", "integral(t^(a-1)*exp(-t*u), t, 1, inf)", ("u > 0",), "DLMF 8.6.4"
    ),
    "uppergamma by order": Representation(
        "uppergamma(a,u)", "integral(exp(-t)/t*t^a, t, u, inf)", ("a > 0, u >= 0", "u > 0"),
        "DLMF 8.2.2",
    ),
    "lowergamma": Representation(
        "where(u == 0, 1/a, lowergamma(a,u)/u^a)", "integral(t^(a-1)*exp(-t*u), t, 0, 1)",
        ("a > 0, u >= 0",), "DLMF 8.6.3",
    ),
    "kummer": Representation(
        "hyp1f1(a,b,u)", "integral(t^(a-1)*(1-t)^(b-a-1)/beta(a, b-a)*exp(t*u), t, 0, 1)",
        ("0 < a < b",), "DLMF 13.4.1",
    ),
    "kummer series": Representation(
        "hyp1f1(a,b,u)",
        "sum(gamma(a+t)*gamma(b)/(gamma(a)*gamma(b+t)*factorial(t))*u^t, t, 0, inf)",
        ("a > 0, b > 0",), "DLMF 13.2.2",
    ),
    "tricomi": Representation(
        "hyperu(a,b,u)", "integral(t^(a-1)*(1+t)^(b-a-1)/gamma(a)*exp(-t*u), t, 0, inf)",
        ("a > 0, b < 1, u >= 0", "a > 0, u > 0"), "DLMF 13.4.4",
    ),
    "euler": Representation(
        "hyp2f1(a,b,c,u)", "integral(t^(b-1)*(1-t)^(c-b-1)/beta(b, c-b)*(1-t*u)^(-a), t, 0, 1)",
        ("0 < b < c, u <= 1, c > a + b", "0 < b < c, u < 1"), "DLMF 15.6.1",
    ),
    "euler swapped": Representation(
        "hyp2f1(a,b,c,u)", "integral(t^(a-1)*(1-t)^(c-a-1)/beta(a, c-a)*(1-t*u)^(-b), t, 0, 1)",
        ("0 < a < c, u <= 1, c > a + b", "0 < a < c, u < 1"), "DLMF 15.6.1",
    ),
    "gauss series": Representation(
        "hyp2f1(a,b,c,u)",
        "sum(gamma(a+t)*gamma(b+t)*gamma(c)/(gamma(a)*gamma(b)*gamma(c+t)*factorial(t))*u^t,"
        " t, 0, inf)",
        ("a > 0, b > 0, c > a + b, -1 <= u <= 1", "a > 0, b > 0, c > 0, -1 < u < 1"), "DLMF 15.2.1",
    ),
    "bessel series": Representation(
        "where(u >= 0, besseli(0, 2*sqrt(abs(u))), besselj(0, 2*sqrt(abs(u))))",
        "sum(u^t/factorial(t)^2, t, 0, inf)", ("",), "DLMF 10.2.2 and 10.25.2",
    ),
    "legendre series": Representation(
        "exp(a*u)*besselj(0, a*sqrt(1-u^2))", "sum(a^t/factorial(t)*legendre(t,u), t, 0, inf)",
        ("-1 <= u <= 1",), "DLMF 18.12.12",
    ),
    **{
        f"bernoulli {2 * k}": Representation(
            polynomial.replace("f", "(u - floor(u))"),
            f"sum(2*factorial({2 * k})/(2*pi*t)^{2 * k}*cos(2*pi*t*u), t, 1, inf)",
            ("",), "DLMF 24.8.1",
        )
        for k, polynomial in enumerate(_BERNOULLI, 1)
    },
    "log quotient": Representation(
        "where(u == v, 1/u, log(u/v)/(u-v))", "integral(1/((u+t)*(v+t)), t, 0, inf)",
        ("u > 0, v > 0",), "Löwner (1934)",
    ),
    "power quotient": Representation(
        "where(u == v, a*u^(a-1), (u^a - v^a)/(u-v))",
        "integral(t^a/(gamma(a)*gamma(1-a))/((u+t)*(v+t)), t, 0, inf)",
        ("0 < a < 1, u > 0, v > 0",), "Löwner (1934)",
    ),
    "convex power": Representation(
        "-u^a", "integral(a*(a-1)/gamma(2-a)*t^(-1-a)*(1 - t*u - exp(-t*u)), t, 0, inf)",
        ("1 < a < 2, u >= 0",), "Berg, Christensen and Ressel, Corollary 3.2.11",
    ),
    "entropy": Representation(
        "-where(u == 0, 0, u*log(u))",
        "integral((1 - (1 - exp(-t))*u - exp(-t*u))/t^2, t, 0, inf)", ("u >= 0",),
        "Frullani's integral, integrated",
    ),
}  # fmt: skip
