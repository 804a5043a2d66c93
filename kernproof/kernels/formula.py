"""A kernel given as a formula in the claim language."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from kernproof.claim import Claim, Domain, parse_claim, parse_expression
from kernproof.claim.expr import X as POINT_X
from kernproof.claim.expr import Z as POINT_Z
from kernproof.claim.expr import parameter, substitute
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.errors import InputError
from kernproof.kernels.batches import Batch, Floats, dense
from kernproof.kernels.parameters import require_real
from kernproof.kernels.statement import ClaimWriter, NoFormulaError, number
from kernproof.kernels.vectors import VectorKernel
from kernproof.notation import read_claim
from kernproof.numeric import evaluate
from kernproof.numeric.membership import are_inside

LEMMA_SECONDS = 5.0  # half of the time that a check has by default


class Formula(VectorKernel):
    """Any formula, with a value for each parameter: `Formula("exp(-g*norm(x-z))", g=0.5)`.

    It need not be valid: `kernproof.check` decides that. With a `domain`, points outside it are
    refused. Values may also come as one mapping, `parameters=`.
    """

    def __init__(self, formula: str, domain: str | None = None, **values: Any) -> None:
        if isinstance(values.get("parameters"), Mapping):
            values = {**values.pop("parameters"), **values}
        claim = read_claim(formula, domain, declared=values)
        claim.require_plain()
        for name in values.keys() - set(claim.free_parameters):
            raise InputError(f"{name} is not a parameter of {claim.text}")
        for name in claim.free_parameters:
            if name not in values:
                advice = f"give it one, as in Formula(..., {name}=1.0)"
                raise InputError(f"the parameter {name} has no value", suggestion=advice)
            require_real(name, values[name])
        self._given = {"formula": formula, "domain": domain, **values}
        self._claim = claim

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["_given"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("_given", ()):
            raise AttributeError(f"change {name} with set_params")
        super().__setattr__(name, value)

    def _arguments(self) -> dict[str, Any]:
        return dict(self._given)

    def _values(self) -> dict[str, float]:
        return {name: float(self._given[name]) for name in self._claim.free_parameters}

    def _points(self, batch: Batch) -> Floats:
        points: Floats = dense(batch)
        if not self._claim.domain_inferred:
            _require_inside(points, self._claim.domain)
        if not self._fits(points.shape[1]):
            parse_claim(self._claim.text, f"R^{points.shape[1]}")  # for its message
        return points

    def _fits(self, dimension: int | None) -> bool:
        try:
            return not Shapes(dimension)(self._claim.formula)
        except ShapeError:
            return False

    def _matrix(self, X: Batch, Z: Batch | None) -> Any:
        X, Z = self._points(X), None if Z is None else self._points(Z)
        values = evaluate.gram(self._claim.formula, X, Z, self._values())
        if np.isnan(values).any():
            i, j = np.argwhere(np.isnan(values))[0]
            raise self._undefined(X[i], (X if Z is None else Z)[j])
        return values

    def _diagonal(self, X: Batch) -> Any:
        X = self._points(X)
        values = evaluate.diagonal(self._claim.formula, X, self._values())
        for i in np.flatnonzero(np.isnan(values)):
            raise self._undefined(X[i], X[i])
        return values

    def _undefined(self, x: Floats, z: Floats) -> InputError:
        x_text, z_text = (np.array2string(each, threshold=8, separator=", ") for each in (x, z))
        return InputError(f"{self._claim.text} has no value at x = {x_text}, z = {z_text}")

    def _state(self, writer: ClaimWriter, x: str, z: str) -> str:
        claim = self._claim
        values = {parameter(name): number(self._given[name]) for name in claim.free_parameters}
        formula = substitute(claim.formula, {key: parse_expression(v) for key, v in values.items()})
        if x == "x":
            if not claim.domain_inferred:
                writer.own_domains.add(str(claim.domain))
            return str(formula)
        if claim.domain == Domain.box(size=None):
            return str(substitute(formula, {POINT_X: parameter(x), POINT_Z: parameter(z)}))
        # The language has no maps into a smaller domain. So the formula is proved on its own, which
        # is enough if evaluation refuses whatever image lies outside.
        refuses = not claim.domain_inferred or not self._fits((claim.domain.dimension or 0) + 1)
        if not (refuses and _is_proved(Claim(formula, claim.domain))):
            raise NoFormulaError
        return f"{writer.assume('kernel', f'{formula}, proved on {claim.domain}')}({x}, {z})"


def _is_proved(claim: Claim) -> bool:
    from kernproof.engine.worker import GaveUpError, run

    try:
        return bool(run(_proves, claim, timeout=LEMMA_SECONDS))
    except GaveUpError:
        return False


def _proves(claim: Claim) -> bool:
    from kernproof.checker.proof import check_proof
    from kernproof.samples import SAMPLING
    from kernproof.symbolic.proof.prove import find_proof

    steps = find_proof(claim).steps
    return steps is not None and check_proof(claim, steps, SAMPLING) is not None


def _require_inside(points: Floats, domain: Domain) -> None:
    if domain.dimension not in (None, points.shape[1]):
        raise InputError(f"points of dimension {points.shape[1]} do not lie in {domain}")
    for block, part in domain.parts():
        for index in np.flatnonzero(~are_inside(points[:, part], block)):
            raise InputError(f"point {index}, {points[index]}, does not lie in {domain}")
