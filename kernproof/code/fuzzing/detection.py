"""Finds out how code wants to be called, by trying each way on a few plain points."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from kernproof.claim.domains import Domain
from kernproof.code.fuzzing.blocks import with_blocks
from kernproof.code.fuzzing.calling import (
    CallMeter,
    Convention,
    Floats,
    Points,
    Runner,
    are_arrays,
    as_array,
    library_of,
)
from kernproof.code.fuzzing.pools import origin
from kernproof.errors import InputError
from kernproof.numeric.witness.space import Space

FREE_DIMENSIONS = (1, 2, 3, 5, 8)  # tried for ^n
MAX_GUESSED_DIMENSION = 64  # of code that fits one dimension only, where no domain is given
PROBES = 10  # points: enough for two batches whose sizes differ from the dimension
STYLES = ("pairwise", "matrix")


@dataclass(frozen=True)
class Code:
    function: Callable[..., Any]
    name: str
    style: str | None
    libraries: Sequence[str]
    prefers_matrix: bool


class MisfitError(InputError):
    """No way of calling the code gave an answer of the right shape."""


def for_objects(code: Code, points: Points) -> Convention:
    """They are passed as they are, or failing that as arrays, where they can be."""
    others = [each for each in _libraries(code) if each != "numpy"] if _is_table(points) else []
    libraries = (
        code.libraries
        if others and code.libraries
        else ["numpy", *["floats"] * _is_table(points), *others]
    )
    probes = [points[(len(points) // 4 + index) % len(points)] for index in range(PROBES)]
    return _detect(code, [probes[::-1], probes, probes[3:] + probes[:3]], ["objects"], libraries)


def _is_table(points: Points) -> bool:
    try:
        return np.array(points).dtype.kind in "fiub"
    except (ValueError, TypeError, RuntimeError):  # ragged, or no array at all
        return False


def for_space(code: Code, space: Space) -> Convention:
    generator = np.random.default_rng(0)
    steps = generator.uniform(0.1, 0.9, (PROBES, space.dimension)) * (4 if space.is_discrete else 1)
    positive = space.project(origin(space) + steps)
    samples = [list(positive), *(list(space.random(generator, PROBES, s)) for s in (1.0, 100.0))]
    return _for_vectors(code, samples, all(line.integer for line in space.domain.lines))


def for_data(code: Code, data: Floats) -> Convention:
    sample = data[np.arange(PROBES) % len(data)]
    whole = bool((sample % 1 == 0).all() and (data % 1 == 0).all())
    return _for_vectors(code, [list(sample), list(sample[::-1])], whole)


def _for_vectors(code: Code, samples: Sequence[Points], whole: bool) -> Convention:
    forms = ["vectors", "numbers"] if len(samples[0][0]) == 1 else ["vectors"]
    return _detect(code, samples, forms, _libraries(code, whole))


def _libraries(code: Code, whole: bool = False) -> Sequence[str]:
    libraries = ["numpy", *["integers"] * whole]
    libraries += ["torch.float64", "torch.float32"] * ("torch" in sys.modules)
    libraries += ["jax"] * ("jax" in sys.modules)
    libraries += ["tensorflow.float32"] * ("tensorflow" in sys.modules)
    return code.libraries or libraries


def for_domain(code: Code, domain: Domain) -> dict[Space, Convention]:
    """A convention for each dimension that will be tried. The code must fit them all."""
    first = domain.blocks[0].geometry.extra_entries
    found = {}
    for dimension in (domain.dimension,) if domain.dimension else FREE_DIMENSIONS[first:][::-1]:
        space = Space(domain, dimension)
        try:
            found[space] = for_space(code, space)
        except MisfitError as error:
            where = f"on {domain}" + ("" if domain.dimension else f", in dimension {dimension}")
            raise InputError(f"{where}, {error.message}", suggestion=error.suggestion) from None
        code = replace(code, style=found[space].style)
    if len({each.outputs for each in found.values()}) > 1:
        raise InputError(
            f"on {domain}, the shape of what {code.name} gives depends on the dimension",
            suggestion="for a kernel with several outputs, give a fixed one, such as R^2",
        )
    return dict(reversed(found.items()))


def default_domain(code: Code, stated: Sequence[int], lengths: Sequence[int]) -> Domain:
    """The first stated dimension that the code takes; else R^n, or the least that it takes.

    Points of length 1 broadcast against any vector, so the `lengths` of its own come before 1.
    """

    @cache
    def attempt(dimension: int) -> Convention | MisfitError:
        try:
            return for_space(code, Space(Domain.box(size=dimension), dimension))
        except MisfitError as error:
            return error

    def misfit(dimension: int) -> bool:
        """Code for batches of numbers turns two vectors into a block too, and does not mean to."""
        found = attempt(dimension)
        if isinstance(found, MisfitError):
            return True
        return bool(found.outputs) and found.style != getattr(attempt(1), "style", found.style)

    for dimension in stated:
        if not misfit(dimension):
            return Domain.box(size=dimension)
    if not any(map(misfit, FREE_DIMENSIONS)):
        outputs = {getattr(attempt(each), "outputs", 0) for each in FREE_DIMENSIONS}
        return Domain.box(size=None if len(outputs) == 1 else 2)
    if not misfit(1):
        exact = (length for length in lengths if not misfit(length) and misfit(length + 1))
        return Domain.box(size=next(exact, 1))
    for dimension in [*range(2, MAX_GUESSED_DIMENSION + 1), *lengths]:
        if not misfit(dimension):
            return Domain.box(size=dimension)
    advice = 'give a domain such as "R^100", or for other points a strategy: fuzz(k, points=...)'
    raise InputError(f"on vectors, {attempt(2)}".splitlines()[0], suggestion=advice)


def _detect(
    code: Code, samples: Sequence[Points], forms: Sequence[str], libraries: Sequence[str]
) -> Convention:
    styles = [code.style] if code.style else STYLES[:: -1 if code.prefers_matrix else 1]
    conventions = [
        Convention(style, form, library)
        for library in libraries
        for style in styles
        for form in (forms[::-1] if style == "pairwise" else forms)
    ]
    if forms == ["objects"] and not code.style:
        conventions.sort(key=lambda each: each.style != "matrix")  # a batch of them is no point
    problems: dict[Convention, BaseException] = {}
    for square in (False, True):
        if square and forms != ["objects"] and (found := _blocks(code, conventions, samples)):
            return found
        for points in samples:
            for convention in conventions[:: -1 if square else 1]:
                if square and convention.style == "pairwise":
                    continue
                try:
                    return _tried(code, convention, points, square)
                except (
                    Exception,
                    SystemExit,
                ) as error:  # the user's code, called in a way that it may not take
                    if convention not in problems or isinstance(error, _OneNumberError):
                        problems[convention] = error
    # It took the points, and then failed on their values: that is for the fuzzer to report.
    for convention, problem in problems.items():
        if isinstance(problem, ArithmeticError) or "math domain error" in str(problem):
            return convention
        if (
            code.style
            and not isinstance(problem, _ShapeError)
            and _takes_one(code, convention, samples[0])
        ):
            return convention
    causes = dict(_causes(problems))
    if len(causes) == 2 and causes["points"] == causes["batches"]:
        causes = {"points or batches": causes["points"]}
    text = "; ".join(f"with two {what}, {cause}" for what, cause in causes.items())
    advice = "a kernel gives one number for two points, or an n x m matrix for two batches"
    raise MisfitError(f"{code.name} cannot be called: {text}", suggestion=advice)


def _blocks(
    code: Code, conventions: Sequence[Convention], samples: Sequence[Points]
) -> Convention | None:
    points = samples[0]
    rows, columns = _batch_sizes(points)
    batches = [(each[:rows], each[-columns:]) for each in samples]
    batches += [(each[:rows], each[1 : columns + 1]) for each in samples]
    for convention in conventions:
        with suppress(Exception, SystemExit), _quietly():  # as in `_detect`
            if found := with_blocks(code.function, convention, batches):
                result = code.function(*[found.specimen(points[:rows])] * 2)
                return _in_library_of(result, found, points)
    return None


def _batch_sizes(points: Points) -> list[int]:
    width = len(points[0]) if isinstance(points[0], np.ndarray) and points[0].ndim else 0
    return [size for size in (3, 4, 5) if size != width][:2]


@contextmanager
def _quietly() -> Iterator[None]:
    with np.errstate(all="ignore"), warnings.catch_warnings():
        # NumPy warns of tensors, which its code gets only because every way is tried.
        warnings.filterwarnings("ignore", "__array_wrap__", DeprecationWarning)
        yield


def _in_library_of(result: Any, convention: Convention, points: Points) -> Convention:
    """A framework takes NumPy's arrays too, but its code is traced and run on its own."""
    library = library_of(result)
    if library not in ("jax", "tensorflow", "pytensor") or not are_arrays(points):
        return convention
    precision = f".{result.dtype.name}" if library == "tensorflow" else ""
    is_kept = convention.library.startswith(library) or precision not in (
        "",
        ".float32",
        ".float64",
    )
    return convention if is_kept else replace(convention, library=library + precision)


