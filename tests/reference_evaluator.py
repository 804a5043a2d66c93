"""The claim language in mpmath, written apart from both evaluators of the package."""

import math
import operator
from fractions import Fraction

import mpmath as mp


class Undefined(Exception):
    pass


def real(value):
    return mp.mpf(value.numerator) / value.denominator


def _power(a, b):
    if (a == 0 and b < 0) or (a < 0 and not mp.isint(b)):
        raise Undefined
    return a**b


def _whole(function):
    def checked(a, b):
        if not (mp.isint(a) and mp.isint(b)):
            raise Undefined
        return mp.mpf(function(int(a), int(b)))

    return checked


def _binomial(n, k):
    if mp.isint(k):
        return mp.fprod((n - i) / (i + 1) for i in range(int(k))) if k >= 0 else mp.mpf(0)
    return mp.gamma(n + 1) * mp.rgamma(k + 1) * mp.rgamma(n - k + 1)


def _bessel(function):
    def checked(order, t):
        if not (t > 0 or mp.isint(order) or (t == 0 and order > 0)):
            raise Undefined
        return function(order, t) if t else mp.mpf(order == 0)

    return checked


def _only_if(condition, function):
    return lambda *args: function(*args) if condition(*args) else None


def _is_pole(t):
    return mp.isint(t) and t <= 0


