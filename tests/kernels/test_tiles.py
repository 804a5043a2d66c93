import sys

import numpy as np
import pytest
import zarr

from kernproof.engine.cluster import connect
from kernproof.errors import InputError
from kernproof.kernels import Gaussian, Linear, Spectrum, Subsequence, tiles
from kernproof.kernels.tiles import StringGram

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(50, 3))
STRINGS = ["".join(RNG.choice(list("abc"), n)) for n in RNG.integers(0, 30, 50)]


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(tiles, "TILE_STRINGS", 8)


@pytest.mark.parametrize(
    ("kernel", "X"), [(Gaussian() + 1, POINTS), (Subsequence(2, 0.7, True), STRINGS)]
)
def test_a_dask_array_has_the_same_values_and_goes_to_zarr(kernel, X, tmp_path):
    lazy = kernel.gram(X, chunks=16)
    assert lazy.chunks == ((16, 16, 16, 2),) * 2
    lazy.to_zarr(tmp_path / "gram.zarr")
    stored = zarr.open(tmp_path / "gram.zarr", mode="r")[:]
    assert np.array_equal(stored, stored.T)
    np.testing.assert_allclose(stored, kernel.gram(X), rtol=1e-13)
    np.testing.assert_allclose(kernel.gram(X[:9], X, chunks=(4, 30)), stored[:9], rtol=1e-13)
    assert kernel.gram(X, chunks="auto").numblocks == (1, 1)
    assert kernel.gram([], chunks=4).compute().shape == (0, 0)


def test_only_one_triangle_is_computed_and_only_when_asked_for():
    calls = []

    class Counted(Linear):
        def _matrix(self, X, Z):
            calls.append(Z is None)
            return super()._matrix(X, Z)

    lazy = Counted().gram(POINTS, chunks=10)
    assert not calls
    lazy.compute()
    assert (len(calls), sum(calls)) == (15, 5)


@pytest.mark.parametrize("chunks", [0, "many", (10, 20), (1, 2, 3)])
def test_bad_chunks_are_refused(chunks):
    with pytest.raises(InputError, match="chunks"):
        Linear().gram(POINTS, chunks=chunks)


def test_threads_need_no_dask_and_change_no_bit(small_tiles, monkeypatch):
    for name in "dask", "dask.array", "distributed":
        monkeypatch.setitem(sys.modules, name, None)
    for kernel in Subsequence(3, 0.7), Spectrum(2):
        for Z in None, STRINGS[:11]:
            work = StringGram(kernel.gram, STRINGS, Z)
            assert np.array_equal(work.compute(jobs=3), work.compute(jobs=1))
            np.testing.assert_allclose(work.compute(), kernel.gram(STRINGS, Z), rtol=1e-13)
    with pytest.raises(InputError, match=r"kernproof\[dask\]"):
        Linear().gram(POINTS, chunks=10)


def test_long_strings_make_smaller_tiles():
    assert len(StringGram(Subsequence().gram, ["a" * 10_000] * 24).tiles) == 6


def test_a_cluster_gives_the_same_bits_with_a_worker_killed(small_tiles, scheduler, kill_a_worker):
    work, done = StringGram(Subsequence(range(1, 4), 0.7, True).gram, STRINGS), []

    def advance():
        done.append(True)
        if len(done) == len(work.tiles) // 2:
            kill_a_worker()

    with connect(scheduler) as client:
        matrix = work.compute(client=client, advance=advance)
        lazy = client.compute(work.gram(STRINGS, chunks=8)).result()
        with pytest.warns(RuntimeWarning, match="underflow"):
            StringGram(Subsequence(2, 1e-100).gram, ["ab"]).compute(client=client)
    assert len(done) == 28
    assert np.array_equal(matrix, work.compute(jobs=1)) and np.array_equal(matrix, lazy)
