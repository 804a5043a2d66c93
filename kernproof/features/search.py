"""Finds a feature map, or reads a given one, within a time limit."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

from kernproof.checker.algebra import Entries
from kernproof.checker.features import Table
from kernproof.claim import Assumptions, Claim, Expr
from kernproof.claim.domains import Domain, parse_domain
from kernproof.claim.expr import (
    X,
    Z,
    at,
    number,
    parameter,
    parameters,
    substitute,
    transform,
    walk,
)
from kernproof.claim.parser import CONSTANTS, POINTS
from kernproof.claim.shapes import ShapeError, Shapes
from kernproof.code.formula_of import formula_of
from kernproof.engine import worker
from kernproof.engine.formulas import DEFAULT_TIMEOUT, check_claim, require_settings
from kernproof.engine.verdict import Verdict
from kernproof.errors import InputError
from kernproof.features.listing import Listing
from kernproof.notation import read_assumptions, read_claim, read_domain, read_feature
from kernproof.report.wording import show_point

FEATURE_TIMEOUT = 60.0  # seconds; a map of a million features needs more than a verdict does
FINITE_SHARE = 0.9  # of the time; the rest is kept for finding a witness
MAX_ORDER = 200  # the factorials of a longer series have no float near them

_ENTRY = re.compile(r"x_?(0|[1-9][0-9]{0,8})")


class NoFeatureMapError(InputError):
    """No map was found. `verdict` is that on the kernel: if refuted, there is none to find."""

    def __init__(self, message: str, verdict: Verdict) -> None:
        super().__init__(message)
        self.verdict, self.witness = verdict, verdict.witness

    def __reduce__(self) -> tuple[Any, ...]:
        return NoFeatureMapError, (self.message, self.verdict)


def find(
    formula: Any,
    domain: str | None,
    assume: str | Iterable[str] | None,
    order: int | None = None,
    ordered: bool = False,
    names: str | Iterable[str] | None = None,
    timeout: float | None = FEATURE_TIMEOUT,
) -> Listing:
    require_settings(timeout)
    is_whole = isinstance(order, Integral) and not isinstance(order, bool)
    if order is not None and not (is_whole and 0 <= order <= MAX_ORDER):
        raise InputError(f"the order is a whole number from 0 to {MAX_ORDER}, not {order!r}")
    labels = _read_names(names)
    domain = f"R^{len(labels)}" if labels and domain is None else domain
    read = formula_of(formula, domain, assume, timeout and min(timeout, DEFAULT_TIMEOUT))
    if read.claim is None:
        assert read.verdict is not None
        raise NoFeatureMapError(
            f"found no feature map\n{read.verdict.describe(False)}", read.verdict
        )
    _require_names(labels, read.claim)
    listing = find_for(read.claim, None if order is None else int(order), bool(ordered), timeout)
    defaults = tuple(read.values.items())
    return replace(listing, names=labels, defaults=defaults, dimension=read.dimension)


def find_for(claim: Claim, order: int | None, ordered: bool, timeout: float | None) -> Listing:
    """A checked finite map is its own proof. Before any other is sought, the kernel is checked."""
    claim.require_plain()
    start = time.monotonic()

    def left(share: float = 1.0) -> float | None:
        return None if timeout is None else max(1e-3, share * (timeout - time.monotonic() + start))

    ends = [end for block in claim.domain.blocks for end in block.ends if end is not None]
    if claim.assumptions.arrays or any(map(parameters, ends)):
        listing, reason = None, "with an array or a varying domain, a map is read off the proof"
    else:
        listing, reason = _last_listing(left(FINITE_SHARE), "finite_maps", claim, ordered)
    if listing:
        return listing
    seconds = left(0.5)
    verdict = check_claim(claim, timeout=seconds and min(seconds, DEFAULT_TIMEOUT))
    if verdict.status == "refuted":
        raise NoFeatureMapError(f"there is no feature map\n{verdict.describe(False)}", verdict)
    if not reason:
        listing, reason = _last_listing(left(), "other_maps", claim, order, ordered)
    if verdict.status == "proved":
        proof = tuple(verdict.to_dict(hints=False)["proof"])
        if not listing and order is None:
            listing, reason = _last_listing(left(), "constructed_map", claim, proof)
        if listing:
            return replace(listing, proof=proof)
    if listing and listing.basis == "checked":
        return listing
    if listing and listing.basis != "first terms":
        return replace(listing, notes=(*listing.notes, "the checker left the kernel undecided"))
    known = "is a valid kernel" if verdict.status == "proved" else "may or may not be a kernel"
    reason = reason or "its series has no known general term"
    text = f"found no feature map of {claim.text} on {claim.domain}, which {known}: {reason}"
    raise NoFeatureMapError(text, verdict)


def with_proof(listing: Listing, timeout: float | None) -> Listing:
    """For a series that was found, or stored, without the proof of its kernel."""
    verdict = check_claim(listing.claim, timeout=timeout)
    if verdict.status != "proved":
        raise NoFeatureMapError("only a kernel that is proved can be sampled", verdict)
    return replace(listing, proof=tuple(verdict.to_dict(hints=False)["proof"]))


def _last_listing(timeout: float | None, job: str, *arguments: Any) -> tuple[Listing | None, str]:
    listing, reason = None, ""
    try:
        for found in worker.stream_with_retry(_stream_job, job, *arguments, timeout=timeout):
            listing, reason = (listing, found) if isinstance(found, str) else (found, reason)
    except worker.GaveUpError as error:
        reason = "the time limit ran out" if "time limit" in str(error) else str(error)
    return listing, reason


def _stream_job(job: str, *arguments: Any) -> Iterator[Any]:
    yield from _call_job(job, *arguments)


def _call_job(job: str, *arguments: Any) -> Any:
    """Only the worker loads the searches."""
    from kernproof.features import jobs

    return getattr(jobs, job)(*arguments)


def _run_job(timeout: float | None, job: str, *arguments: Any) -> Any:
    try:
        return worker.run(_call_job, job, *arguments, timeout=timeout)
    except worker.GaveUpError as error:
        raise CannotTellError(f"could not tell: {error}") from None


class CannotTellError(InputError):
    """A question on a given map that the checker could settle neither way."""


def read_map(
    features: Iterable[Any],
    domain: str | None,
    assume: str | Iterable[str] | None,
    names: str | Iterable[str] | None = None,
    timeout: float | None = FEATURE_TIMEOUT,
) -> Listing:
    require_settings(timeout)
    if not isinstance(features, Iterable):
        raise InputError('the features are a list of formulas, such as ["x0^2", "x0*x1"]')
    labels, assumptions = _read_names(names), read_assumptions(assume)
    items = [features] if isinstance(features, str) else list(features)
    exprs = [_read_feature(item, labels, assumptions) for item in items]
    if not exprs:
        raise InputError("a map needs at least one feature")
    space = None if domain is None else read_domain(domain)
    shifted = [] if labels else _counted_from_one(items, exprs)
    if shifted and space and space.dimension == _default_domain(shifted, ()).dimension:
        return _given(shifted, space, assumptions, labels, timeout)
    listing = _given(exprs, space, assumptions, labels, timeout)
    if shifted and not space:
        return replace(listing, from_one=_given(shifted, None, assumptions, labels, timeout))
    return listing


def _given(
    exprs: list[Expr],
    space: Domain | None,
    assumptions: Assumptions,
    labels: tuple[str, ...],
    timeout: float | None,
) -> Listing:
    space = space or _default_domain(exprs, labels)
    if space.dimension == 1:
        exprs = [substitute(expr, {X.entry(0): X}) for expr in exprs]
    table = Table.of([entry for expr in exprs for entry in _entries(expr, space)])
    claim = Claim(table.kernel(), space, assumptions)
    _require_names(labels, claim)
    _run_job(timeout, "require_features", claim, table)
    return Listing(claim, "given", claim.formula, number(len(table.rows)), table, names=labels)


def _counted_from_one(items: list[Any], exprs: list[Expr]) -> list[Expr]:
    """The features with x1 as the first entry; none if they have x0, or an index in brackets."""
    entries = {n for expr in exprs for n in walk(expr) if n.op == "index" and n.args[0] == X}
    if not entries or X.entry(0) in entries or any("x[" in str(item) for item in items):
        return []
    return [substitute(expr, {n: X.entry(n.data - 1) for n in entries}) for expr in exprs]


def _read_feature(item: Any, names: Sequence[str], assumptions: Assumptions) -> Expr:
    if hasattr(item, "free_symbols"):
        expr = _from_sympy(item)
    elif isinstance(item, str | int | float) and not isinstance(item, bool):
        expr = read_feature(str(item), assumptions, names)
    else:
        raise InputError(f"a feature is a formula in x, not {type(item).__name__}")
    if "z" in expr.points:
        raise InputError(f"a feature depends on x alone, and {expr} has z")

    def entry(node: Expr) -> Expr:
        if node.op == "param" and node.data in names:
            return X.entry(names.index(node.data))
        match = _ENTRY.fullmatch(node.data) if node.op == "param" else None
        return X.entry(int(match[1])) if match else node

    return transform(expr, entry)


def _from_sympy(item: Any) -> Expr:
    """Its symbols stay names, as they would in text."""
    from kernproof.code.from_sympy import read_with_roles

    roles = {
        symbol: POINTS.get(str(symbol)) or parameter(str(symbol)) for symbol in item.free_symbols
    }
    for name in sorted(CONSTANTS.keys() & map(str, roles)):
        raise InputError(f"{name} is a constant: give the symbol another name")
    if len(set(roles.values())) < len(roles):
        raise InputError(f"two different symbols of {item} have one name")
    return read_with_roles(item, roles).formula


def _default_domain(features: list[Expr], names: Sequence[str]) -> Domain:
    nodes = (node for feature in features for node in walk(feature))
    sizes = [abs(n.data + (n.data >= 0)) for n in nodes if n.op == "index" and n.args[0] == X]
    return parse_domain(f"R^{len(names) or max(sizes, default=1)}")


def _entries(feature: Expr, domain: Domain) -> list[Expr]:
    """A vector, such as x^2, gives a feature for each entry."""
    shapes = Shapes(domain.dimension)
    try:
        shape = shapes(feature)
    except ShapeError as error:
        raise InputError(f"on {domain}, in {error.node}, {error}") from None
    if any(isinstance(length, str) for length in shape):
        raise InputError(f"on {domain}, {feature} has no fixed number of entries")
    return Entries(shapes, lambda entry: None)(feature) if shape else [feature]


def beside(listing: Listing, kernel: str) -> tuple[Listing, Claim]:
    """The map and a kernel on its domain, to compare. A map in x1, x2 has two entries for that."""
    if listing.from_one:
        with suppress(InputError):  # as x[2] would be no entry
            return beside(listing.from_one, kernel)
    own = listing.claim
    claim = read_claim(kernel, str(own.domain), own.assumptions.texts, declared=own.parameters)
    for name in parameters(claim.formula):
        if re.fullmatch("[xz][0-9]+", name) and name not in own.parameters:
            advice = f"in a kernel, write {name[0]}[{name[1:]}]"
            raise InputError(f"{name} would be a parameter here", suggestion=advice)
    numbers = {int(each) for each in re.findall(r"(?<![a-z])[xyz]_?([0-9]+)", kernel)}
    if numbers and 0 not in numbers and max(numbers) < (own.domain.dimension or 0):
        advice = "write x[0], x[1], ... in the kernel"
        raise InputError("the entries could be counted from 0 or from 1", suggestion=advice)
    return listing, claim


def mismatch(listing: Listing, claim: Claim, timeout: float | None) -> str | None:
    """Where the map's inner product is not the claim's kernel; None if it is so everywhere."""
    own = listing.claim.formula if listing.order is None else listing.kernel
    table = listing.table if own == listing.kernel else None
    answer = _run_job(timeout, "compare", claim, own, table)
    if answer is True:
        return None
    if answer is False:
        raise CannotTellError(
            f"could not tell: the map agrees with {claim.text} at every point that was tried, "
            "but the checker cannot show that it always does"
        )
    values, x, z = answer
    places = [f"x = {show_point(x)}", f"z = {show_point(z)}"]
    return ", ".join([*places, *(f"{name} = {value}" for name, value in values.items())])


def difference(listing: Listing, claim: Claim, timeout: float | None) -> Expr:
    """The claim's kernel less the map's."""
    own = listing.claim.formula if listing.order is None else listing.kernel
    rest: Expr = _run_job(timeout, "simplified", replace(claim, formula=claim.formula - own))
    return rest


def renumbered(expr: Expr, compared: Listing, given: Listing) -> Expr:
    """An expression from a comparison, with the entries numbered as the given map has them."""
    if compared is given:
        return expr
    if compared.claim.domain.dimension == 1:
        return at(expr, X.entry(1), Z.entry(1))
    return transform(expr, lambda n: n.args[0].entry(n.data + 1) if n.op == "index" else n)


def _read_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    if names is None:
        return ()
    labels = [name.strip() for name in names.split(",")] if isinstance(names, str) else names
    labels = list(labels) if isinstance(labels, Iterable) else []
    if not labels or not all(isinstance(name, str) and name for name in labels):
        raise InputError('the names are a list of texts, such as ["stock", "market"]')
    if len(set(labels)) < len(labels):
        raise InputError("two entries have the same name")
    return tuple(map(str, labels))


def _require_names(names: Sequence[str], claim: Claim) -> None:
    size = claim.domain.dimension
    if names and len(names) != size:
        have = f"{size} entries" if size else "no fixed number of entries"
        raise InputError(f"there are {len(names)} names, but a point of {claim.domain} has {have}")
    if shared := set(names) & set(claim.parameters):
        raise InputError(f"{min(shared)} names both an entry and a parameter")