def _gegenbauer(n, a, t):
    terms = (
        (-1) ** k * mp.rf(a, n - k) * (2 * t) ** (n - 2 * k) / (mp.fac(k) * mp.fac(n - 2 * k))
        for k in range(int(n) // 2 + 1)
    )
    return mp.fsum(terms) if mp.isint(n) and n >= 0 else None


def _hypergeometric(above, below, t):
    ends = [a for a in above if _is_pole(a)]
    if _is_pole(below) and max(ends, default=below - 1) < below:
        return None
    if len(above) == 2 and not ends and (t > 1 or (t == 1 and below <= sum(above))):
        return None
    if ends:
        ratios = [
            math.prod(a + k for a in above) * t / (below + k) / (k + 1)
            for k in range(int(-max(ends)))
        ]
        return mp.fsum(mp.fprod(ratios[:k]) for k in range(len(ratios) + 1))
    return mp.hyper(above, [below], t)


def _hyperu(a, b, t):
    if _is_pole(a):
        n = int(-a)
        return mp.fsum(
            mp.binomial(n, k) * mp.rf(b + k, n - k) * (-1) ** (n - k) * t**k for k in range(n + 1)
        )
    if t == 0 and b < 1:
        return mp.gamma(1 - b) * mp.rgamma(a - b + 1)
    if t > 0 and _is_pole(a - b + 1):  # Kummer's transformation: mpmath fails at the zeros
        return t ** (1 - b) * _hyperu(a - b + 1, 2 - b, t)
    return mp.hyperu(a, b, t) if t > 0 else None


_SAME_NAME = "sign floor sqrt exp log sin cos asin acos atan sinh cosh tanh asinh sinc erf erfc"
_ALSO = "acosh atanh gamma factorial"
ENTRYWISE = {
    **{name: getattr(mp, name) for name in [*_SAME_NAME.split(), *_ALSO.split()]},
    "+": lambda *terms: sum(terms),
    "*": lambda *factors: math.prod(factors),
    "neg": operator.neg,
    "/": operator.truediv,
    "^": _power,
    "tan": lambda t: mp.tan(t) if abs(mp.cos(t)) > 1000 * mp.eps else None,
    "abs": abs,
    "min": min,
    "max": max,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "binomial": _binomial,
    "besselj": _bessel(mp.besselj),
    "besseli": _bessel(lambda order, t: mp.besseli(abs(order) if mp.isint(order) else order, t)),
    "besselk": lambda order, t: mp.besselk(order, t) if t > 0 else None,
    "zeta": mp.zeta,
    "mod": lambda a, b: a - b * mp.floor(a / b),
    "atan2": _only_if(lambda b, a: a or b, mp.atan2),
    "beta": lambda a, b: mp.gamma(a) * mp.gamma(b) * mp.rgamma(a + b),
    "expint": lambda n, t: mp.expint(n, t) if t else 1 / (n - 1) if n > 1 else None,
    "uppergamma": _only_if(lambda a, t: t or a > 0, mp.gammainc),
    "lowergamma": _only_if(lambda a, t: t or a > 0, lambda a, t: mp.gamma(a) - mp.gammainc(a, t)),
    "legendre": _only_if(lambda n, t: mp.isint(n) or t > -1, mp.legendre),
    "gegenbauer": _gegenbauer,
    "hyp1f1": lambda a, b, t: _hypergeometric([a], b, t),
    "hyp2f1": lambda a, b, c, t: _hypergeometric([a, b], c, t),
    "hyperu": _hyperu,
    "gcd": _whole(math.gcd),
    "lcm": _whole(math.lcm),
}


def entry_value(op, args):
    if op == "where":
        return None if args[0] is None else args[1] if args[0] else args[2]
    if None in args:
        return None
    try:
        value = ENTRYWISE[op](*args)
    except (Undefined, ZeroDivisionError, ValueError):
        return None
    is_real = value is not None and mp.im(value) == 0 and mp.isfinite(value)
    return mp.re(value) if is_real else None


def _vector(node, names):
    op = node.op
    if op in ("point", "param", "bound"):
        return names[node.data]
    if not node.args:
        return [real(node.data) if op == "num" else +getattr(mp, op)]
    if op in ("integral", "sum over", "prod over"):
        return [_bound(node, names)]
    if op == "@":
        return _product(node, names)
    args = [_vector(arg, names) for arg in node.args]
    length = max(map(len, args))
    if op == "where" or (op in ENTRYWISE and (op not in ("min", "max") or len(args) == 2)):
        return [entry_value(op, [arg[i % len(arg)] for arg in args]) for i in range(length)]
    if op == "list":
        return [arg[0] for arg in args]
    first, last = args[0], args[-1]
    if op in ("index", "slice"):
        part = [first[node.data]] if op == "index" else first[slice(*node.data)]
        return [None] * len(part) if None in first else part
    if None in first + last:
        return [None]
    if op == "norm":
        order = last[0] if len(args) == 2 else 2
        if order == mp.inf:
            return [max(map(abs, first))]
        return [sum(abs(t) ** order for t in first) ** (1 / mp.mpf(order)) if order > 0 else None]
    if op == "delta":
        return [mp.mpf(all(first[i % len(first)] == last[i % len(last)] for i in range(length)))]
    if op == "dot":
        return [mp.fdot(first, last)]
    return [{"sum": sum, "prod": math.prod, "min": min, "max": max}[op](first)]


def _bound(node, names):
    body, variable, *ends = node.args
    (low,), (high,) = ([-mp.inf] if str(end) == "-inf" else _vector(end, names) for end in ends)

    def term(t):
        (value,) = _vector(body, names | {variable.data: [mp.mpf(t)]})
        if value is None:
            raise Undefined
        return value

    if None in (low, high):
        return None
    try:
        if node.op == "integral":
            return mp.quad(term, [low, high])
        if mp.isinf(high - low):
            return mp.nsum(term, [mp.ceil(low), mp.floor(high)])
        terms = map(term, range(int(mp.ceil(low)), int(mp.floor(high)) + 1))
        return mp.fsum(terms) if node.op == "sum over" else mp.fprod(terms)
    except Undefined:
        return None


def _product(node, names):
    left, right = (
        mp.matrix([_vector(row, names) for row in arg.args])
        if arg.op == "list" and arg.args[0].op == "list"
        else mp.matrix([_vector(arg, names)] if is_left else _vector(arg, names))
        for arg, is_left in zip(node.args, (True, False), strict=True)
    )
    return list(left * right)


def reference_value(expr, x, z, parameters=None):
    """At mpmath's current precision; None where it is undefined."""
    names = {name: [real(value)] for name, value in (parameters or {}).items()}
    names |= {"x": [real(Fraction(t)) for t in x], "z": [real(Fraction(t)) for t in z]}
    (value,) = _vector(expr, names)
    return value


def reference_form(formula, witness):
    """w'Kw."""
    terms = list(zip(map(real, witness.weights), witness.points, strict=True))
    return sum(
        u * v * reference_value(formula, x, z, witness.parameters)
        for u, x in terms
        for v, z in terms
    )
