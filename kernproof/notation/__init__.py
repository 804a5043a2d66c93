"""Reads what a user typed. Certificates and generated formulas use the strict parser of `claim`."""

from kernproof.notation.reading import (
    domain_text,
    read_assumptions,
    read_claim,
    read_domain,
    read_feature,
)

__all__ = ["domain_text", "read_assumptions", "read_claim", "read_domain", "read_feature"]
