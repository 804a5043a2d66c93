"""The search for a counterexample: untrusted, seeded, and budgeted by work."""

from kernproof.numeric.witness.lowered import LoweredSearch
from kernproof.numeric.witness.search import WitnessSearch

__all__ = ["LoweredSearch", "WitnessSearch"]
