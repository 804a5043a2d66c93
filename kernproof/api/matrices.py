"""`check_gram`, `mercer_map` and `repair`: the entries for matrices and for kernels on data."""

from kernproof.matrices.operations import check_gram, mercer_map, repair

__all__ = ["check_gram", "mercer_map", "repair"]
