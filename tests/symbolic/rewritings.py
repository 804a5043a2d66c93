"""The same claim as other people would write it. SymPy does the algebra, apart from the product."""

import random
import re

import sympy

from kernproof.claim import parse_expression
from kernproof.claim.expr import X, Z, add, call, parameter, substitute, transform
from kernproof.claim.reading import claim_from_dict
from kernproof.claim.shapes import Shapes

OPERATORS = {"+": sympy.Add, "*": sympy.Mul, "/": lambda a, b: a / b, "neg": lambda a: -a}


def reordered(claim, generator):
    def shuffle(node):
        if node.op not in ("+", "*", "min", "max", "dot", "delta", "gcd", "lcm"):
            return node
        return node.with_args(generator.sample(node.args, len(node.args)))

    return transform(claim.formula, shuffle)


def swapped(claim, generator):
    return substitute(claim.formula, {X: Z, Z: X})


def rescaled(claim, generator):
    return generator.choice([3 * claim.formula / 7, claim.formula * parameter("amp") ** 2 + 1])


def stretched(claim, generator):
    """With a length scale, where that maps the domain onto itself."""
    line = claim.domain.lines[0]
    is_cone = claim.domain.blocks[0].kind == "box" and line.high is None and not line.low
    if not is_cone or line.integer:
        return claim.formula
    gap = generator.choice([{}, {X - Z: (X - Z) / 3}])
    return substitute(claim.formula, {X: X / 3, Z: Z / 3, **gap})


def norms_spelled_out(claim, generator):
    def spell(node):
        if node.op == "dot":
            return generator.choice(
                [call("sum", node.args[0] * node.args[1]), call("@", *node.args)]
            )
        if node == call("abs", X - Z) and claim.domain.dimension == 1:
            return generator.choice(
                [call("sqrt", (X - Z) ** 2), call("max", X, Z) - call("min", X, Z)]
            )
        if node != call("norm", X - Z):
            return node
        squares = [call("sum", (X - Z) ** 2), call("dot", X - Z, X - Z)]
        squares.append(call("dot", X, X) - 2 * call("dot", X, Z) + call("dot", Z, Z))
        if claim.domain.dimension:
            entries = range(claim.domain.dimension)
            squares.append(add((X.entry(i) - Z.entry(i)) ** 2 for i in entries))
        return call("sqrt", generator.choice(squares))

    return transform(claim.formula, spell)


def _by_sympy(change):
    """Applies `change` to every stretch of plain arithmetic on numbers."""

    def rewriting(claim, generator):
        shapes, leaves = Shapes(claim.domain.dimension), {}

        def to_sympy(node):
            if node.op == "num":
                return sympy.Rational(node.data)
            if node.op in OPERATORS and (node.op != "/" or not node.args[1].points):
                return OPERATORS[node.op](*map(to_sympy, node.args))
            if node.op == "^" and node.args[1].op == "num" and node.args[1].data in range(1, 7):
                return to_sympy(node.args[0]) ** int(node.args[1].data)
            plain = not node.args or any(shapes(a) for a in node.args if a.op != "inf")
            leaf = node if plain else node.with_args(map(rewrite, node.args))
            return sympy.Symbol(leaves.setdefault(leaf, f"leaf{len(leaves)}"))

        def rewrite(node):
            if node.op == "inf":
                return node
            text = str(change(to_sympy(node)))
            return parse_expression(text, names={name: leaf for leaf, name in leaves.items()})

        return rewrite(claim.formula)

    return rewriting


REWRITINGS = {
    "reordered": reordered,
    "swapped": swapped,
    "rescaled": rescaled,
    "stretched": stretched,
    "norms": norms_spelled_out,
    "expanded": _by_sympy(sympy.expand),
    "factored": _by_sympy(sympy.factor),
}


def rewritten(record, names, seed=0):
    """The record of a valid claim after the named rewritings, with its parameters renamed."""
    generator = random.Random(f"{record['id']} {seed}")
    for name in names:
        claim = claim_from_dict(record)
        record = {**record, "formula": f"k(x, z) = {REWRITINGS[name](claim, generator)}"}
    claim = claim_from_dict(record)
    own = "|".join(set(claim.parameters) - set(claim.domain.parameters)) or "no parameter"

    def rename(text):
        return re.sub(rf"\b({own})\b(?!\()", r"\1_σ", text)

    assume = [rename(text) for text in record.get("assume", [])]
    return {**record, "formula": rename(record["formula"]), "assume": assume}
