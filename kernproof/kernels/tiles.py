"""A Gram matrix in tiles, of which a symmetric one needs only a triangle."""

from __future__ import annotations

import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, product
from typing import Any, NoReturn

import numpy as np

from kernproof.errors import InputError
from kernproof.kernels.batches import Batch, Floats
from kernproof.kernels.threads import map_in_threads, one_thread
from kernproof.numeric.blocks import upper_tiles

# A tile of strings takes about a tenth of a second: long beside its journey to a worker and back,
# and short enough to balance the load and to show progress.
TILE_STRINGS = 512
TILE_CHARACTERS = 1 << 15
FEWEST_STRINGS = 8  # however long they are, so that the vector lanes are full
AUTO_CHUNK = 4096  # a tile of 128 MiB, which is Dask's own default

Gram = Callable[[Batch, Batch | None], Any]  # the method `gram` of a kernel


def tile_values(gram: Gram, X: Batch, Z: Batch | None) -> Floats:
    with one_thread():
        return np.asarray(gram(X, Z), float)


def lazy_gram(gram: Gram, X: Batch, Z: Batch | None, chunks: Any) -> Any:
    """A Dask array. Without `Z`, each tile below the diagonal is the transpose of one above."""
    try:
        import dask.array
    except ImportError as error:
        raise InputError('chunks= needs Dask: pip install "kernproof[dask]"') from error

    shape = X.shape[0], (X if Z is None else Z).shape[0]
    try:
        sizes = dask.array.core.normalize_chunks(AUTO_CHUNK if chunks == "auto" else chunks, shape)
        if any(size < min(1, n) for axis, n in zip(sizes, shape, strict=True) for size in axis):
            raise ValueError("a tile needs at least one row")
    except (TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"chunks must be the side of a tile, not {chunks!r}: {error}") from error
    if Z is None and sizes[0] != sizes[1]:
        raise InputError("a symmetric matrix needs square tiles: give chunks as one number")

    name = f"gram-{uuid.uuid4().hex}"
    graph: dict[Any, Any] = {f"kernel-{name}": gram}
    for side, points, axis in (("x", X, sizes[0]), ("z", Z, sizes[1])):
        if points is not None:
            for i, (start, stop) in enumerate(pairwise([0, *accumulate(axis)])):
                graph[f"{side}-{name}", i] = points[start:stop].copy()
    for i, j in product(*(range(len(axis)) for axis in sizes)):
        if Z is None and i > j:
            graph[name, i, j] = (np.transpose, (name, j, i))
        else:
            other = (f"z-{name}", j) if Z is not None else (f"x-{name}", j) if i < j else None
            graph[name, i, j] = (tile_values, f"kernel-{name}", (f"x-{name}", i), other)
    return dask.array.Array(graph, name, sizes, meta=np.empty((0, 0)))


@dataclass(frozen=True)
class StringGram:
    """The Gram matrix of strings, in tiles. These depend on the strings alone, so the result is
    the same, bit for bit, on any number of threads or workers."""

    gram: Gram
    X: Sequence[str]
    Z: Sequence[str] | None = None

    def __post_init__(self) -> None:
        n, m = len(self.X), len(self.X if self.Z is None else self.Z)
        try:
            np.empty((n, m))  # costs nothing until it is written to
        except MemoryError as error:
            raise InputError(
                f"a {n:,} x {m:,} matrix does not fit in this machine's memory",
                suggestion="in Python, kernel.gram(X, chunks=4096).to_zarr(path) needs little",
            ) from error

    @cached_property
    def tiles(self) -> list[tuple[slice, slice]]:
        if self.Z is not None:
            return list(product(_runs(self.X), _runs(self.Z)))
        # The diagonal tiles take half as long. Coming last, they even out the workers' loads.
        return sorted(upper_tiles(_runs(self.X)), key=lambda tile: tile[0] == tile[1])

    def compute(
        self,
        jobs: int | None = None,
        client: Any = None,
        advance: Callable[[], object] = lambda: None,
    ) -> Floats:
        """The matrix in memory, from threads here or from the workers of a Dask client."""
        X, Z = self.X, self.X if self.Z is None else self.Z
        matrix = np.empty((len(X), len(Z)))
        tasks = [
            _Task(self.gram, X[rows], None if self.Z is None and rows == columns else Z[columns])
            for rows, columns in self.tiles
        ]
        if client is None:
            results = map_in_threads(_Task.values, tasks, jobs)
        else:
            results = _on_cluster(client, tasks)
        for (rows, columns), values in zip(self.tiles, results, strict=True):
            matrix[rows, columns] = values
            if self.Z is None and rows != columns:
                matrix[columns, rows] = values.T
            advance()
        return matrix


@dataclass(frozen=True)
class _Task:
    """One tile with its own strings, so that a scheduler can run it again if its worker dies."""

    gram: Gram
    X: Sequence[str]
    Z: Sequence[str] | None

    def values(self) -> Floats:
        return tile_values(self.gram, self.X, self.Z)


def _runs(strings: Sequence[str]) -> list[slice]:
    cuts, characters = [0], 0
    for index, string in enumerate(strings):
        count = index - cuts[-1]
        full = count >= TILE_STRINGS or characters >= TILE_CHARACTERS
        if full and count % FEWEST_STRINGS == 0:
            cuts.append(index)
            characters = 0
        characters += len(string)
    return [slice(*bounds) for bounds in pairwise([*cuts, len(strings)])]


def _on_cluster(client: Any, tasks: list[_Task]) -> Iterator[Floats]:
    from kernproof.engine.parallel import on_cluster

    for values, messages in on_cluster(_remote_tile, tasks, client, _lost):
        for message in messages:
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        yield values


def _remote_tile(task: _Task) -> tuple[Floats, list[str]]:
    """Warnings travel back with the values, since nobody reads a worker's log."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuntimeWarning)
        values = task.values()
    return values, [str(each.message) for each in caught if each.category is RuntimeWarning]


def _lost(task: _Task) -> NoReturn:
    raise InputError("one tile took down every worker that it was sent to: give them more memory")
