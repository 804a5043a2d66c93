"""The stage for stationary kernels: a wave on a lattice, where the spectrum is negative.

For weights window(p) * exp(i u.p), w*Kw is the Fourier transform, at u, of the kernel times the
window's autocorrelation. So one FFT tries every frequency, on far more points than a matrix holds.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from kernproof.checker import Refuted
from kernproof.numeric.float_functions import ROUNDING, Array
from kernproof.numeric.witness import figures
from kernproof.numeric.witness.case import Case
from kernproof.numeric.witness.point_sets import FINE, round_scales
from kernproof.numeric.witness.referee import NOISE, Referee, is_checkable
from kernproof.numeric.witness.scans import Steps
from kernproof.numeric.witness.space import simple_fraction
from kernproof.numeric.witness.subsets import whole_weights

DENSE = 400  # points; up to here the eigenvector is cheap, and needs fewer of them than a wave
FFT_OPERATION = 0.03  # units of work for each frequency

# For each dimension, lattices of rising size. A "rod" is long on its first axis and short on the
# others: it resolves the frequency along that axis only, with far fewer points than a cube.
_SIDES: dict[int, tuple[tuple[int, ...], ...]] = {
    1: ((32,), (256,), (2048,), (16384,)),
    2: ((8, 8), (128, 3), (20, 20), (256, 8), (48, 48), (512, 24)),
    3: ((6, 6, 6), (96, 3, 3), (128, 5, 5), (12, 12, 12), (128, 8, 8), (20, 20, 20)),
    4: ((64, 2, 2, 2), (64, 3, 3, 3), (4, 4, 4, 4), (64, 5, 5, 5), (7, 7, 7, 7)),
    5: ((64, 2, 2, 2, 2), (3,) * 5, (48, 3, 3, 3, 3), (4,) * 5),
    6: ((48, 2, 2, 2, 2, 2), (3,) * 6),
    7: ((32, 2, 2, 2, 2, 2, 2),),
}
# Aliasing may hide a narrow negative part of the spectrum, so rods try many spacings.
_FINEST = [tenths / 10 for tenths in (*range(10, 16), *range(16, 40, 2), *range(40, 100, 5))]


@dataclass(frozen=True)
class _Lattice:
    sides: tuple[int, ...]
    steps: tuple[float, ...]
    is_rod: bool
    is_even: bool  # the sign of each entry of x - z does not matter: one orthant tells all


def waves(referee: Referee, case: Case, rng: np.random.Generator) -> Steps:
    if any(b.geometry.equation_degree or b.line.values for b, _ in case.space.parts):
        return
    if not case.is_stationary:
        return
    for lattice in _lattices(case, _is_even(case, rng)):
        referee.note(case, 1, math.prod(lattice.sides))
        frequency = _negative_frequency(case, lattice)
        if frequency is None:
            yield None
        else:
            yield _witness(referee, case, *_trimmed(case, lattice, frequency))


def _is_even(case: Case, rng: np.random.Generator) -> bool:
    gaps = rng.standard_normal((16, case.space.dimension)) * case.scale / case.space.dimension**0.5
    plain, signed = (case.paired(each, 0 * each) for each in (np.abs(gaps), gaps))
    return bool(np.allclose(plain, signed, rtol=1e-9, atol=0))


def _lattices(case: Case, is_even: bool) -> Iterator[_Lattice]:
    space = case.space
    top = min(space.dimension, max(_SIDES))
    scales = np.array([case.scale_along(axis) for axis in np.eye(top, space.dimension)])
    units = np.array([round_scales(s / 1.5, s * 1.01, FINE)[-1] for s in scales / scales[0]])
    room = np.ptp(space.bounds, axis=0)[:top] / units / (1 if space.is_box else math.sqrt(top))
    owns = [top] if space.domain.dimension is None else range(top, 0, -1)
    shapes = [(rank + top - own, s) for own in owns for rank, s in enumerate(_SIDES[own])]
    for _, sides in sorted(shapes, key=lambda each: each[0]):
        is_rod = sides[0] > sides[-1]
        low, high = scales[0] * min(0.15, 16 / sides[0]), scales[0] * 5
        widest = float(min(room[: len(sides)] / (np.array(sides) - 1))) * (1 - 1e-9)
        mantissas = _FINEST if is_rod else FINE if len(sides) > 1 else FINE[::2]
        steps = [step for step in round_scales(low, high, mantissas) if step <= widest]
        if 0 < widest < high:
            steps += [float(f"{widest * 0.9999:.5g}"), *round_scales(widest / 10, widest)]
        for step in sorted(set(steps), reverse=True):
            spacings = tuple(float(f"{step * unit:.10g}") for unit in units[: len(sides)])
            if not (space.is_discrete and any(each % 1 for each in spacings)):
                yield _Lattice(sides, spacings, is_rod, is_even)


def _table(case: Case, lattice: _Lattice) -> Array:
    """The kernel at each difference of two points of the lattice."""
    shape = [side if lattice.is_even else 2 * side - 1 for side in lattice.sides]
    lags = figures.grid(*shape) - (0 if lattice.is_even else np.array(lattice.sides) - 1)
    gaps = figures.embed(lags * lattice.steps, case.space.dimension)
    case.meter.work += gaps.size * FFT_OPERATION / 2
    return case.paired(gaps, np.zeros((1, case.space.dimension))).reshape(shape)


def _window(side: int) -> Array:
    """The narrowest spectrum for its length, by the second moment."""
    return np.sin(np.pi * np.arange(1, side + 1) / (side + 1))


@lru_cache(maxsize=256)
def _overlap(side: int) -> Array:
    """The window's autocorrelation, from lag 0 on."""
    overlap = np.fft.irfft(np.abs(np.fft.rfft(_window(side), 2 * side)) ** 2)[:side]
    return np.asarray(overlap / overlap[0])


