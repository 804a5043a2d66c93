import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import kernproof as kp
from kernproof.files.matrix_reader import read_matrix

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
EXPECTED = json.loads((DATA / "expected.json").read_text()) if DATA.exists() else {}
HIGHAM = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
POINTS = np.random.default_rng(0).normal(size=(2600, 2))

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
randoms = st.integers(0, 2**32).map(np.random.default_rng)


def gaussian(left, right):
    return np.exp(-cdist(left, right, "sqeuclidean") / 2)


@pytest.mark.parametrize("name", EXPECTED)
def test_published_matrices(name):
    expected, report = EXPECTED[name], kp.check_gram(DATA / name)
    assert (report.n, report.status) == (expected["n"], expected["status"])
    assert report.min_eigenvalue == pytest.approx(expected["min_eigenvalue"], rel=1e-5)
    if report.witness:
        values = read_matrix(DATA / name).values.tolist()
        pairs = list(
            zip(report.witness.indices, map(Fraction, report.witness.weights), strict=True)
        )
        assert sum(v * w * Fraction(values[i][j]) for i, v in pairs for j, w in pairs) < 0
    if "distance" in expected:
        distance = kp.repair(DATA / name, "correlation", return_distance=True)[1]
        assert distance == pytest.approx(expected["distance"], rel=1e-5)


@pytest.mark.skipif(not DATA.exists(), reason="needs the shared data")
def test_the_amino_acids_of_blosum62_are_conditionally_positive():
    acids = read_matrix(DATA / "substitution" / "BLOSUM62").values[:20, :20]
    report = kp.check_gram(acids)
    assert (report.status, report.causes[-1].kind) == ("indefinite", "conditional")
    assert kp.check_gram(acids, conditional=True).is_psd


def test_eigenvalues_are_computed_only_when_asked_for(monkeypatch):
    monkeypatch.setattr("kernproof.numeric.gram.analysis.eigvalsh", None)
    report = kp.check_gram(gaussian(POINTS[:200], POINTS[:200]))
    assert repr(report) == "<GramReport semidefinite, n=200>"
    with pytest.raises(TypeError, match="not callable"):
        _ = report.min_eigenvalue


@pytest.mark.parametrize("style", ["%.6f", "%.6g", "%.8e", "%.12f", "%.18e", "%r"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_text_gets_the_tolerance_of_its_digits(tmp_path, style, dtype):
    def status(matrix):
        frame = pd.DataFrame(matrix.astype(dtype))
        frame.to_csv(tmp_path / "k.csv", float_format=None if style == "%r" else style)
        return kp.check_gram(tmp_path / "k.csv").status

    for matrix in (gaussian(POINTS[:80, :1], POINTS[:80, :1]), POINTS[:80] @ POINTS[:80].T):
        assert status(matrix) == "semidefinite"
        assert status(matrix - 1e-3 * np.diag(matrix.diagonal())) == "indefinite"


def test_short_decimals_are_exact_with_a_note(tmp_path):
    path = tmp_path / "k.csv"
    path.write_text("0.1,0.3\n0.3,0.9")
    assert (kp.check_gram(path).status, kp.check_gram(path).tolerance) == ("semidefinite", 0)
    np.savetxt(path, gaussian(POINTS[:40, :1], POINTS[:40, :1]), fmt="%.3f")
    report = kp.check_gram(path)
    assert (report.status, report.causes[0].kind) == ("indefinite", "rounding")
    assert "3 decimals" in report.causes[0].finding
    assert kp.check_gram(path, tolerance=0.02).is_psd
    path.write_text("1,0.9,-0.9\n0.9,1,0.9\n-0.9,0.9,1")
    assert "rounding" not in [cause.kind for cause in kp.check_gram(path).causes]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (",b,a\na,2,1\nb,1,2", ("a", "b")),
        ('"","V1","V2"\n"1",1,2\n"2",2,1', ("V1", "V2")),
        ('"","X1st","a.b"\n"1st",1,2\n"a b",2,1', ("1st", "a b")),
        ("     [,1] [,2]\n[1,]    1    2\n[2,]    2    1", ("[,1]", "[,2]")),
        (",20,10\n10,2,1\n20,1,2", ("10", "20")),
        ("1 0:2 1:2 2:1\n1 0:1 1:1 2:2", ("2", "1")),
    ],
)
def test_the_labels_of_a_file_are_aligned(tmp_path, text, labels):
    (tmp_path / "k").write_text(text)
    witness = kp.check_gram(tmp_path / "k").witness
    assert (witness.labels, witness.value) == (labels, -2)


