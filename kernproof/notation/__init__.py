"""Reads what a user typed. Certificates and generated formulas use the strict parser of `claim`."""

from kernproof.notation.reading import read_assumptions, read_claim, read_feature

__all__ = ["read_assumptions", "read_claim", "read_feature"]
