"""A verdict as plain data, which every way of showing it starts from."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from kernproof.claim import Claim
from kernproof.claim.numerals import write_rational

if TYPE_CHECKING:
    from kernproof.report.lines import ProofLine

Status: TypeAlias = Literal["proved", "refuted", "undecided"]
Basis: TypeAlias = Literal["checked", "observed"]


@dataclass(frozen=True)
class Witness:
    """A concrete failure: negative, asymmetric, undefined, diagonal, singular, spectrum (its one
    point is a frequency), or for code, inconsistent.

    A checked witness holds Fractions. `value` is w'Kw, and `gram` the matrix of a few points;
    where those are not exact they are Decimals or floats.
    """

    kind: str
    points: Sequence[Any]
    weights: Sequence[Any] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    definitions: Mapping[str, str] = field(default_factory=dict)
    gram: Any = None
    value: Any = None
    detail: str = ""
    outputs: Sequence[int] = ()  # of each point, where the kernel has several
    window: Sequence[Any] = ()  # of a spectrum: a radius, and perhaps the width of a Gaussian

    def __post_init__(self) -> None:
        for name in ("points", "weights", "gram"):
            object.__setattr__(self, name, _as_tuples(getattr(self, name)))

    def shown_parameters(self) -> dict[str, Any]:
        """Without the entries of an array, and without what `definitions` holds too."""
        arrays = [name for name, value in self.parameters.items() if isinstance(value, list)]
        hidden = re.compile("|".join(rf"{re.escape(name)}_\d+" for name in arrays))
        return {
            name: value
            for name, value in self.parameters.items()
            if name not in self.definitions and not hidden.fullmatch(name)
        }

    def rows(self) -> Sequence[Any]:
        """The points, each followed by its output where the kernel has several."""
        if not self.outputs:
            return self.points
        return [(*point, output) for point, output in zip(self.points, self.outputs, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {
            "kind": self.kind,
            "parameters": {name: _to_json(value) for name, value in self.parameters.items()},
            "points": [_to_json(point) for point in self.points],
        }
        more = {
            "weights": _to_json(self.weights),
            "definitions": dict(self.definitions),
            "detail": self.detail,
            "outputs": list(self.outputs),
        }
        return record | {key: value for key, value in more.items() if value}


@dataclass(frozen=True)
class Finding:
    status: Status
    basis: Basis
    claim: Claim | None
    lines: tuple[ProofLine, ...] = ()
    witness: Witness | None = None
    evidence: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    subject: str = ""  # the name of the code that the claim was read from
    domain: str = ""  # said in place of the claim's
    conditional: bool = False
    held: tuple[str, ...] = ()  # parameters that a proof takes at their present values
    valid_if: Claim | None = None  # proved: the same formula, without the values that break it
    formula_proved: bool = False  # the claim is proved, and only the code has failed


def is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def are_vectors(points: Sequence[Any]) -> bool:
    """Whether the points are finite vectors of one length, and not strings, sets or the like."""
    if not all(isinstance(point, tuple) and all(map(_is_finite, point)) for point in points):
        return False
    return len({len(point) for point in points}) == 1 and len(points[0]) > 0


def _is_finite(value: Any) -> bool:
    return isinstance(value, Rational) or (is_number(value) and math.isfinite(value))


def _as_tuples(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_as_tuples, value)) if type(value) in (list, tuple) else value


def _to_json(value: Any) -> Any:
    if isinstance(value, Fraction):
        return write_rational(value)
    if isinstance(value, str) or is_number(value):
        return str(value)
    value = _as_tuples(value)
    if isinstance(value, Set):
        return sorted(map(_to_json, value), key=str)
    return list(map(_to_json, value)) if isinstance(value, tuple) else repr(value)
