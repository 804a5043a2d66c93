"""The rules of inference. Each is a theorem, with its statement and source in its docstring."""

from kernproof.checker.judgements import (
    BERNSTEIN,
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
    radial,
)
from kernproof.checker.rules import (
    bochner,
    closure,
    discrete,
    domains,
    known,
    order,
    schoenberg,
    series,
    spectrum,
    sphere,
)
from kernproof.checker.rules.closure import MAX_GRAM_POINTS
from kernproof.checker.rules.discrete import MAX_LAGS
from kernproof.checker.rules.domains import MAX_DISTINCT, over_distinct
from kernproof.checker.rules.known import formula_of
from kernproof.checker.rules.order import GREATER, LESSER
from kernproof.checker.rules.schoenberg import origin_point
from kernproof.checker.rules.series import inner_interval, taylor_polynomial
from kernproof.checker.rules.spectrum import WAVES
from kernproof.checker.rules.sphere import (
    COSINE,
    gegenbauer_coefficients,
    mean_power,
    sphere_dimension,
)

FAMILIES = (closure, domains, known, series, schoenberg, order, bochner, spectrum, sphere, discrete)
