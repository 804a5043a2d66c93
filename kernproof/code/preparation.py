"""Makes any kernel ready to be run: its adapter, its points, and values for its parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from kernproof.claim.arrays import POINT
from kernproof.claim.claim import Assumptions, Claim
from kernproof.claim.domains import REALS, Domain, parse_domain
from kernproof.claim.reading import parse_assumptions
from kernproof.code.fuzzing import blocks, detection
from kernproof.code.fuzzing.calling import Convention
from kernproof.code.fuzzing.campaign import FuzzTarget, simplest_first
from kernproof.code.libraries.adapted import Adapted, CallSource, Paths, is_instance
from kernproof.code.libraries.from_callable import (
    adapt_callable,
    capitalises_its_points,
    is_strategy,
)
from kernproof.code.libraries.from_torch import adapt_torch, is_torch, learnable_around
from kernproof.code.libraries.ranges import Range, declared_ranges, gathered
from kernproof.code.libraries.registry import adapt_library, refuse_holder
from kernproof.code.request import Request
from kernproof.code.settings import parameter_sweeps, sampler, satisfies
from kernproof.code.tracing.closure_scan import (
    may_overflow_unreported,
    thresholds,
    watch_for_changes,
)
from kernproof.errors import InputError
from kernproof.kernels import Kernel
from kernproof.numeric import evaluate
from kernproof.numeric.scalar_claims import scalar_claim
from kernproof.numeric.witness.space import Space

COLLECTED_EXAMPLES = 80  # of six points each
MAX_OBJECTS = 500
MAX_NAME = 80


@dataclass(frozen=True)
class Prepared:
    adapted: Adapted
    target: FuzzTarget
    domain: Domain | None  # None where the points are objects
    where: str
    assumptions: Assumptions
    has_changed: Callable[[], bool]  # whether running it has left a mark
    formula: Claim | None = None  # where the kernel is one, and is only to be run
    blocks: Convention | None = None  # how code with several outputs is called

    def space(self, width: int) -> Space:
        """Where the fuzzer's points of this many entries lie. With outputs, the last is one."""
        assert self.domain
        if not self.blocks:
            return Space(self.domain, width)
        return Space(self.domain.with_outputs(width - 1, self.blocks.outputs), width)


def adapt(kernel: Any, parameters: Mapping[str, Any], assumed: Sequence[str] = ()) -> Adapted:
    if isinstance(kernel, Claim):
        return _adapt_formula(kernel)
    if is_instance(kernel, "tinygp.kernels", "Kernel"):
        from kernproof.code.libraries import from_tinygp

        return from_tinygp.adapt(kernel, parameters, assumed)
    adapted = _adapt_object(kernel) if isinstance(kernel, Kernel) else adapt_library(kernel)
    if adapted is None:
        refuse_holder(kernel)
        if is_torch(kernel):
            return adapt_torch(kernel, parameters, assumed)
        around = learnable_around(kernel)
        held = {name: around[name] for name in around if name not in (*parameters, *assumed)}
        plain = adapt_callable(kernel, parameters, assumed)
        return replace(plain, learnable_held=tuple(held), weights=held)
    if parameters:
        raise InputError(f"parameters= is for functions: a {type(kernel).__name__} has its own")
    names = [each.name for each in adapted.ranges]
    for name in set(assumed) - set(names):
        raise InputError(f"{adapted.name} has no parameter {name}", suggestion=", ".join(names))
    return adapted


def _adapt_object(kernel: Kernel) -> Adapted:
    paths = Paths(kernel.gram, kernel.gram, kernel.diagonal)
    source = CallSource((), "kernel.gram({}, {})", "kernel.gram({})", "kernel.diagonal({})")
    return Adapted(short_name(kernel), lambda _: paths, lambda _: source, style="matrix")


def short_name(value: object) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= MAX_NAME else text[: MAX_NAME - 3] + "..."


def _adapt_formula(claim: Claim) -> Adapted:
    if len(claim.assumptions.unknowns) > len(claim.assumptions.arrays):
        raise InputError("a formula with unknown kernels or functions cannot be run")
    ranges = [Range(name, name, None, REALS, None) for name in claim.parameters]
    for array in claim.assumptions.arrays:
        ranges += declared_ranges(array, None)
    if isinstance(claim.outputs, str):
        raise InputError("a formula is run with a fixed number of outputs, as on R^2")

    def gram(values: Mapping[str, Any], X: Any, Z: Any) -> Any:
        formula = scalar_claim(claim, X.shape[1] + bool(claim.outputs)).formula
        if claim.outputs:
            X, Z = (blocks.with_each_output(each, int(claim.outputs)) for each in (X, Z))
        return evaluate.gram(formula, X, Z, values)

    return Adapted(
        claim.text,
        lambda values: Paths(partial(gram, values)),
        lambda _: CallSource(),
        tuple(ranges),
        style="matrix",
    )


