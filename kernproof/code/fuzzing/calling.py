"""How points are handed to a kernel's code, and how its answers are read."""

from __future__ import annotations

import copy
import importlib
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Points: TypeAlias = Sequence[Any]

SLOW = 2e-3  # seconds for one pair; for slower code the time limit sets the size of a set
MIN_SET, MIN_SETS = 5, 6
_SILENT = ("torch", "jax", "tensorflow", "pytensor")
_MUTABLE = (list, set, dict, bytearray, np.ndarray)


class OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Convention:
    """How code takes its points.

    `style` is "pairwise" or "matrix". `form` is "vectors", plain "numbers", or "objects" that are
    passed as they were drawn.
    """

    style: str = "matrix"
    form: str = "vectors"
    library: str = "numpy"  # or "floats", "integers", "jax", "pytensor", or as "torch.float32"
    outputs: int = 0  # where it gives a square block for each pair of points
    axes: str = "ijab"  # the order of those blocks' axes, which `blocks.py` explains

    def argument(self, points: Points) -> Any:
        """A new batch; for pairwise code, something to take new points from."""
        if self.form == "objects" and self.library == "numpy":
            fresh = [copy.copy(each) if isinstance(each, _MUTABLE) else each for each in points]
            return np.array(fresh) if self.style == "matrix" and are_arrays(fresh) else fresh
        array = np.array(points, dtype=int if self.library == "integers" else float)
        array = array[:, 0] if self.form == "numbers" else array
        if self.library == "jax":
            return importlib.import_module("jax.numpy").asarray(array)
        if self.library == "pytensor":
            return importlib.import_module("pytensor.tensor").as_tensor(array)
        if self.library.startswith("tensorflow"):
            return sys.modules["tensorflow"].constant(array, self.library.partition(".")[2])
        if self.library.startswith("torch"):
            torch = sys.modules["torch"]
            return torch.tensor(array, dtype=getattr(torch, self.library.removeprefix("torch.")))
        whole = (self.style, self.form, self.library) == ("pairwise", "numbers", "integers")
        return array.tolist() if whole else array

    def specimen(self, points: Points) -> Any:
        """One argument as the code gets it: the batch, or its first point for pairwise code."""
        argument = self.argument(points)
        return argument if self.style == "matrix" else argument[0]


def take(points: Points, indices: Iterable[Any]) -> list[Any]:
    return [points[index] for index in indices]


def are_arrays(points: Points) -> bool:
    numeric = all(isinstance(point, float | np.ndarray) for point in points)
    return numeric and len({np.shape(point) for point in points}) == 1


class Run(NamedTuple):
    values: Floats  # NaN where the code raised
    error: BaseException | None
    flags: set[str]  # what NumPy reported: "overflow", "underflow", "invalid value", ...


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0].removesuffix("lib")


def as_array(result: Any) -> NDArray[Any]:
    """An answer as real numbers, in the precision that it came in."""
    if library_of(result) == "pytensor":
        result = result.eval(mode=sys.modules["pytensor"].Mode("py", None))
    if library_of(result) == "tensorflow":
        result = np.asarray(result)  # its `cpu` is deprecated, and says so
    for method in ("to_dense", "toarray", "detach", "cpu"):
        result = getattr(result, method)() if hasattr(result, method) else result
    array = np.asarray(result)
    if result is None or array.dtype.kind in "US":
        raise TypeError(f"it returned {result!r:.40}, not a number")
    if array.dtype.kind == "c":
        real = np.abs(array.imag) <= np.finfo(array.dtype).eps ** 0.5 * (1 + np.abs(array.real))
        return np.where(real, array.real, np.nan)
    return array if array.dtype.kind == "f" else array.astype(float)


@dataclass
class CallMeter:
    """The work done so far, the coarsest precision seen, and the time at which to stop."""

    deadline: float = math.inf
    entries: int = 0
    calls: int = 0
    epsilon: float = float(np.finfo(float).eps)
    silent: bool = False  # the values come from a library that reports no overflow

    pairwise: tuple[float, int] = (0.0, 0)  # the seconds and the calls of the latest matrix

    def tick(self, calls: int, entries: int) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTimeError
        self.calls += calls
        self.entries += entries

    def affordable_size(self) -> int | None:
        """For slow pairwise code, the points of a set that leave time for other sets."""
        seconds, calls = self.pairwise
        left = self.deadline - time.monotonic()
        if not seconds > SLOW * calls or left == math.inf:
            return None
        return max(MIN_SET, int(max(left / MIN_SETS * calls / seconds, 0) ** 0.5))


@dataclass(frozen=True)
class Runner:
    """Calls code on fresh copies of points. An exception is recorded in the Run, not raised."""

    cross: Callable[..., Any]
    alone: Callable[..., Any] | None
    diagonal: Callable[..., Any] | None
    convention: Convention
    meter: CallMeter

    def gram(self, rows: Points, columns: Points | None = None) -> Floats:
        return self.run(rows, columns).values

    def run(self, rows: Points, columns: Points | None = None) -> Run:
        columns = rows if columns is None else columns
        if self.convention.style == "pairwise":
            return self._pair_by_pair(rows, columns)
        arguments = self.convention.argument(rows), self.convention.argument(columns)
        return self.call(self.cross, arguments, (len(rows), len(columns)))

    def call(self, function: Any, arguments: Sequence[Any], shape: tuple[int, ...]) -> Run:
        self.meter.tick(1, math.prod(shape))
        with _watching() as flags:
            try:
                return Run(self._read(function(*arguments), shape), None, flags)
            except (Exception, SystemExit) as error:
                return Run(np.full(shape, np.nan), error, flags)

    def _pair_by_pair(self, rows: Points, columns: Points) -> Run:
        values, failure = np.full((len(rows), len(columns)), np.nan), None
        start = time.monotonic()
        with _watching() as flags:
            for i, point in enumerate(rows):
                lefts = self.convention.argument([point] * len(columns))
                rights = self.convention.argument(columns)
                for j, (left, right) in enumerate(zip(lefts, rights, strict=True)):
                    self.meter.tick(1, 1)
                    try:
                        value = self.cross(left, right)
                        values[i, j] = value if isinstance(value, float) else self._read(value, ())
                    except (Exception, SystemExit) as error:
                        failure = failure or error
        self.meter.pairwise = time.monotonic() - start, values.size
        return Run(values, failure, flags)

    def _read(self, result: Any, shape: tuple[int, ...]) -> Floats:
        array = as_array(result)
        self.meter.silent |= type(result).__module__.startswith(_SILENT)
        if array.squeeze().shape != tuple(length for length in shape if length != 1):
            raise ValueError(f"the result has the shape {array.shape}, not {shape}")
        self.meter.epsilon = max(self.meter.epsilon, float(np.finfo(array.dtype).eps))
        return array.astype(float).reshape(shape)


@contextmanager
def _watching() -> Iterator[set[str]]:
    flags: set[str] = set()
    with np.errstate(all="call", call=lambda kind, _: flags.add(kind)):
        yield flags
