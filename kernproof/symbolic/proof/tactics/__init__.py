"""The ways to attack a goal, for each kind of goal in the order in which they are tried.

Those that keep the user's notation come first, so that a proof reads like the formula.
"""

from __future__ import annotations

from kernproof.symbolic.proof.search import Goal, Tactic
from kernproof.symbolic.proof.tactics import (
    calculus,
    closure,
    combinations,
    differences,
    domains,
    functions,
    leaves,
    normal_form,
    order,
    profile,
    radial,
    spectra,
)

_APPLICATIONS = (
    functions.exponential,
    functions.power,
    functions.logarithm,
    functions.known_series,
)
_PARTS = (closure.product_of_parts, closure.sum_of_parts)

_TACTICS: dict[str, tuple[Tactic, ...]] = {
    "psd": (
        leaves.pair,
        leaves.plane_wave,
        leaves.unknown_matrix,
        leaves.indicator,
        leaves.same_side,
        leaves.gamma_of_sum,
        leaves.divisors,
        domains.over_entries,
        *_APPLICATIONS,
        *_PARTS,
        normal_form.finite_rank,
        normal_form.finite_domain,
        domains.zero_at_the_end,
        profile.of_a_core,
        leaves.moving_average,
        order.ordered,
        combinations.conditioned,
        differences.increment,
        differences.symmetric_polynomial,
        domains.centred,
        profile.on_a_sphere,
        profile.varying_scale,
        profile.poisson,
        normal_form.rewritten,
        normal_form.homogeneous,
        domains.behind_map,
        combinations.combination,
        domains.entropy,
        leaves.divided_difference,
        leaves.noise_of_varying_size,
    ),
    "cnd": (
        leaves.squared_distance,
        domains.over_entries,
        functions.power,
        functions.logarithm,
        leaves.planar_norm,
        leaves.arc_length,
        *_PARTS,
        normal_form.additive_part,
        domains.shifted,
        normal_form.anchored,
        normal_form.opposite,
        normal_form.capped,
        normal_form.saturating,
        profile.of_a_core,
        normal_form.rewritten,
        leaves.convex_power,
    ),
    "series": (
        functions.identity,
        *_APPLICATIONS,
        *_PARTS,
        normal_form.plainly_rewritten,
        calculus.hyperbolic,
        calculus.at_the_root,
        calculus.divided,
        calculus.periodic_derivatives,
        calculus.integrated_series,
        calculus.truncated,
        normal_form.rewritten,
    ),
    "monotone": (
        *_APPLICATIONS,
        functions.gamma_ratio,
        calculus.regular_function,
        calculus.filled,
        *_PARTS,
        normal_form.plainly_rewritten,
        differences.translates,
        calculus.hyperbolic_quotient,
        calculus.averaged,
        calculus.falling,
        normal_form.rewritten,
    ),
    "bernstein": (
        functions.identity,
        functions.power,
        functions.logarithm,
        *_PARTS,
        normal_form.plainly_rewritten,
        normal_form.opposite,
        calculus.rising,
        normal_form.rewritten,
    ),
    "radial": (
        radial.wave,
        radial.compact,
        spectra.closed_form,
        radial.in_every_dimension,
        functions.power,
        *_PARTS,
        calculus.filled,
        normal_form.rewritten,
        radial.polya,
        spectra.piece_by_piece,
    ),
}


def tactics_for(goal: Goal) -> tuple[Tactic, ...]:
    return _TACTICS[goal.kind.name] if goal.expr.points else (closure.constant,)
