"""Any kernel as a function of two batches of the user's own data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernproof.claim.claim import Claim
from kernproof.claim.domains import NAMED_LINES, REALS, Domain
from kernproof.code.checking import check_code
from kernproof.code.dispatch import check_kernel, is_sympy, load_kernel
from kernproof.code.fuzzing import detection
from kernproof.code.fuzzing.blocks import scalar_convention, scalar_paths, with_each_output
from kernproof.code.fuzzing.calling import Convention, as_array, library_of
from kernproof.code.libraries.adapted import Paths
from kernproof.code.preparation import adapt, code_of
from kernproof.code.request import Request
from kernproof.engine.formulas import DEFAULT_TIMEOUT
from kernproof.engine.verdict import Verdict
from kernproof.errors import InputError
from kernproof.kernels import Kernel
from kernproof.notation import read_claim
from kernproof.numeric import evaluate
from kernproof.numeric.blocks import DIAGONAL_BLOCK, blockwise_diagonal
from kernproof.numeric.scalar_claims import scalar_claim
from kernproof.numeric.witness.space import Space

SAMPLE = 300  # of the data, as points to fuzz on


@dataclass(frozen=True)
class BatchEvaluator:
    kernel: Any
    name: str
    points: Any  # an array with a point in each row, or a list of other objects
    paths: Paths
    convention: Convention
    outputs: int = 0  # with several, `points` has each point once for each, and ends in it
    is_single: bool = False  # the code is given its points in float32

    @property
    def data(self) -> Any:
        """The points as they were given."""
        return self.points[:: self.outputs, :-1] if self.outputs else self.points

    def rows_for(self, data: Any) -> Any:
        return with_each_output(data, self.outputs) if self.outputs else data

    def block(self, rows: Any, columns: Any) -> NDArray[Any]:
        shape = len(rows), len(columns)
        argument, cross = self._argument, self.paths.cross
        if self.convention.style == "matrix":
            return self._called(lambda: cross(argument(rows), argument(columns)), shape)

        def row(point: Any) -> list[Any]:
            pairs = zip(argument([point] * len(columns)), argument(columns), strict=True)
            values = [cross(left, right) for left, right in pairs]
            return [
                each if isinstance(each, float) else as_array(each).reshape(()) for each in values
            ]

        return self._called(lambda: np.array([*map(row, rows)]), shape)

    def gram(self, points: Any) -> NDArray[Any]:
        """The matrix that training sees, white noise included."""
        alone = self.paths.alone
        if alone is None or self.convention.style == "pairwise":
            return self.block(points, points)
        return self._called(lambda: alone(self._argument(points)), (len(points),) * 2)

    def diagonal(self, points: Any) -> NDArray[Any]:
        if direct := self.paths.diagonal:
            return self._called(lambda: direct(self._argument(points)), (len(points),))
        step = DIAGONAL_BLOCK if self.convention.style == "matrix" else 1
        return blockwise_diagonal(lambda rows: self.gram(points[rows]), len(points), step)

    def verdict(
        self,
        domain: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        seed: int = 0,
        conditional: bool = False,
    ) -> Verdict:
        """On the kernel itself. By default, for points like those of the data."""
        style = None if self.is_formula else self.convention.style
        if domain is None and self.convention.form == "objects":
            return self.verdict_on_points(timeout, seed, conditional)
        domain = domain or str(self._domain())
        return check_kernel(
            self.kernel, Request(domain, None, (), conditional, timeout, seed, style)
        )

    @property
    def is_formula(self) -> bool:
        return isinstance(self.kernel, str) or is_sympy(self.kernel)

    def verdict_on_points(
        self, timeout: float | None = DEFAULT_TIMEOUT, seed: int = 0, conditional: bool = False
    ) -> Verdict:
        """On code, which is run on a sample of the data alone."""
        if self.outputs:
            return self.verdict(str(self._domain()), timeout, seed, conditional)
        sample = self.points[:: max(1, len(self.points) // SAMPLE)]
        request = Request(None, sample, (), conditional, timeout, seed, self.convention.style)
        return check_code(self.kernel, replace(request, convention=self.convention))

    def _argument(self, points: Any) -> Any:
        batch = self.convention.argument(points)
        if not self.is_single:
            return batch
        return batch.float() if library_of(batch) == "torch" else batch.astype(np.float32)

    def _domain(self) -> Domain:
        """R^n, or a smaller domain if the data lie in it and the kernel is undefined outside."""
        data, size = self.data, self.data.shape[1]
        whole = self.convention.library == "integers"
        parts = [(data >= 0).all(), (data > 0).all()]
        lines = [NAMED_LINES[name] for name in (("Z", "N", "N+") if whole else ("R", "R+"))]
        lines += [] if whole else [replace(NAMED_LINES["R+"], low_open=True)]
        for line, holds_data in zip(lines, [True, *parts], strict=True):
            if holds_data and self._is_defined_on(Space(Domain.box(line, size), size)):
                return Domain.box(line, size)
        return Domain.box(lines[0] if whole else REALS, size)

    def _is_defined_on(self, space: Space) -> bool:
        probes = self.rows_for(space.landmarks()[:8])
        try:
            return bool(np.isfinite(self.block(probes, probes)).all())
        except InputError:
            return False

    def _called(self, call: Callable[[], Any], shape: tuple[int, ...]) -> NDArray[Any]:
        try:
            with np.errstate(all="ignore"):
                return as_array(call()).reshape(shape)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the user's code
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{self.name} fails on these points: {cause}") from error


def batch_evaluator(kernel: Any, X: Any, *, style: str | None = None) -> BatchEvaluator:
    kernel = load_kernel(kernel) if isinstance(kernel, str) else kernel
    points = _points(X, keeps_type=isinstance(kernel, Kernel) and kernel.takes == "strings")
    if isinstance(kernel, str) or is_sympy(kernel):
        claim = _claim(kernel, points)
        outputs = int(claim.outputs)
        points = with_each_output(points, outputs) if outputs else points
        formula = scalar_claim(claim, points.shape[1]).formula
        paths = Paths(partial(evaluate.gram, formula), diagonal=partial(evaluate.diagonal, formula))
        return BatchEvaluator(kernel, claim.text, points, paths, Convention(), outputs)
    adapted = adapt(kernel, {})
    values = {each.name: each.first() for each in adapted.ranges}
    code = code_of(kernel, adapted, values, Request(style=style).style)
    if isinstance(points, list):
        convention = detection.for_objects(code, points)
    else:
        convention = detection.for_data(code, points)
    paths, outputs = adapted.paths({}), convention.outputs
    if outputs:
        points, paths = with_each_output(points, outputs), scalar_paths(paths, convention, True)
        convention = scalar_convention(convention)
    return BatchEvaluator(kernel, adapted.name, points, paths, convention, outputs)


def at_own_precision(evaluator: BatchEvaluator, X: Any) -> BatchEvaluator:
    """Runs code in float32 if the user does: that is the type of the model, or of the points."""
    library = evaluator.convention.library
    if evaluator.is_formula or isinstance(evaluator.points, list) or evaluator.outputs:
        return evaluator
    dtypes = {*map(str, [X.dtype] if hasattr(X, "dtype") else getattr(X, "dtypes", [""]))}
    is_single = all(each.endswith("float32") for each in dtypes)
    if (own := adapt(evaluator.kernel, {}).is_single) is not None:
        is_single = own and dtypes != {"torch.float64"}  # which PyTorch would promote it to
    if not is_single or library not in ("numpy", "torch.float64"):
        return evaluator
    single = replace(evaluator, is_single=True)
    try:
        sample = single.gram(evaluator.points[:2])
    except InputError:  # it insists on float64
        return evaluator
    return single if sample.dtype == np.float32 else evaluator


def _claim(kernel: Any, points: Any) -> Claim:
    if isinstance(points, list):
        raise InputError(
            "a formula takes numbers or vectors of one length, and these points are not"
        )
    domain = f"R^{points.shape[1]}"
    if isinstance(kernel, str):
        claim = read_claim(kernel, domain)
    else:
        from kernproof.code.sympy_claims import sympy_claim

        claim, _ = sympy_claim(kernel, domain, (), False)
    if names := [*claim.free_parameters, *dict(claim.assumptions.unknowns)]:
        raise InputError(f"the formula needs numbers in place of {', '.join(names)}")
    if isinstance(claim.outputs, str):
        return replace(claim, outputs=points.shape[1])
    return claim


def _points(X: Any, keeps_type: bool) -> Any:
    for method in ("toarray", "detach"):
        X = getattr(X, method)() if hasattr(X, method) else X
    if isinstance(X, str | bytes) or not hasattr(X, "__iter__") or getattr(X, "ndim", 1) == 0:
        raise InputError(f"the points are an array or a list, not a {type(X).__name__}")
    X = X if hasattr(X, "shape") else list(X)
    if not len(X):
        raise InputError("there are no points")
    try:
        array = np.asarray(X)
        array = array.astype(float) if array.dtype == object and array.ndim == 2 else array
    except (ValueError, TypeError):  # of several lengths, or no numbers
        return list(X.to_numpy() if hasattr(X, "to_numpy") else X)
    if keeps_type or array.dtype.kind not in "fiub" or array.ndim > 2:
        return (
            list(X)
            if isinstance(X, list)
            else array.tolist()
            if array.dtype.kind == "U"
            else list(array)
        )
    if not array.size:
        raise InputError("the points have no entries")
    array = array.astype(float, copy=False).reshape(len(array), -1)
    if not np.isfinite(array).all():
        raise InputError(f"point {np.argmin(np.isfinite(array).all(axis=1))} holds NaN or infinity")
    return array
