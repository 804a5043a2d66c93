"""`SpectralDensity`: how a stationary kernel is made of waves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kernproof.claim import Claim, Domain, Expr
from kernproof.claim.expr import parameter
from kernproof.code.formula_of import formula_of
from kernproof.engine import worker
from kernproof.engine.formulas import DEFAULT_TIMEOUT, require_settings
from kernproof.errors import InputError
from kernproof.features.transform import read_values
from kernproof.numeric import fourier
from kernproof.report.terminal import printable
from kernproof.report.wording import Piece, as_text, formula

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN, PLOTTED = 9, 300  # frequencies


def spectral_density(
    kernel: object,
    domain: str | None = None,
    assume: str | Iterable[str] | None = (),
    *,
    parameters: Mapping[str, float] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> SpectralDensity:
    """S, for which k(x,z) is the integral of S(w) cos(w.(x-z)) over all w. By default on the line.

    `parameters` gives values to those of a formula. The kernel need not be valid: then S is
    negative somewhere.
    """
    require_settings(timeout)
    read = formula_of(kernel, domain or ("R" if isinstance(kernel, str) else None), assume, timeout)
    claim = read.claim or (read.verdict.claim if read.verdict is not None else None)
    if claim is None:
        raise InputError("no formula was read from this kernel, so it has no known density")
    claim.require_plain()
    if claim.domain.dimension is None and domain is None:
        return spectral_density(kernel, "R", assume, parameters=parameters, timeout=timeout)
    if claim.domain != Domain.box(size=claim.domain.dimension or 1):
        raise InputError(f"a spectral density is of a kernel on R, R^2, ..., not on {claim.domain}")
    values = {**read.values, **read_values(claim, parameters or {}, claim.parameters)}
    name = next(each for each in ("w", "omega", "frequency") if each not in claim.parameters)
    formula = None
    with suppress(worker.GaveUpError):
        formula = worker.run(_closed_form, claim, parameter(name), timeout=timeout)
    density = SpectralDensity(claim, formula, name, values)
    if formula is None:
        density.frequencies  # noqa: B018  # which says at once if there is no density
    return density


def _closed_form(claim: Claim, frequency: Expr) -> Expr | None:
    from kernproof.checker import UnprovedError
    from kernproof.checker.algebra import Context, Scope
    from kernproof.features.density_formula import density_formula
    from kernproof.samples import SAMPLING

    with suppress(UnprovedError):
        context = Context(Scope(claim.domain, claim.assumptions), SAMPLING)
        return density_formula(context, claim.formula, frequency)
    return None


class SpectralDensity:
    """Call it on frequencies: vectors in rows, or numbers along the first axis."""

    def __init__(
        self, claim: Claim, formula: Expr | None, frequency: str, values: Mapping[str, Any]
    ) -> None:
        self._claim, self._formula, self._name, self._values = claim, formula, frequency, values

    @cached_property
    def formula(self) -> Any:
        """In SymPy, as a function of the frequency's length w. None if only numbers are known."""
        from kernproof.symbolic.features.to_sympy import Translation

        return self._formula and Translation((), ()).number(self._formula)

    def __call__(self, frequencies: Any, /, **parameters: float) -> Any:
        from kernproof.numeric.evaluate import at_points

        size, given = self._claim.domain.dimension or 1, np.asarray(frequencies, dtype=float)
        are_vectors = given.ndim == 2 and given.shape[1] == size
        vectors = given if are_vectors else np.outer(given.ravel(), np.eye(size)[0])
        values = self._with(parameters)
        if self._formula is None:
            found = fourier.Transform(self._claim.formula, size, values)(vectors)
        else:
            lengths = np.linalg.norm(vectors, axis=1)
            found = at_points(self._formula, lengths, {**values, self._name: lengths})
        return found if are_vectors else found.reshape(given.shape)[()]

    def _with(self, parameters: Mapping[str, float]) -> dict[str, Any]:
        values = {**self._values, **read_values(self._claim, parameters, self._claim.parameters)}
        names = (*self._claim.free_parameters, *self._claim.assumptions.symbols)
        if missing := [name for name in names if name not in values]:
            advice = f'give parameters={{"{missing[0]}": 1}}, or --set {missing[0]}=1'
            raise InputError(
                f"the density needs a value for {', '.join(missing)}", suggestion=advice
            )
        return values

    @cached_property
    def frequencies(self) -> Any:
        """Those of the plot, along the first axis."""
        size, values = self._claim.domain.dimension or 1, self._with({})
        transform = fourier.Transform(self._claim.formula, size, values)
        return np.linspace(0, transform.bandwidth, PLOTTED + 1)

    def plot(self) -> Figure:
        from kernproof.report.mathtext import typeset
        from kernproof.report.spectrum_plot import draw_spectrum

        return draw_spectrum(
            typeset(self._headline()), self.frequencies, self(self.frequencies), "$S(w)$"
        )

    def to_dict(self) -> dict[str, Any]:
        """What `kernproof spectrum --json` prints. It has numbers if the parameters are set."""
        record = {"claim": self._claim.to_dict(), "formula": self._formula and str(self._formula)}
        with suppress(InputError):
            frequencies = self.frequencies
            return record | {
                "frequencies": frequencies.tolist(),
                "values": self(frequencies).tolist(),
            }
        return record

    def _headline(self) -> list[Piece]:
        return ["the spectral density of ", formula(self._claim), " on ", self._claim.domain]

    def __str__(self) -> str:
        w, is_line = self._name, self._claim.domain.dimension == 1
        if self._formula is not None:
            length = f"{w} >= 0, and S is even" if is_line else f"a frequency of length {w}"
            lines = [f"  S({w}) = {self._formula}    for {length}"]
        else:
            shown = self.frequencies[:: PLOTTED // (SHOWN - 1)]
            lines = [f"  {w:>10}  S({w}), by quadrature" + ", along the first axis" * (not is_line)]
            lines += [f"  {a:>10.4g}  {b:.4g}" for a, b in zip(shown, self(shown), strict=True)]
        meaning = f"  k(x,z) is the integral of S({w})*cos(dot({w}, x-z)) over all {w}"
        return "\n".join(map(printable, [as_text(self._headline()), "", *lines, "", meaning]))

    def __repr__(self) -> str:
        return f"<SpectralDensity {self._formula or 'in numbers'}>"
