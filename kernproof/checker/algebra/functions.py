"""The records of the functions, as normal forms use them."""

from __future__ import annotations

from kernproof.checker.algebra.intervals import Interval
from kernproof.claim.functions import FUNCTIONS

RANGES = {name: Interval(*function.range) for name, function in FUNCTIONS.items()}

# Those of one argument that stay in a normal form, as atoms. Powers take care of abs and sign.
BASIC = {
    name: function
    for name, function in FUNCTIONS.items()
    if function.arity == 1 and not function.definition and name not in ("abs", "sign")
}
