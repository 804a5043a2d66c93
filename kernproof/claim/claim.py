"""A claim: a formula, a domain and assumptions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from kernproof.claim.arrays import POINT, Array, Length, resized
from kernproof.claim.domains import Domain
from kernproof.claim.expr import DIMENSION, Expr, parameters, walk
from kernproof.claim.weights import STRICT, VARIOGRAM, Conditional
from kernproof.errors import InputError


@dataclass(frozen=True)
class Assumptions:
    """What is assumed of the parameters and the unknowns. `texts` has it as it was typed."""

    comparisons: tuple[Expr, ...] = ()
    integers: frozenset[str] = frozenset()
    unknowns: tuple[tuple[str, str], ...] = ()  # (name, kernel | function | map | a kind of array)
    texts: tuple[str, ...] = field(default=(), compare=False)
    arrays: tuple[Array, ...] = ()  # those of the unknowns that have a shape
    # Comparisons that speak of unknowns. Each holds for every entry, and for all arguments.
    conditions: tuple[Expr, ...] = ()

    @property
    def symbols(self) -> dict[str, str | Array]:
        """What a parser must know of each unknown."""
        return {**dict(self.unknowns), **{array.name: array for array in self.arrays}}

    @property
    def fix_the_length(self) -> bool:
        """Whether an array is as long as a point of R^n, so that n is one number in all steps."""
        return any(POINT in array.sizes for array in self.arrays)

    def resized(self, lengths: Mapping[Length, Length]) -> Assumptions:
        arrays = tuple(array.resized(lengths) for array in self.arrays)
        conditions = tuple(resized(each, lengths) for each in self.conditions)
        return replace(self, arrays=arrays, conditions=conditions)

    @property
    def parameters(self) -> tuple[str, ...]:
        compared = (
            name for each in self.comparisons + self.conditions for name in parameters(each)
        )
        return tuple(dict.fromkeys([*compared, *sorted(self.integers)]))


@dataclass(frozen=True)
class Claim:
    """`formula` is a valid kernel on `domain`, for all values that `assumptions` allow.

    With `conditional`, only the weights of its `order` count. For a `variogram`, `formula` is minus
    what the user stated, is conditional of order 1, and is also 0 on the diagonal. A `strict` claim
    asks for w'Kw > 0 at distinct points. With `outputs`, K is a matrix of blocks.
    """

    formula: Expr
    domain: Domain
    assumptions: Assumptions = Assumptions()
    conditional: bool = False
    text: str = field(default="", compare=False)  # as typed, unless that used other spellings
    typed: str = field(default="", compare=False)
    domain_inferred: bool = field(default=False, compare=False)
    variogram: bool = False
    higher_order: int = 0  # from 2, and only with `conditional`
    strict: bool = False
    outputs: Length = 0  # the rows of a formula that is a matrix
    notes: tuple[str, ...] = field(default=(), compare=False)  # on how the text was read

    @property
    def order(self) -> int:
        """The weights annihilate the polynomials of degree below this."""
        return self.higher_order or int(self.conditional)

    @property
    def stated(self) -> Expr:
        """The formula with the sign that the user gave it."""
        return self.formula.args[0] if self.variogram else self.formula

    @property
    def asked(self) -> Conditional:
        if self.strict or self.variogram:
            return STRICT if self.strict else VARIOGRAM
        return self.higher_order or self.conditional

    def require_plain(self) -> None:
        """For the jobs that evaluate or expand a formula as one number."""
        if self.outputs:
            advice = "make the output an entry of the point, as in B[x[1], z[1]]*k(x[0], z[0])"
            raise InputError("a formula with several outputs is not taken here", suggestion=advice)
        if self.needs_lowering:
            raise InputError("diff is not taken here", suggestion="write the derivative out")

    @property
    def needs_lowering(self) -> bool:
        """Whether it has several outputs or a `diff`, which no evaluator takes."""
        return bool(self.outputs) or any(node.op == "diff" for node in walk(self.formula))

    @property
    def parameters(self) -> tuple[str, ...]:
        """Those of the formula, then those that only the assumptions mention."""
        return tuple(
            dict.fromkeys(
                parameters(self.formula) + self.assumptions.parameters + self.domain.parameters
            )
        )

    @property
    def free_parameters(self) -> tuple[str, ...]:
        """Those that the points do not fix, as they fix `dim(x)`."""
        return tuple(name for name in self.parameters if name != DIMENSION.data)

    @property
    def space(self) -> Domain:
        """The domain, which names its free dimension if the claim speaks of `dim(x)`."""
        domain = self.domain
        if domain.named_dimension or DIMENSION.data not in self.assumptions.integers:
            return domain
        named = (b if b.size else replace(b, power=DIMENSION.data) for b in domain.blocks)
        return Domain(tuple(named))

    def to_dict(self) -> dict[str, Any]:
        text = self.text or str(self.stated)
        if doubtful_parameters(self.formula, self.assumptions):
            text = f"k(x, z) = {self.stated}"
        record = {"formula": text, "domain": str(self.domain), "assume": [*self.assumptions.texts]}
        if self.variogram or self.strict:
            return {**record, str(self.asked): True}
        return {**record, "conditional": self.asked} if self.conditional else record


def doubtful_parameters(expr: Expr, assumptions: Assumptions) -> list[Expr]:
    """Parameters that may have been meant for a missing point."""
    free = [node for node in walk(expr) if node.op == "param" and node != DIMENSION]
    free = [node for node in free if node.data == "y" or node.data not in assumptions.parameters]
    missing = 2 - len(expr.points)
    return free if missing and (len(free) >= missing or Expr("param", (), "y") in free) else []
