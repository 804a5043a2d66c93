"""The search for a counterexample: untrusted, seeded, and budgeted by work."""

from kernproof.numeric.witness.search import WitnessSearch

__all__ = ["WitnessSearch"]
