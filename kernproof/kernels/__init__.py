"""Kernel objects, their algebra, and text and string kernels."""

from kernproof.kernels.algebra import Constant, Custom, Kernel, Outer
from kernproof.kernels.formula import Formula
from kernproof.kernels.lexical import Lexical
from kernproof.kernels.rkhs import KernelFunction
from kernproof.kernels.strings.spectrum import Spectrum
from kernproof.kernels.strings.subsequence import Subsequence
from kernproof.kernels.vectors import Bilinear, Gaussian, Linear, Polynomial
from kernproof.kernels.words import BagOfWords

__all__ = [
    "BagOfWords",
    "Bilinear",
    "Constant",
    "Custom",
    "Formula",
    "Gaussian",
    "Kernel",
    "KernelFunction",
    "Lexical",
    "Linear",
    "Outer",
    "Polynomial",
    "Spectrum",
    "Subsequence",
]
