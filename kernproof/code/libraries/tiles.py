"""JAX compiles anew for each shape, so its kernels are run on batches of one size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from kernproof.code.libraries.adapted import Paths

TILE = 32


def tiled(cross: Callable[..., Any], alone: Any, diagonal: Callable[..., Any]) -> Paths:
    """For compiled functions whose value at two points does not depend on the other points."""

    def in_tiles(X: Any, Z: Any) -> Any:
        tiles = [[np.asarray(cross(a, b)) for b in _tiles(Z)] for a in _tiles(X)]
        return np.block(tiles)[: len(X), : len(Z)]

    def whole(X: Any) -> Any:
        return np.asarray(alone(np.concatenate(_tiles(X))))[: len(X), : len(X)]

    return Paths(
        in_tiles,
        alone and whole,
        lambda X: np.concatenate([np.asarray(diagonal(each)) for each in _tiles(X)])[: len(X)],
    )


def _tiles(X: Any) -> list[Any]:
    rows = np.asarray(X)
    return [rows[np.arange(start, start + TILE) % len(X)] for start in range(0, len(X), TILE)]
