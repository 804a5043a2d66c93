"""Instances of rules, as steps.txt writes them, and numerical attacks on what they conclude."""

import re
from dataclasses import dataclass, replace

from kernproof.checker.algebra.context import Context, Scope
from kernproof.checker.judgements import RULES, Judgement
from kernproof.checker.proof import conclude
from kernproof.checker.steps import data_types, read_step
from kernproof.claim import Claim, Domain, Line, parse_assumptions
from kernproof.claim.expr import X, Z, at, call
from kernproof.claim.shapes import Shapes
from kernproof.symbolic.proof.prove import find_proof
from tests.checker.tables import read_table
from tests.witness_search import find_witness

ROWS = read_table("rules/steps.txt")

_STATEMENT = re.compile(
    r"(.*?)(?: is (\w+(?: \d+| d(?: \+ \d)?)?))?(?: on (.*?))?(?: if (.*?))?( generic)?"
)


def record_of(statement):
    """`FORMULA [is KIND] [on DOMAIN] [if COMPARISON] [generic]`, as the fields of a step."""
    states, kind, on, given, generic = _STATEMENT.fullmatch(statement).groups()
    usual = "R" if kind in (None, "cnd", "series") else "R+"
    record = {"states": states, "is": kind or "psd", "on": on or usual}
    return record | {"given": given.split(" and ") if given else [], "generic": bool(generic)}


@dataclass(frozen=True)
class Instance:
    rule: str
    statement: str
    premises: tuple[str, ...]
    data: dict[str, str]
    assume: tuple[str, ...]

    @staticmethod
    def of(row):
        statement, *rest = row.fields
        premises = tuple(each[5:] for each in rest if each.startswith("from "))
        assume = tuple(each[7:] for each in rest if each.startswith("assume "))
        data = (each.split(" = ", 1) for each in rest if not each.startswith(("from ", "assume ")))
        return Instance(row.heading, statement, premises, dict(data), assume)

    @property
    def step(self):
        types = data_types(self.rule)
        data = {name: int(v) if types[name] == "int" else v for name, v in self.data.items()}
        record = {"rule": self.rule, **data, **record_of(self.statement)}
        return read_step(record, 1, parse_assumptions(self.assume))

    def judgement(self, statement):
        step = replace(self, statement=statement).step
        return Judgement(step.kind, step.states, step.scope)

    def conclude(self, premises=()):
        root = Context(Scope(Domain.box(), parse_assumptions(self.assume)))
        return conclude(root, self.step, premises or list(map(self.judgement, self.premises)))

    def build(self):
        """The cone and the expression that the rule makes, whatever the step states."""
        step, premises = self.step, map(self.judgement, self.premises)
        context = Context(Scope(Domain.box(), step.scope.assumptions)).within(step.scope)
        kind = {"kind": step.kind} if "kind" in data_types(self.rule) else {}
        return RULES[self.rule].build(context, *premises, **step.data, **kind)


def consequences(judgement):
    """Claims about kernels that follow from the judgement."""
    g, kind, domain = judgement.expr, judgement.kind.name, judgement.scope.domain
    assumed = judgement.scope.assumptions
    assumed = replace(assumed, comparisons=assumed.comparisons + judgement.scope.given)
    if kind in ("psd", "cnd"):
        return [Claim(g if kind == "psd" else -g, domain, assumed, conditional=kind == "cnd")]
    if kind == "block":
        outputs = Shapes(domain.dimension)(g)[0]
        return [Claim(g, domain, assumed, outputs=outputs)]
    if order := judgement.kind.order:
        return [Claim(g, domain, assumed, conditional=True, higher_order=order)]
    if kind == "radial":
        space = Domain.box(size=judgement.kind.dimension)  # the least, if it has a name
        return [Claim(at(g, call("norm", X - Z)), space, assumed)]
    if kind == "series":
        (line,) = domain.lines
        scale = line.high or 1
        low = None if line.low is None else line.low / scale
        unit = Line(low, line.high and line.high / scale, line.low_open, line.high_open)
        return [Claim(at(g, scale * X * Z), Domain.box(unit), assumed)]
    here, further = at(g, X + Z), at(g, X + Z + 1)
    kernels = [here, here - further] if kind == "monotone" else [further - here]
    return [Claim(kernel, domain, assumed) for kernel in kernels]


def counterexample(judgement, stages=None):
    """A checked witness against the judgement. The search shares no rule with the proofs."""
    found = (
        find_witness(claim, prove=lambda c: find_proof(c).steps, stages=stages, shrink=False)
        for claim in consequences(judgement)
    )
    return next(filter(None, found), None)
