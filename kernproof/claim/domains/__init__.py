"""Domains: the sets that the points range over."""

from kernproof.claim.domains.line import NAMED_LINES, REALS, Line
from kernproof.claim.domains.product import MAX_DIMENSION, Block, Domain
from kernproof.claim.domains.reading import parse_domain

__all__ = ["MAX_DIMENSION", "NAMED_LINES", "REALS", "Block", "Domain", "Line", "parse_domain"]