def _takes_one(code: Code, convention: Convention, points: Points) -> bool:
    runner = Runner(code.function, None, None, convention, CallMeter())
    return runner.run(points[:1]).error is None


class _ShapeError(Exception):
    pass


class _OneNumberError(_ShapeError):
    """For two batches: so this is pairwise code, whatever style was given."""


def _tried(code: Code, convention: Convention, points: Points, square: bool) -> Convention:
    """Batches of one size come last: code that takes no others is matrix code with a fault."""
    rows, columns = _batch_sizes(points)
    shape = (rows, rows if square else columns) if convention.style == "matrix" else (1, 1)
    left, right = points[: shape[0]], points[-shape[1] :]
    with _quietly():
        result = code.function(convention.specimen(left), convention.specimen(right))
    array = as_array(result)
    if array.shape != shape and not (convention.style == "pairwise" and array.size == 1):
        misfit = _ShapeError if array.ndim else _OneNumberError
        raise misfit(f"it gives a result of shape {array.shape}")
    if convention.style == "pairwise" and array.ndim == 2 and not code.style:
        try:
            return _tried(code, replace(convention, style="matrix"), points, square)
        except Exception:  # so it is pairwise code that wraps its answer in a matrix
            return convention
    return _in_library_of(result, convention, points)


def _causes(problems: dict[Convention, BaseException]) -> Iterator[tuple[str, str]]:
    for style in STYLES:
        errors = [error for each, error in problems.items() if each.style == style]
        for error in errors[:1]:
            own = isinstance(error, _ShapeError)
            cause = str(error) if own else f"it raises {type(error).__name__}: {error}"
            yield "points" if style == "pairwise" else "batches", " ".join(cause.split())[:200]
