"""The sentences of a verdict, as prose and mathematics, for text, HTML and LaTeX alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from kernproof.claim import Claim, Domain, Expr
from kernproof.claim.numerals import write_rational
from kernproof.report.finding import Finding, Witness, are_vectors, is_number

MAX_LISTED = 8  # more points than this are described, not listed
MAX_ENTRIES = 12  # of a point; the middle of a longer one is left out
MAX_WIDTH = 60  # characters of one number or one string


@dataclass(frozen=True)
class Typed:
    """Mathematics that plain text shows as the user wrote it."""

    text: str
    expr: Expr


@dataclass(frozen=True)
class Chain:
    """Comparisons that share their middle terms, as 0 < p <= 2."""

    links: tuple[Expr, ...]

    def __str__(self) -> str:
        rest = "".join(f" {link.op} {link.args[1]}" for link in self.links)
        return f"{self.links[0].args[0]}{rest}"


Piece: TypeAlias = str | Expr | Typed | Chain | Domain


def as_text(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text if isinstance(piece, Typed) else str(piece) for piece in pieces)


def formula(claim: Claim) -> Typed:
    return Typed(claim.text or str(claim.stated), claim.stated)


def preamble(finding: Finding) -> Iterator[tuple[str, Piece]]:
    """What stands between the headline and the proof: how the input was read."""
    claim = finding.claim
    if claim and finding.subject:
        yield "formula", formula(claim)
    elif claim and claim.typed and "".join(claim.typed.split()) != "".join(claim.text.split()):
        yield "read from", " ".join(claim.typed.split())
    yield from (("note", text) for text in (claim.notes if claim else ()))
    if claim and not finding.subject and claim.parameters and not claim.formula.points:
        yield "note", "with no x or z, this formula is a constant; a distance is norm(x-z)"


def remarks(finding: Finding, hints: Iterable[str] = ()) -> Iterator[tuple[str, str]]:
    """What follows the proof or the witness, each with its label."""
    evidence = finding.evidence
    if finding.status == "undecided" and evidence.get("reason"):
        yield "reason", evidence["reason"]
    if evidence.get("stuck"):
        yield "proof stopped", evidence["stuck"]
    yield from (("tried", text) for text in evidence.get("tried", ()))
    if finding.status == "refuted" and finding.basis == "observed":
        yield "basis", "observed by running the code"
    claim, witness = finding.claim, finding.witness
    if claim and witness and claim.variogram and witness.kind in ("negative", "asymmetric"):
        yield "note", "K holds minus the variogram"
    if claim and witness and claim.order > 1 and witness.kind == "negative":
        yield "note", f"the weights annihilate the polynomials of degree below {claim.order}"
    yield from (("note", text) for text in finding.notes)
    yield from (("hint", text) for text in hints)


def settings(witness: Witness) -> list[str]:
    """The values that the witness gives to parameters and unknowns."""
    values = [f"{name} = {show(value)}" for name, value in witness.shown_parameters().items()]
    return values + [f"{name} = {text}" for name, text in witness.definitions.items()]


def points_of(witness: Witness) -> list[str]:
    """Each point, with its output where there are several."""
    outputs = [f" (output {output})" for output in witness.outputs] or [""] * len(witness.points)
    return [show_point(p) + output for p, output in zip(witness.points, outputs, strict=True)]


def negative_transform(witness: Witness) -> str:
    """What a spectrum witness shows."""
    window = "".join(f", under the window exp(-r^2/{show(s)}^2)," for s in witness.window[1:])
    value, frequency = show_entry(witness.value), show(witness.points[0][0])
    mix = f"for the outputs weighted by {show(witness.weights)}, " if witness.weights else ""
    return (
        f"{mix}its Fourier transform{window} is {value} < 0 at the frequency {frequency} (Bochner)"
    )


def is_large(witness: Witness) -> bool:
    return len(witness.points) > MAX_LISTED


def pattern(witness: Witness) -> tuple[str, str]:
    """The points and the weights of a large witness, in words."""
    if not are_vectors(witness.points):
        some = ", ".join(map(show_point, witness.points[:3]))
        return f"{len(witness.points)} points: {some}, ...", ""
    from kernproof.report.pattern import describe_points, describe_weights

    points = tuple(tuple(map(Fraction, point)) for point in witness.points)
    weights = tuple(map(Fraction, witness.weights))
    return describe_points(points), describe_weights(weights) if weights else ""


def show_point(point: Any) -> str:
    bare = isinstance(point, tuple) and len(point) == 1 and is_number(point[0])
    return show(point[0] if bare else point)


def show(value: Any) -> str:
    """A number, a vector or any other point, short enough for a line."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, tuple | list | Set):
        is_set = isinstance(value, Set)
        entries = sorted(map(show, value)) if is_set else list(map(show, value))
        if len(entries) > MAX_ENTRIES:
            entries[MAX_ENTRIES - 2 : -1] = [f"... {len(entries) - MAX_ENTRIES + 1} more"]
        return ("{%s}" if is_set else "(%s)") % ", ".join(entries)
    if isinstance(value, Fraction):
        text = min(write_rational(value), str(value), key=lambda t: len(t) + 2 * ("/" in t))
        return text if len(text) <= MAX_WIDTH else f"~{_rounded(value)}"
    if isinstance(value, Decimal):
        return format(value, "g")
    text = repr(value).removesuffix(".0") if isinstance(value, float) else repr(value)
    return text if len(text) <= MAX_WIDTH else f"{text[: MAX_WIDTH - 3]}..."


def _rounded(value: Fraction) -> str:
    return format(Decimal(value.numerator) / Decimal(value.denominator), ".12g")


def show_entry(value: Any) -> str:
    """An entry of a Gram matrix, or w'Kw: a result, so a float's last digits are only noise."""
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else show(value)


def two_values(witness: Witness) -> tuple[str, str] | None:
    """k(p, q) and k(q, p) of an asymmetric witness, with digits enough to differ."""
    if witness.kind != "asymmetric" or witness.gram is None or len(witness.gram) != 2:
        return None
    values = witness.gram[0][1], witness.gram[1][0]
    one, other = map(show_entry, values)
    return (one, other) if one != other else (show(values[0]), show(values[1]))


def is_exact(value: Any) -> bool:
    return isinstance(value, Fraction | int)