@pytest.mark.parametrize("text", [",a,b\na,1,0\nc,0,1", ",1,2\n1,1,0\n3,0,1"])
def test_different_labels_are_an_error(tmp_path, text):
    (tmp_path / "k").write_text(text)
    with pytest.raises(kp.InputError, match="different labels"):
        kp.check_gram(tmp_path / "k")


def test_large_integer_matrices_say_that_they_were_tested_in_floats():
    report = kp.check_gram(np.ones((201, 201), dtype=int))
    assert (report.status, report.rank) == ("semidefinite", 1)
    assert "stops at 200 rows" in report.notes[0]


def test_labels_stay_text_everywhere():
    labels = ["<script>x</script>", "$a_{$", "\x1b[31m[red]"]
    frame = pd.DataFrame(HIGHAM, labels, labels)
    report = kp.check_gram(frame)
    assert "&lt;script&gt;" in report._repr_html_()
    assert "<script>" not in report._repr_html_()
    assert "\x1b" not in str(report)
    assert report.to_dict()["witness"]["labels"] == labels
    assert kp.mercer_map(frame, repair="flip").plot()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "matrix",
    [
        [[0]],
        [[0.0, 1], [1, 0]],
        [[1, 2], [3, 4]],
        [[1e308, -1e308], [1e308, 1e308]],
        [[1e308, 1.1e308], [1.1e308, 1e308]],
        [[1e-320, 0], [0, 1e300]],
        [[Fraction(1, 10**400), 1], [1, 1]],
        [[10**200, 10**200 + 1], [10**200 + 1, 10**200 + 2]],
        np.eye(3, dtype=bool),
        np.float16([[1, 1], [1, 1]]),
    ],
)
@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.filterwarnings("error")
def test_extreme_matrices_are_reported_in_full(matrix, conditional):
    report = kp.check_gram(matrix, conditional=conditional)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["status"] == report.status
    assert str(report).startswith(report.status.upper())
    assert report.status.upper() in report._repr_html_()


def test_the_plot_shows_each_eigenvalue_and_the_band():
    (axes,) = kp.check_gram(np.diag([2.0, 0.0, -1.0]), tolerance=1e-6).plot().axes
    assert [line.get_ydata().tolist() for line in axes.lines[1:]] == [[2], [0], [-1]]
    assert axes.get_legend().get_texts()[0].get_text() == "tolerance ±1e-06"


@seeded
@given(randoms, st.integers(1, 30), st.integers(1, 40), st.sampled_from([0, 1, 8]))
def test_mercer_features_give_back_the_matrix(random, n, dimension, spread):
    points = random.normal(size=(n, dimension)) * 10 ** random.uniform(-spread, spread, (n, 1))
    matrix, lengths = points @ points.T, np.linalg.norm(points, axis=1)
    mercer = kp.mercer_map(matrix)
    assert mercer.rank == min(n, dimension)
    errors = (mercer.features @ mercer.features.T - matrix) / np.outer(lengths, lengths)
    assert abs(errors).max() < 1e-12
    assert abs((mercer.transform(matrix) - mercer.features) / lengths[:, None]).max() < 1e-8
    expected = np.linalg.eigvalsh(matrix)[::-1][: mercer.rank]
    np.testing.assert_allclose(mercer.eigenvalues, expected, atol=1e-12 * expected[0])


