"""Verdicts on kernels that are written as code, library objects or SymPy expressions."""
