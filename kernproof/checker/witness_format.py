"""A witness as plain data, and as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypeAlias, get_args

from kernproof.claim.numerals import read_rational, write_rational
from kernproof.errors import BrokenCertificateError, InputError

Point: TypeAlias = tuple[Fraction, ...]
WitnessKind: TypeAlias = Literal[
    "negative", "asymmetric", "undefined", "diagonal", "singular", "spectrum"
]

SHORT_DECIMAL = 8  # characters
MAX_POINTS = 20_000
MAX_ENTRIES = 250_000  # of all points together: about a second of reading


@dataclass(frozen=True)
class Definition:
    """What an unknown stands for. A kernel comes with the proof that it is one on R^n."""

    formula: str
    proof: list[dict[str, Any]] | None = None


@dataclass(frozen=True)
class ExactWitness:
    """A concrete failure of a claim. Only `check_witness` says whether it is one.

    The one point of a spectrum witness is a frequency. With several outputs, the last entry of each
    point is its output, and a spectrum witness has a weight for each output.
    """

    kind: WitnessKind
    points: tuple[Point, ...]
    weights: tuple[Fraction, ...] = ()
    parameters: Mapping[str, Fraction] = field(default_factory=dict)
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    window: tuple[Fraction, ...] = ()  # of a spectrum: a radius, and perhaps a Gaussian's width

    def __post_init__(self) -> None:
        kinds = get_args(WitnessKind)
        _require(self.kind in kinds, f'its "kind" is one of {", ".join(kinds)}')
        _require(len(set(map(len, self.points))) == 1, "it needs points, all of one dimension")
        if self.kind == "spectrum":
            fits = len(self.points) == 1 and len(self.window) in (1, 2) and min(self.window) > 0
            _require(fits, "it needs one frequency and a window")
        elif self.kind == "negative" or (self.kind == "singular" and self.weights):
            _require(len(self.weights) == len(self.points), "it needs one weight for each point")
        elif self.kind != "singular":
            _require(len(self.points) == 2, f"an {self.kind} witness has two points")
            _require(not self.weights, f"an {self.kind} witness has no weights")
        _require(self.kind == "spectrum" or not self.window, "only a spectrum has a window")

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {
            "kind": self.kind,
            "parameters": {name: write_number(value) for name, value in self.parameters.items()},
            "points": [list(map(write_number, point)) for point in self.points],
        }
        if self.weights:
            record["weights"] = list(map(write_number, self.weights))
        if self.window:
            record["window"] = list(map(write_number, self.window))
        if self.definitions:
            record["definitions"] = {
                name: {key: value for key, value in vars(each).items() if value is not None}
                for name, each in self.definitions.items()
            }
        return record

    @staticmethod
    def from_dict(record: object) -> ExactWitness:
        keys = ("kind", "parameters", "points", "weights", "definitions", "window")
        fields = _object(record, "a witness", keys)
        points = [_list(point, "a point") for point in _list(fields.get("points"), '"points"')]
        weights = _list(fields.get("weights", []), '"weights"')
        _require(
            max(len(points), len(weights)) <= MAX_POINTS and sum(map(len, points)) <= MAX_ENTRIES,
            f"the limit is {MAX_POINTS:,} points, with {MAX_ENTRIES:,} entries in all",
        )
        parameters = _object(fields.get("parameters", {}), '"parameters"')
        definitions = _object(fields.get("definitions", {}), '"definitions"')
        return ExactWitness(
            fields.get("kind", ""),
            tuple(tuple(map(_number, point)) for point in points),
            tuple(map(_number, weights)),
            {name: _number(value) for name, value in parameters.items()},
            {name: _definition(value) for name, value in definitions.items()},
            tuple(map(_number, _list(fields.get("window", []), '"window"')[:3])),
        )


def write_number(value: Fraction) -> str:
    """As a decimal, unless that is long and a fraction is shorter."""
    decimal = write_rational(value)
    if "e" in decimal:
        decimal = f"{Decimal(decimal):e}"
    return decimal if len(decimal) <= SHORT_DECIMAL else min(decimal, str(value), key=len)


def _require(condition: bool, rule: str) -> None:
    if not condition:
        raise BrokenCertificateError(f"the witness is malformed: {rule}")


def _object(value: Any, what: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    _require(isinstance(value, Mapping), f"{what} is an object")
    for key in value:
        known = isinstance(key, str) and (not keys or key in keys)
        _require(known, f"{what} has no key {str(key)[:40]!r}")
    return dict(value)


def _list(value: Any, what: str) -> list[Any]:
    _require(isinstance(value, list | tuple), f"{what} is a list")
    return list(value)


def _number(text: Any) -> Fraction:
    _require(isinstance(text, str), 'each number is exact, in a string such as "-3/7"')
    try:
        return read_rational(text)
    except InputError as error:
        raise BrokenCertificateError(f"the witness is malformed: {error.message}") from None


def _definition(value: object) -> Definition:
    fields = _object(value, "a definition", ("formula", "proof"))
    _require(isinstance(fields.get("formula"), str), 'a definition has a "formula"')
    proof = _list(fields["proof"], "a proof") if "proof" in fields else None
    return Definition(fields["formula"], proof)
