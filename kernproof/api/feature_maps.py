"""`feature_map`: from a kernel to its explicit map."""

from __future__ import annotations

from collections.abc import Iterable

from kernproof.features.feature_map import FeatureMap, from_listing
from kernproof.features.search import FEATURE_TIMEOUT, find


def feature_map(
    formula: object,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    *,
    order: int | None = None,
    ordered: bool = False,
    names: str | Iterable[str] | None = None,
    timeout: float | None = FEATURE_TIMEOUT,
) -> FeatureMap:
    """The map phi with dot(phi(x), phi(z)) equal to the kernel: anything that `check` takes.

    `order` cuts an infinite map after that degree. `ordered` keeps x0*x1 and x1*x0 apart, as
    textbooks do. `names` are those of the entries of a point. Raises NoFeatureMapError, with
    the witness if the formula is no kernel.
    """
    listing = find(formula, domain, assume, order, ordered, names, timeout)
    return from_listing(listing, timeout)
