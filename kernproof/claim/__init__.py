"""Claims: the expression tree, the parser, domains and assumptions."""

from kernproof.claim.claim import Assumptions, Claim
from kernproof.claim.domains import Block, Domain, Line, parse_domain
from kernproof.claim.expr import Expr
from kernproof.claim.parser import parse_expression
from kernproof.claim.reading import parse_assumptions, parse_claim

__all__ = [
    "Assumptions",
    "Block",
    "Claim",
    "Domain",
    "Expr",
    "Line",
    "parse_assumptions",
    "parse_claim",
    "parse_domain",
    "parse_expression",
]
