"""Which weights w a claim asks w'Kw >= 0 of."""

from __future__ import annotations

from numbers import Integral
from typing import Final, Literal, TypeAlias

from kernproof.errors import InputError

MAX_ORDER = 12  # a witness of this order in space has some 400 points

VARIOGRAM: Final = "variogram"
STRICT: Final = "strict"  # all weights count, and w'Kw > 0 unless they are all 0
# The order m: the weights annihilate the polynomials of degree below m. False is 0 and True is 1.
Conditional: TypeAlias = int | Literal["variogram", "strict"]


def read_conditional(
    conditional: object, variogram: object = False, strict: object = False
) -> Conditional:
    """The three options as one value."""
    if strict:
        if conditional or variogram:
            raise InputError("strict does not go with conditional or variogram")
        return STRICT
    if isinstance(conditional, str | float) or conditional is None:
        order = -1 if conditional else 0
    else:
        order = int(conditional) if isinstance(conditional, Integral) else bool(conditional)
    if not 0 <= order <= MAX_ORDER:
        raise InputError(f'"conditional" is true or false, or an order from 0 to {MAX_ORDER}')
    if variogram and order > 1:
        raise InputError("a variogram is conditional of order 1, and takes no other order")
    return VARIOGRAM if variogram else order if order > 1 else bool(order)


def is_plain(conditional: Conditional) -> bool:
    """Whether all weights count, or all that sum to zero."""
    return conditional in (False, True)
