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
        leaves.basic_kernel,
        leaves.plane_wave,
        leaves.unknown_matrix,
        leaves.indicator,
        leaves.same_side,
        leaves.gamma_of_sum,
        leaves.gcd_as_exponential,
        domains.over_entries,
        *_APPLICATIONS,
        *_PARTS,
        normal_form.finite_rank,
        normal_form.finite_domain,
        domains.zero_at_the_end,
        profile.function_of_inner_kernel,
        leaves.moving_average,
        order.markov_or_spline,
        combinations.conditioned,
        differences.increment,
        differences.symmetric_polynomial,
        domains.centred,
        profile.on_a_sphere,
        profile.varying_scale,
        profile.poisson,
        normal_form.rewritten,
        normal_form.homogenise_on_simplex,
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
        normal_form.hidden_additive_part,
        normal_form.opposite,
        normal_form.capped_variogram,
        normal_form.constant_minus_kernel,
        profile.function_of_inner_kernel,
        normal_form.rewritten,
        leaves.convex_power,
    ),
    "series": (
        functions.identity,
        *_APPLICATIONS,
        *_PARTS,
        normal_form.rewritten_without_derivatives,
        calculus.as_cosh_and_sinh,
        calculus.even_series_at_sqrt,
        calculus.series_divided_by_x,
        calculus.periodic_derivatives,
        calculus.series_by_derivative,
        calculus.series_minus_polynomial,
        normal_form.rewritten,
    ),
    "monotone": (
        *_APPLICATIONS,
        functions.gamma_ratio,
        calculus.matern_function,
        calculus.remove_singularity,
        *_PARTS,
        normal_form.rewritten_without_derivatives,
        differences.difference_of_shifts,
        calculus.hyperbolic_quotient,
        calculus.quotient_by_power,
        calculus.monotone_by_derivative,
        normal_form.rewritten,
    ),
    "bernstein": (
        functions.identity,
        functions.power,
        functions.logarithm,
        *_PARTS,
        normal_form.rewritten_without_derivatives,
        normal_form.opposite,
        calculus.bernstein_by_derivative,
        normal_form.rewritten,
    ),
    "radial": (
        radial.wave,
        radial.compact_support,
        spectra.known_transform,
        radial.in_every_dimension,
        functions.power,
        *_PARTS,
        calculus.remove_singularity,
        normal_form.rewritten,
        radial.polya,
        spectra.piecewise_transform,
    ),
}


def tactics_for(goal: Goal) -> tuple[Tactic, ...]:
    return _TACTICS[goal.kind.name] if goal.expr.points else (closure.constant,)
