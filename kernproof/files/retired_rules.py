"""Rewrites the steps of stored proofs that name a retired rule. The checker then judges them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kernproof.claim import Expr, parse_expression
from kernproof.claim.expr import ZERO, call
from kernproof.errors import InputError

# A row of a retired rule, as members of the table of transforms: (family, k, a, b, weight).
_MEMBERS: dict[str, Callable[..., list[tuple[str, Expr, Expr, Expr, Expr]]]] = {
    "damped_waves": lambda k, a, b, c, s: [("cos", k, a, b, c), ("sin", k, a, b, s)],
    "gaussians": lambda k, a, c: [("gaussian", k, a, ZERO, c)],
    "lorentzians": lambda k, a, c: [("lorentzian", k, a, ZERO, c)],
    "bands": lambda k, a, c: [("band", k, a, ZERO, c)],
}


def with_present_rules(proof: Any, symbols: Any) -> Any:
    """Whatever is malformed stays as it is, for the checker to refuse."""
    return [_rewritten(step, symbols) for step in proof] if isinstance(proof, list) else proof


def _rewritten(step: Any, symbols: Any) -> Any:
    if isinstance(step, dict) and isinstance(step.get("terms"), str):
        with suppress(InputError, KeyError, TypeError):
            rows = parse_expression(step["terms"], symbols, max_length=len(step["terms"])).args
            members = [each for row in rows for each in _MEMBERS[step["rule"]](*row.args)]
            data = {
                "rule": "bochner",
                "families": " ".join(member[0] for member in members),
                "rows": str(call("list", *(call("list", *member[1:4]) for member in members))),
                "weights": str(call("list", *(member[4] for member in members))),
            }
            return {key: value for key, value in step.items() if key != "terms"} | data
    return step
