"""Writes an unknown PSD matrix B as L L', so that x @ B @ z has the features x @ L."""

from __future__ import annotations

from dataclasses import replace

from kernproof.checker.algebra import Entries
from kernproof.claim import Claim
from kernproof.claim.expr import Expr, add, call, parameter, transform
from kernproof.claim.shapes import Shapes

MAX_WRITTEN_SIZE = 10  # up to here one digit names a row, and one a column


def factored(claim: Claim) -> tuple[Claim, list[str]]:
    """The claim in terms of the factors, and a sentence on each."""
    shapes, notes = Shapes(claim.domain.dimension), {}
    taken = (*claim.parameters, *dict(claim.assumptions.unknowns))
    count = sum(kind == "psd" for _, kind in claim.assumptions.unknowns)

    def image(matrix: str, vector: Expr) -> Expr:
        name = "L" if count == 1 else f"L{matrix}"
        while any(other.startswith(name) for other in taken):
            name += "_"
        size = (shapes(vector) or (1,))[0]
        if isinstance(size, str) or size > MAX_WRITTEN_SIZE:
            notes[matrix] = (
                f"{name}(v) is v @ {name}, for any {name} with {matrix} = {name} {name}'"
            )
            return Expr("map", (vector,), name)
        notes[matrix] = (
            f"{matrix} = {name} {name}' is the Cholesky factorisation, "
            f"and {name}ij is the entry of {name} in row i and column j"
        )
        v = Entries(shapes, lambda entry: None)(vector)
        columns = ([parameter(f"{name}{i}{j}") * v[i] for i in range(j, size)] for j in range(size))
        entries = list(map(add, columns))
        return call("list", *entries) if size > 1 else entries[0]

    def rewrite(node: Expr) -> Expr:
        if node.op not in ("@", "dot"):
            return node
        for side, other in (node.args, node.args[::-1]):
            if side.op == "@" and any(arg.op == "psd" for arg in side.args):
                matrix, vector = sorted(side.args, key=lambda arg: arg.op != "psd")
                pair = sorted((vector, other), key=lambda each: sorted(each.points))
                return call("dot", *(image(matrix.data, each) for each in pair))
        return node

    formula = transform(claim.formula, rewrite) if count else claim.formula
    return replace(claim, formula=formula), list(notes.values())
