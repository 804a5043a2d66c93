"""The work on feature maps that runs in the worker, under the time limit."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from kernproof.checker import UnprovedError, insist
from kernproof.checker.algebra import Context
from kernproof.checker.features import Table, confirm, context_for, require_defined, whole_number
from kernproof.claim import Claim, Expr
from kernproof.claim.expr import X, number, substitute
from kernproof.engine.assumptions import require_satisfiable
from kernproof.errors import InputError
from kernproof.features.construction.tree import NoConstructionError, tree_of
from kernproof.features.construction.words import written_out
from kernproof.features.listing import Basis, Listing, Row
from kernproof.numeric.witness.parameters import Parameters
from kernproof.numeric.witness.space import Space
from kernproof.samples import SAMPLING
from kernproof.symbolic.features.elimination import separated
from kernproof.symbolic.features.finite import Finite, newton_map, separable_maps
from kernproof.symbolic.features.general import Family, GeneralMap, GeneralTermFinder
from kernproof.symbolic.features.probe import Point, Probe, Values, has_interior
from kernproof.symbolic.features.series import read_series
from kernproof.symbolic.features.tidying import as_products, tidied
from kernproof.symbolic.features.unknown_matrix import factored
from kernproof.symbolic.features.words import MAX_FEATURES, TableBuilder, TooManyFeaturesError
from kernproof.symbolic.forms import written

PROBED_DIMENSION = 5  # where the domain has every dimension
PROBED_SETTINGS = 8
PROBED_SCALES = (1.0, 4.0, 20.0)  # so that pieces far from 0, and many integers, are met
SMALL_DOMAIN = 16  # points; on so few, a finite map reads better than a series
PRINTED_DIGITS = 60


def finite_maps(claim: Claim, ordered: bool) -> Iterator[Listing]:
    """Maps of a kernel that visibly has finite rank, each shorter than the one before."""
    require_satisfiable(claim)
    working, notes = factored(claim)
    context, probe, found = context_for(working, SAMPLING), _probe(working), None
    with suppress(UnprovedError):
        try:
            for found in separable_maps(context, working.formula, probe, ordered):
                yield _finite_listing(claim, working, found, ordered, notes)
        except TooManyFeaturesError as error:
            raise _too_many_features(_with_exact_count(working, error, ordered), claim) from None
        if found and not (found.minimal or ordered):
            yield _finite_listing(
                claim, working, newton_map(context, working.formula, probe), False, notes
            )


def other_maps(claim: Claim, order: int | None, ordered: bool) -> Iterator[Listing | str]:
    """Maps of any other kernel, each better than the one before; or why none was found."""
    working, notes = factored(claim)
    context, probe, kernel = context_for(working, SAMPLING), _probe(working), working.formula
    if (plain := as_products(context, kernel)) != kernel:
        kernel, notes = plain, [*notes, f"on zeros and ones it is {plain}"]
    try:
        general = GeneralTermFinder(working, partial(_features, probe), order, ordered)(
            context, kernel
        )
        listing = _general_listing(claim, kernel, general, ordered, notes)
        if order is not None and general.count is None:
            insist(general.truncated, "a series with a symbolic degree has no first terms")
            listing = replace(listing, order=order, kernel=general.truncated or kernel)
            with suppress(UnprovedError):
                found = next(separable_maps(context, listing.kernel, probe, ordered, rising=True))
                listing = replace(listing, table=found.table)
        yield listing
        if order is not None or not claim.domain.finite_points(SMALL_DOMAIN):
            return
    except TooManyFeaturesError as error:
        raise _too_many_features(error, claim) from None
    except UnprovedError as error:
        yield error.reason
    with suppress(UnprovedError):
        yield _finite_listing(claim, working, newton_map(context, kernel, probe), False, notes)


def constructed_map(claim: Claim, proof: Sequence[Mapping[str, Any]]) -> Iterator[Listing | str]:
    try:
        lines = written_out(claim, tree_of(claim, proof))
    except NoConstructionError as error:
        yield error.message
    else:
        yield Listing(claim, "proof", claim.formula, None, construction=lines)


def require_features(claim: Claim, table: Table) -> None:
    require_satisfiable(claim)
    try:
        require_defined(context_for(claim, SAMPLING), table)
    except UnprovedError as error:
        advice = "narrow the domain, or assume more of the parameters"
        raise InputError(f"on {claim.domain}, {error}", suggestion=advice) from None


def compare(claim: Claim, own: Expr, table: Table | None) -> tuple[Values, Point, Point] | bool:
    """A place where a map's kernel differs from the claim's, or whether they are shown equal."""
    both, _ = factored(replace(claim, formula=claim.formula - own))
    with suppress(UnprovedError):
        context = context_for(both, SAMPLING)
        if table is not None:
            confirm(context, claim.formula, table)
        if table is not None or context.equal(both.formula, 0):
            return True
    return _probe(both).nonzero_place() or False


def simplified(claim: Claim) -> Expr:
    claim, _ = factored(claim)
    try:
        return written(separated(context_for(claim, SAMPLING), claim.formula))
    except UnprovedError:
        return claim.formula  # it may be undefined somewhere, and so has no normal form


def _finite_listing(
    claim: Claim, working: Claim, found: Finite, ordered: bool, notes: list[str]
) -> Listing:
    count = number(len(found.table.rows))
    table = tidied(context_for(working, SAMPLING), working.formula, found.table)
    return Listing(
        claim, "checked", working.formula, count, table, found.minimal, ordered, notes=tuple(notes)
    )


def _general_listing(
    claim: Claim, kernel: Expr, general: GeneralMap, ordered: bool, notes: list[str]
) -> Listing:
    def rows(families: tuple[Family, ...]) -> tuple[Row, ...]:
        return tuple((family.term, family.indices) for family in families)

    basis: Basis = "tested" if general.tested else "multinomial"
    if general.count is not None and not (ordered or general.independent):
        notes = [*notes, "some of these features may be dependent, so fewer may do"]
    if general.count is None and all(line.values for line in claim.domain.lines):
        notes = [*notes, "on a finite set a finite map exists too"]
    if "n" in claim.parameters and claim.domain.dimension is None:
        notes = [*notes, "dim is the dimension, since n is a parameter"]
    if general.truncated is None:
        notes = [*notes, 'to list the features, fix the degree with an assumption such as "d == 3"']
    return Listing(
        claim,
        basis if general.complete else "first terms",
        kernel,
        general.count,
        ordered=ordered,
        general=rows(general.families),
        by_degree=rows(general.by_degree),
        vectors=general.vectors,
        notes=tuple(notes),
    )


def _features(probe: Probe, context: Context, kernel: Expr) -> list[Expr]:
    own = _probe(replace(probe.claim, domain=context.scope.domain))
    *_, found = separable_maps(context, kernel, own)
    return list(found.table.features())


def _with_exact_count(
    claim: Claim, error: TooManyFeaturesError, ordered: bool
) -> TooManyFeaturesError:
    """The exact count of a polynomial in dot(x, z), which its form may only bound."""
    size = claim.domain.dimension
    if error.exact or size is None or len(claim.domain.blocks) > 1:
        return error
    with suppress(UnprovedError, TooManyFeaturesError):
        # In every dimension at once, nothing has to be multiplied out.
        generic = replace(claim, domain=claim.domain.with_dimension(None))
        context, reader = (
            context_for(generic, SAMPLING),
            GeneralTermFinder(generic, _by_form, None, ordered),
        )
        series = read_series(context, claim.formula, partial(_by_form, context))
        if series.vector == X and (count := reader.of_series(series).count):
            exact = whole_number(context, substitute(count, {reader.dimension: number(size)}))
            if exact and exact > MAX_FEATURES:
                return TooManyFeaturesError(exact, exact=True)
    return error


def _by_form(context: Context, kernel: Expr) -> list[Expr]:
    return list(TableBuilder(context).of_kernel(kernel).features())


def _too_many_features(error: TooManyFeaturesError, claim: Claim) -> InputError:
    count = f"{error.count:,}" if error.count < 10**PRINTED_DIGITS else _magnitude(error.count)
    free = has_interior(claim.domain)
    return InputError(
        f"this map has {'' if error.exact and free else 'up to '}{count} features: "
        f"the limit is {MAX_FEATURES:,}",
        suggestion="with ^n for the dimension you get the general term; or use the kernel itself",
    )


def _magnitude(count: int) -> str:
    return f"about 10^{math.log10(count):.0f}"


def _probe(claim: Claim) -> Probe:
    @cache
    def settings() -> list[Values]:
        found = Parameters(claim).settings(np.random.default_rng(0))
        return list(itertools.islice(found, PROBED_SETTINGS))

    @cache
    def points(count: int) -> list[Point]:
        """Simple ones first, then random ones."""
        if listed := claim.domain.finite_points(4 * count):
            return listed
        space = Space(claim.domain, claim.domain.dimension or PROBED_DIMENSION)
        rng = np.random.default_rng(0)
        rows = [space.random(rng, -(-count // 2), scale) for scale in PROBED_SCALES]
        stacked = np.vstack([space.landmarks()[: count // 2], *rows])
        return list(dict.fromkeys(space.exact(row, digits=3) for row in stacked))

    return Probe(claim, points, settings)
