"""The rules of inference. Each is a theorem, with its statement and source in its docstring."""

from kernproof.checker.judgements import (
    BERNSTEIN,
    BLOCK,
    CND,
    HALF_LINE,
    MONOTONE,
    NEGATIVE_OF,
    OPEN_HALF_LINE,
    POSITIVE_OF,
    PSD,
    RULES,
    SERIES,
    Cone,
    Judgement,
    of_order,
    radial,
)
from kernproof.checker.rules import (
    bochner,
    closure,
    discrete,
    domains,
    globe,
    known,
    mixtures,
    operators,
    order,
    outputs,
    schoenberg,
    series,
    spectrum,
    sphere,
    splines,
)
from kernproof.checker.rules.bochner import DIAMETER, greatest_energy, mean_projection
from kernproof.checker.rules.closure import MAX_GRAM_POINTS
from kernproof.checker.rules.discrete import MAX_LAGS
from kernproof.checker.rules.domains import MAX_DISTINCT, over_distinct, without_origin
from kernproof.checker.rules.globe import CIRCLE, with_arccosines
from kernproof.checker.rules.known import formula_of
from kernproof.checker.rules.mixtures import names_in_use, over_a_fixed_range, variable_of
from kernproof.checker.rules.order import GREATER, LESSER
from kernproof.checker.rules.representations import REPRESENTATIONS
from kernproof.checker.rules.schoenberg import origin_point
from kernproof.checker.rules.series import inner_interval, taylor_polynomial
from kernproof.checker.rules.spectrum import NEGATIVE_TRANSFORM, WAVES, has_root, weighted_sum
from kernproof.checker.rules.sphere import (
    COSINE,
    gegenbauer_coefficients,
    mean_power,
    sphere_dimension,
)
from kernproof.checker.rules.splines import (
    DISTANCE,
    least_degree,
    signed_derivative,
    thin_plate_spline,
)
from kernproof.checker.rules.transforms import TRANSFORMS, spectrum_of

FAMILIES = (
    closure,
    domains,
    known,
    series,
    mixtures,
    schoenberg,
    order,
    bochner,
    spectrum,
    sphere,
    globe,
    splines,
    discrete,
    outputs,
    operators,
)