def code_of(
    kernel: Any, adapted: Adapted, values: Mapping[str, Any], style: str | None
) -> detection.Code:
    if style and adapted.style not in (None, style):
        raise InputError(f"{adapted.name} takes batches: its style is {adapted.style}")
    cross = adapted.paths(gathered(adapted.ranges, values)).cross
    by_name = not isinstance(kernel, Claim) and capitalises_its_points(kernel)
    return detection.Code(cross, adapted.name, style or adapted.style, adapted.libraries, by_name)


def _assumptions(kernel: Any, request: Request) -> Assumptions:
    if isinstance(kernel, Claim):
        return kernel.assumptions
    assumptions = parse_assumptions(request.assume)
    if len(assumptions.unknowns) > len(assumptions.arrays):
        raise InputError(
            "kernel(...), function(...), map(...) and psd(...) without a size are for formulas"
        )
    for name in {each.name for each in assumptions.arrays} & set(request.parameters or ()):
        raise InputError(f"{name} is both in parameters= and declared by an assumption")
    dimension = request.domain and parse_domain(request.domain).dimension
    return assumptions.resized({POINT: dimension}) if dimension else assumptions


def prepare(kernel: Any, request: Request, adapted: Adapted | None = None) -> Prepared:
    assumptions = _assumptions(kernel, request)
    declared = {each.name: each for each in assumptions.arrays}
    parameters = {**(request.parameters or {}), **({} if isinstance(kernel, Claim) else declared)}
    adapted = adapted or adapt(kernel, parameters, assumptions.parameters)
    has_changed = watch_for_changes(kernel, *adapted.parts)
    ranges = [
        replace(each, line=replace(each.line, integer=True))
        if each.name in assumptions.integers
        else each
        for each in adapted.ranges
    ]
    adapted = replace(adapted, ranges=tuple(ranges))
    draw = sampler(ranges, assumptions)
    first: dict[str, Any] = {each.name: each.first() for each in ranges}
    if not satisfies(first, ranges, assumptions):
        first = draw(np.random.default_rng(0))
    first |= {name: _drawn(each, 1, 0)[0] for name, each in adapted.strategies.items()}
    code = code_of(kernel, adapted, first, request.style)
    target = FuzzTarget(
        lambda values: adapted.paths(gathered(ranges, values)),
        {},
        first,
        draw if ranges else None,
        adapted.strategies,
        thresholds=thresholds(kernel, *adapted.parts),
        conditional=bool(request.conditional),
        variations=adapted.variations,
        silent=bool(adapted.libraries) or may_overflow_unreported(kernel, *adapted.parts),
        parameter_sweeps=lambda: parameter_sweeps(ranges, first, assumptions),
    )
    if request.points is None:
        domain = (
            detection.default_domain(code, adapted.dimensions, adapted.vector_lengths())
            if request.domain is None and not adapted.domain
            else parse_domain(request.domain or adapted.domain)
        )
        target = replace(target, conventions={**detection.for_domain(code, domain)})
        formula = kernel if isinstance(kernel, Claim) else None
        return _on_scalars(
            Prepared(adapted, target, domain, str(domain), assumptions, has_changed, formula)
        )
    strategy = request.points if is_strategy(request.points) else None
    examples = max(10, round(COLLECTED_EXAMPLES * request.effort))
    drawn = (
        _as_point_list(request.points)
        if strategy is None
        else _drawn(strategy, examples, request.seed)
    )
    objects = simplest_first(drawn)[: round(MAX_OBJECTS * max(1, request.effort))]
    conventions = {None: request.convention or detection.for_objects(code, objects)}
    target = replace(target, conventions=conventions, objects=objects, strategy=strategy)
    where = "the given points" if strategy is None else short_name(strategy)
    return Prepared(adapted, target, None, where, assumptions, has_changed)


def _on_scalars(prepared: Prepared) -> Prepared:
    """Code that gives blocks is fuzzed as a scalar kernel on pairs of a point and an output."""
    target = prepared.target
    *_, convention = target.conventions.values()
    if not convention.outputs:
        return prepared
    prepared = replace(prepared, blocks=convention)
    spaces = (prepared.space(space.dimension + 1) for space in target.conventions)
    scalar = replace(
        target,
        paths=lambda values: blocks.scalar_paths(Paths(*target.paths(values)), convention),
        conventions=dict.fromkeys(spaces, blocks.scalar_convention(convention)),
        silent=target.silent or convention.library not in ("numpy", "integers"),
    )
    if target.conditional:
        raise InputError("a kernel with several outputs can only be checked for plain validity")
    return replace(prepared, target=scalar)


def _drawn(strategy: Any, examples: int, seed: int) -> list[Any]:
    from kernproof.code.fuzzing.drawing import collect

    return collect(strategy, examples, int(seed))


def _as_point_list(points: Any) -> list[Any]:
    if not isinstance(points, list | tuple | np.ndarray) or not len(points):
        advice = "for a domain such as R^3, write domain=" if isinstance(points, str) else ""
        raise InputError("points are a Hypothesis strategy or a list of points", suggestion=advice)
    return list(points)
