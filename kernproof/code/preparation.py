"""Makes any kernel ready to be run: its adapter, its points, and values for its parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernproof.claim.claim import Assumptions, Claim
from kernproof.claim.domains import REALS, Domain, Line, parse_domain
from kernproof.claim.expr import parameter
from kernproof.claim.numbers import rational_value
from kernproof.claim.reading import parse_assumptions
from kernproof.code.fuzzing import detection
from kernproof.code.fuzzing.campaign import FuzzTarget, simplest_first
from kernproof.code.fuzzing.scales import MAGNITUDES
from kernproof.code.libraries.adapted import Adapted, CallSource, Paths
from kernproof.code.libraries.from_callable import (
    adapt_callable,
    capitalises_its_points,
    is_strategy,
)
from kernproof.code.libraries.from_gpytorch import adapt_gpytorch, is_gpytorch
from kernproof.code.libraries.from_sklearn import adapt_sklearn, is_sklearn
from kernproof.code.libraries.from_tinygp import adapt_tinygp, is_tinygp
from kernproof.code.libraries.from_torch import adapt_torch, is_torch, learnable_around
from kernproof.code.libraries.ranges import Range, exactly, gathered
from kernproof.code.request import Request
from kernproof.code.tracing.closure_scan import (
    may_overflow_unreported,
    thresholds,
    watch_for_changes,
)
from kernproof.errors import InputError
from kernproof.kernels import Kernel
from kernproof.numeric import evaluate

COLLECTED_EXAMPLES = 80  # of six points each
MAX_OBJECTS = 500
MAX_REJECTIONS = 2000  # draws of parameters that the assumptions may refuse in a row
MAX_SCALES = 8  # parameters that are moved far, one at a time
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


def adapt(kernel: Any, parameters: Mapping[str, Any], assumed: Sequence[str] = ()) -> Adapted:
    if isinstance(kernel, Claim):
        return _adapt_formula(kernel)
    if is_tinygp(kernel):
        return adapt_tinygp(kernel, parameters, assumed)
    if is_torch(kernel) and not is_gpytorch(kernel):
        return adapt_torch(kernel, parameters, assumed)
    if not (is_sklearn(kernel) or is_gpytorch(kernel) or isinstance(kernel, Kernel)):
        around = learnable_around(kernel)
        held = {name: around[name] for name in around if name not in (*parameters, *assumed)}
        plain = adapt_callable(kernel, parameters, assumed)
        return replace(plain, learnable_held=tuple(held), weights=held)
    if parameters:
        raise InputError(f"parameters= is for functions: a {type(kernel).__name__} has its own")
    if isinstance(kernel, Kernel):
        paths = Paths(kernel.gram, kernel.gram, kernel.diagonal)
        source = CallSource((), "kernel.gram({}, {})", "kernel.gram({})", "kernel.diagonal({})")
        return Adapted(short_name(kernel), lambda _: paths, lambda _: source, style="matrix")
    try:
        adapted = adapt_sklearn(kernel) if is_sklearn(kernel) else adapt_gpytorch(kernel)
        adapted.paths(
            gathered(adapted.ranges, {each.name: each.first() for each in adapted.ranges})
        )
    except Exception as error:  # a subclass may break its library's rules in any way
        cause = f"{type(error).__name__}: {error}"
        raise InputError(
            f"the parameters of {type(kernel).__name__} cannot be read: {cause}"
        ) from error
    names = [each.name for each in adapted.ranges]
    for name in set(assumed) - set(names):
        raise InputError(f"{adapted.name} has no parameter {name}", suggestion=", ".join(names))
    return adapted


def short_name(value: object) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= MAX_NAME else text[: MAX_NAME - 3] + "..."


def _adapt_formula(claim: Claim) -> Adapted:
    if claim.assumptions.unknowns:
        raise InputError("a formula with unknown kernels or functions cannot be run")

    def paths(values: Mapping[str, Any]) -> Paths:
        return Paths(lambda X, Z: evaluate.gram(claim.formula, X, Z, values))

    ranges = tuple(Range(name, name, None, REALS, None) for name in claim.parameters)
    return Adapted(claim.text, paths, lambda _: CallSource(), ranges, style="matrix")


def code_of(
    kernel: Any, adapted: Adapted, values: Mapping[str, Any], style: str | None
) -> detection.Code:
    if style and adapted.style not in (None, style):
        raise InputError(f"{adapted.name} takes batches: its style is {adapted.style}")
    cross = adapted.paths(gathered(adapted.ranges, values)).cross
    by_name = not isinstance(kernel, Claim) and capitalises_its_points(kernel)
    return detection.Code(cross, adapted.name, style or adapted.style, adapted.libraries, by_name)


def prepare(kernel: Any, request: Request) -> Prepared:
    assumptions = (
        kernel.assumptions if isinstance(kernel, Claim) else parse_assumptions(request.assume)
    )
    if assumptions.unknowns and not isinstance(kernel, Claim):
        raise InputError("kernel(...), function(...), map(...) and psd(...) are for formulas")
    adapted = adapt(kernel, request.parameters or {}, assumptions.parameters)
    has_changed = watch_for_changes(kernel, *adapted.parts)
    ranges = [
        replace(each, line=replace(each.line, integer=True))
        if each.name in assumptions.integers
        else each
        for each in adapted.ranges
    ]
    adapted = replace(adapted, ranges=tuple(ranges))
    draw = _sampler(ranges, assumptions)
    first: dict[str, Any] = {each.name: each.first() for each in ranges}
    if not _satisfies(first, assumptions):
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
        silent=is_tinygp(kernel) or may_overflow_unreported(kernel, *adapted.parts),
        parameter_sweeps=lambda: _parameter_sweeps(ranges, first, assumptions),
    )
    if request.points is None:
        domain = (
            detection.default_domain(code, adapted.dimensions, adapted.vector_lengths())
            if request.domain is None
            else parse_domain(request.domain)
        )
        target = replace(target, conventions={**detection.for_domain(code, domain)})
        formula = kernel if isinstance(kernel, Claim) else None
        return Prepared(adapted, target, domain, str(domain), assumptions, has_changed, formula)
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


def _drawn(strategy: Any, examples: int, seed: int) -> list[Any]:
    from kernproof.code.fuzzing.drawing import collect

    return collect(strategy, examples, int(seed))


def _as_point_list(points: Any) -> list[Any]:
    if not isinstance(points, list | tuple | np.ndarray) or not len(points):
        advice = "for a domain such as R^3, write domain=" if isinstance(points, str) else ""
        raise InputError("points are a Hypothesis strategy or a list of points", suggestion=advice)
    return list(points)


def _satisfies(values: Mapping[str, Any], assumptions: Assumptions) -> bool:
    return all(evaluate.constant(each, values) == 1 for each in assumptions.comparisons)


def _parameter_sweeps(
    ranges: Sequence[Range], first: Mapping[str, Any], assumptions: Assumptions
) -> Iterator[Iterator[dict[str, Any]]]:
    """Up and down from its first value: each parameter alone, then all positive ones at once."""
    groups: dict[str, list[Range]] = {}
    for each in sorted(ranges, key=lambda each: not each.is_positive):
        if not (each.line.integer or each.line.values):
            groups.setdefault(each.key, []).append(each)
    chosen = [*groups.values()][:MAX_SCALES]
    positive = [each for group in chosen for each in group if each.is_positive]

    def steps(group: Sequence[Range], magnitudes: Sequence[float]) -> Iterator[dict[str, Any]]:
        yield dict(first)
        for magnitude in magnitudes:
            moved = {each.name: magnitude for each in group if exactly(magnitude) in each.line}
            if moved and _satisfies(values := {**first, **moved}, assumptions):
                yield values

    for group in chosen + [positive] * (len({each.key for each in positive}) > 1):
        start = abs(first[group[0].name]) or 1
        yield steps(group, [magnitude for magnitude in MAGNITUDES if magnitude > start])
        yield steps(group, [magnitude for magnitude in MAGNITUDES[::-1] if magnitude < start])


def _sampler(
    ranges: Sequence[Range], assumptions: Assumptions
) -> Callable[[np.random.Generator], dict[str, Any]]:
    narrowed = [replace(each, line=_narrowed(each, assumptions)) for each in ranges]

    def draw(generator: np.random.Generator) -> dict[str, Any]:
        for _ in range(MAX_REJECTIONS):
            values = {each.name: each.draw(generator) for each in narrowed}
            if _satisfies(values, assumptions):
                return values
        raise InputError("no values of the parameters were found that meet the assumptions")

    return draw


def _narrowed(own: Range, assumptions: Assumptions) -> Line:
    """The line, with the ends that plain assumptions such as `0 < p <= 2` give it."""
    line = own.line
    for comparison in assumptions.comparisons:
        for side, other in (comparison.args, comparison.args[::-1]):
            value = rational_value(other)
            if side != parameter(own.name) or value is None or comparison.op == "!=" or line.values:
                continue
            is_low = (comparison.op[0] == ">") == (side is comparison.args[0])
            is_open = comparison.op in ("<", ">")
            if (is_low or comparison.op == "==") and (line.low is None or value >= line.low):
                line = replace(line, low=value, low_open=is_open)
            if (not is_low or comparison.op == "==") and (line.high is None or value <= line.high):
                line = replace(line, high=value, high_open=is_open)
    return line if replace(own, line=line).has_values() else own.line
