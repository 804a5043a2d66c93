"""The trusted core: nothing else can prove or refute a claim.

Other packages import from this module, which loads neither flint nor Z3, and from five more:

    proof      check_proof, and its steps
    witness    check_witness, and ball arithmetic
    features   the check of a feature map
    rules      the cones, and the parts of rules that a search needs to fill in their data
    algebra    normal forms and side conditions
"""

from kernproof.checker.failure import UnprovedError, insist
from kernproof.checker.results import Proved, Refuted
from kernproof.checker.witness_format import (
    MAX_ENTRIES,
    MAX_POINTS,
    Definition,
    ExactWitness,
    Point,
    WitnessKind,
    write_number,
)
