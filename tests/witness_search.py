"""The witness search by itself, with no search for a proof between its stages."""

from kernproof.numeric.witness import LoweredSearch, WitnessSearch
from kernproof.numeric.witness.search import STAGES


def find_witness(claim, seed=0, prove=None, stages=None, shrink=True):
    search = (LoweredSearch if claim.needs_lowering else WitnessSearch)(claim, seed, prove, shrink)
    return next(filter(None, (search.advance() for _ in STAGES[:stages])), None)
