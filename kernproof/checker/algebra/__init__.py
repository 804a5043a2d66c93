"""Normal forms, and the side conditions that are shown on them."""

from kernproof.checker.algebra.calculus import interior, interval_of, slope
from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.algebra.derivatives import (
    corner,
    explicit,
    extended_to_zero,
    partial_derivative,
)
from kernproof.checker.algebra.entries import Entries, is_generic
from kernproof.checker.algebra.functions import BASIC
from kernproof.checker.algebra.intervals import Interval
from kernproof.checker.algebra.normal import against_zero, negation
from kernproof.checker.algebra.operations import SMOOTH_BITS
from kernproof.checker.algebra.rewrites import expand_angles
from kernproof.checker.algebra.signs import Limits, Signs, gather_sums
from kernproof.checker.algebra.square_matrices import rows_of
from kernproof.checker.algebra.terms import (
    NOUGHT,
    UNIT,
    Atom,
    Monomial,
    Rational,
    Term,
    unsigned,
    written_power,
)
