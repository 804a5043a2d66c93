"""What a domain says of the parameters of a claim."""

from __future__ import annotations

from collections.abc import Iterator

from kernproof.claim.domains.product import Domain
from kernproof.claim.expr import DIMENSION, Expr, call, number, parameter


def implied_comparisons(domain: Domain, uses_dimension: bool) -> Iterator[Expr]:
    """The domain is not empty, and `dim(x)` is its dimension."""
    dimension = number(domain.dimension) if domain.dimension else None
    for block in domain.blocks:
        low, high = block.ends
        if low and high:
            yield low < high if any(block.open_ends) else low <= high
        if block.power:
            yield parameter(block.power) >= 1
            dimension = domain.named_dimension
    if uses_dimension:
        least = domain.least_dimension
        yield call("==", DIMENSION, dimension) if dimension else DIMENSION >= least