def _negative_frequency(case: Case, lattice: _Lattice) -> Array | None:
    table = _table(case, lattice)
    if not np.isfinite(table).all():
        return None
    spectrum: Any = table
    frequencies = []
    for axis, side in reversed(list(enumerate(lattice.sides))):
        overlap, size = _overlap(side), (8 if lattice.is_rod else 2 if axis > 1 else 4) * side
        if lattice.is_even:
            spectrum = spectrum * np.append(1, 2 * overlap[1:])
        else:
            spectrum = spectrum * np.append(overlap[:0:-1], overlap)
        if lattice.is_rod and axis:
            spectrum = spectrum.sum(axis=-1, keepdims=True)
        elif lattice.is_even:
            spectrum = np.fft.rfft(spectrum, size).real
        else:
            centring = np.exp(2j * np.pi * (side - 1) * np.arange(size) / size)
            spectrum = np.fft.fft(spectrum, size) * centring
        frequencies.append(2 * np.pi * np.arange(spectrum.shape[-1]) / size)
        spectrum = np.moveaxis(spectrum, -1, 0)
        case.meter.work += 30 + spectrum.size * FFT_OPERATION
    values, frequencies = spectrum.real, frequencies[::-1]
    if case.claim.conditional:  # weights that sum to zero have no part at the lowest frequencies
        pairs = zip(frequencies, lattice.sides, strict=True)
        values[np.ix_(*(np.minimum(u, 2 * np.pi - u) * side < 8 * np.pi for u, side in pairs))] = 0
    place = np.unravel_index(np.argmin(values), values.shape)
    depth = -values[place] / 2 ** (len(lattice.sides) * lattice.is_even)
    if depth <= NOISE * np.abs(table).sum():
        return None
    nudged = replace(lattice, steps=tuple(step * (1 + ROUNDING) for step in lattice.steps))
    if not depth > np.abs(_table(case, nudged) - table).sum():  # as with the cosine of 1e15
        return None
    return np.array([each[i] for each, i in zip(frequencies, place, strict=True)])


def _trimmed(case: Case, lattice: _Lattice, frequency: Array) -> tuple[_Lattice, Array]:
    """The same lattice with as few rows on each axis as still fail."""
    for axis in range(len(lattice.sides)):
        for share in (2, 4, 8):
            while (sides := list(lattice.sides))[axis] > 2:
                sides[axis] -= math.ceil(sides[axis] / share)
                smaller = replace(lattice, sides=tuple(sides))
                if (found := _negative_frequency(case, smaller)) is None:
                    break
                lattice, frequency = smaller, found
    return lattice, frequency


def _witness(referee: Referee, case: Case, lattice: _Lattice, frequency: Array) -> Refuted | None:
    space, cells = case.space, figures.grid(*lattice.sides)
    extent = figures.embed(cells[-1:] * lattice.steps, space.dimension)[0]
    start = np.clip(0, space.bounds[0], space.bounds[1] - extent) if space.is_box else -extent / 2
    if len(cells) <= DENSE:
        points = start + figures.embed(cells * lattice.steps, space.dimension)
        if found := referee.inspect(case, space.project(points)[None]):
            return found
    weights = _whole_wave(case, lattice, frequency)
    differences = math.prod(2 * side - 1 for side in lattice.sides)
    if weights is None or not is_checkable(case, int(np.count_nonzero(weights)), differences):
        return None
    origin = space.exact(start, 12)
    axes = [
        [first + simple_fraction(step) * i for i in range(side)]
        for first, step, side in zip(origin, lattice.steps, lattice.sides, strict=False)
    ]
    exact = [(*head, *origin[len(axes) :]) for head in itertools.product(*axes)]
    return referee.submit(case, "negative", exact, list(map(int, weights)))


def _whole_wave(case: Case, lattice: _Lattice, frequency: Array) -> Array | None:
    """The cosine or the sine of the wave, in whole numbers that are as small as will do."""
    sides = lattice.sides
    table = _table(case, replace(lattice, is_even=False))
    symbol = np.fft.rfftn(np.fft.ifftshift(table)).real
    symbol[..., 1:] *= 2

    def form(weights: Array) -> float:
        case.meter.work += 4 * table.size * FFT_OPERATION
        transform = np.fft.rfftn(weights.reshape(sides), table.shape, range(len(sides)))
        return float((np.abs(transform) ** 2 * symbol).sum() / table.size)

    window = reduce(np.multiply.outer, map(_window, sides)).ravel()
    phase = (figures.grid(*sides) - (np.array(sides) - 1) / 2) @ frequency
    wave = min((window * np.cos(phase), window * np.sin(phase)), key=form)
    if case.claim.conditional:
        wave -= window * wave.sum() / window.sum()
    if form(wave) >= 0:
        return None
    margin = form(wave) / (wave @ wave) / 100
    roundings = whole_weights(wave, case.claim.conditional)
    return next((each for each in roundings if form(each) < margin * (each @ each)), None)
