"""Tests a matrix for positive semidefiniteness, and tells rounding from a real fault."""

from kernproof.numeric.gram.analysis import Analysis, analyse
from kernproof.numeric.gram.weights import MatrixWitness

__all__ = ["Analysis", "MatrixWitness", "analyse"]