def test_a_rank_cut_leaves_the_smallest_eigenvalues():
    matrix = gaussian(POINTS[:30], POINTS[:30]) * np.outer(*[np.arange(1, 31)] * 2)
    mercer, rest = kp.mercer_map(matrix, rank=4), np.linalg.eigvalsh(matrix)[:-4]
    assert mercer.features.shape == (30, 4)
    assert mercer.error == pytest.approx(np.linalg.norm(rest))
    assert mercer.explained == pytest.approx(1 - rest.sum() / matrix.trace())


def test_new_points_keep_their_inner_products():
    old, new = POINTS[:20], POINTS[20:25]
    names = [f"p{index}" for index in range(20)]
    mercer = kp.mercer_map(pd.DataFrame(old @ old.T, names, names))
    features = mercer.transform(pd.DataFrame(new @ old.T, columns=names)[names[::-1]])
    np.testing.assert_allclose(features @ features.T, new @ new.T)
    with pytest.raises(kp.InputError, match="against the 20 old ones"):
        mercer.transform(new)


def test_the_zero_matrix_has_no_features():
    mercer = kp.mercer_map(np.zeros((3, 3)))
    assert mercer.features.shape == mercer.transform(np.zeros((3, 3))).shape == (3, 0)


@pytest.mark.parametrize("method", ["clip", "flip", "shift", "square", "correlation"])
def test_an_indefinite_matrix_is_refused_unless_it_is_repaired(method):
    with pytest.raises(kp.IndefiniteError, match="weights 1, -1, 1 give w'Kw = -1"):
        kp.mercer_map(HIGHAM)
    mercer = kp.mercer_map(HIGHAM, repair=method)
    repaired, distance = kp.repair(HIGHAM, method, return_distance=True)
    np.testing.assert_allclose(mercer.features @ mercer.features.T, repaired, atol=1e-12)
    np.testing.assert_allclose(mercer.transform(HIGHAM), mercer.features, atol=1e-9)
    assert mercer.distance == distance > 0


def test_repair_keeps_labels():
    frame = pd.DataFrame(HIGHAM, list("abc"), list("abc"))
    repaired = kp.repair(frame[["b", "c", "a"]])
    assert list(repaired.index) == list(repaired.columns) == list("abc")
    np.testing.assert_array_equal(repaired, kp.repair(HIGHAM))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kp.mercer_map([[1]], rank=0), "rank"),
        (lambda: kp.mercer_map([[1]], rank=1.5), "rank"),
        (lambda: kp.mercer_map([[1]], 2), "by name"),
        (lambda: kp.mercer_map([[1]], repair=True), "no repair"),
        (lambda: kp.check_gram(gaussian), "needs points"),
        (lambda: kp.check_gram("dot(x, z)"), "needs points"),
        (lambda: kp.mercer_map(gaussian, POINTS), "give a rank"),
        (lambda: kp.mercer_map(gaussian, POINTS, rank=5, repair="clip"), "whole matrix"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(kp.InputError, match=message):
        call()


def test_dask_arrays():
    array = pytest.importorskip("dask.array")
    matrix = POINTS[:900] @ POINTS[:900].T
    for rank in (None, 10):
        report = kp.check_gram(array.from_array(matrix, chunks=250), rank=rank)
        assert (report.status, report.rank) == ("semidefinite", 2)
    matrix[3, 800] = matrix[800, 3] = matrix[3, 800] + 1e-3
    for rank in (None, 10):
        assert {3, 800} <= set(
            kp.check_gram(array.from_array(matrix, chunks=250), rank=rank).witness.indices
        )


def test_a_dask_array_on_a_cluster_gets_the_same_report(scheduler):
    from dask.array import from_array
    from distributed import Client

    points = from_array(POINTS[:600], chunks=200)
    alone = kp.check_gram(points @ points.T, rank=10).to_dict()
    with Client(scheduler):
        assert kp.check_gram(points @ points.T, rank=10).to_dict() == alone
    assert (alone["status"], alone["rank"]) == ("semidefinite", 2)
