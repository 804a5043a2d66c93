import io
import json

import numpy as np
import pandas as pd
import pytest

from kernproof.cli import main

HIGHAM = ",a,=b,c\na,1,1,0\n=b,1,1,1\nc,0,1,1\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.csv").write_text(HIGHAM)
    (tmp_path / "good.txt").write_text("4 2\n2 1\n")


@pytest.fixture
def run(capsys):
    def run(line, *more):
        status = main([*line.split(), *more])
        return status, *capsys.readouterr()

    return run


def test_gram_json(run):
    status, out, _ = run("gram bad.csv --json")
    report = json.loads(out)
    assert (status, report["status"], report["n"], report["rank"]) == (1, "indefinite", 3, 3)
    assert (report["tolerance"], report["jitter"]) == (0, 0.415)
    assert report["min_eigenvalue"] == pytest.approx(1 - 2**0.5)
    witness = [report["witness"][key] for key in ("indices", "labels", "weights")]
    assert witness == [[0, 1, 2], ["a", "=b", "c"], [1, -1, 1]]


def test_gram_options(run, monkeypatch, tmp_path):
    assert run("gram bad.csv --tolerance 0.5")[0] == 0
    assert run("gram bad.csv --conditional --plot spectrum.svg")[0] == 1
    assert "<svg" in (tmp_path / "spectrum.svg").read_text()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"0 -1\n-1 0")))
    status, out, _ = run("gram - --conditional")
    assert (status, out.split()[0]) == (0, "DEFINITE")


def test_mercer(run, tmp_path):
    assert run("mercer good.txt -o f.csv --plot f.png")[0] == 0
    np.testing.assert_allclose(np.loadtxt("f.csv"), [2, 1])
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")
    status, out, _ = run("mercer bad.csv -o g.csv")
    assert (status, "w'Kw = -1 < 0" in out, (tmp_path / "g.csv").exists()) == (1, True, False)
    status, out, err = run("mercer bad.csv -o - --repair clip --rank 1")
    assert pd.read_csv(io.StringIO(out), index_col=0).shape == (3, 1)
    assert "3 points, 1 feature" in err


@pytest.mark.parametrize("method", ["clip", "flip", "shift", "square", "correlation"])
@pytest.mark.parametrize("suffix", ["csv", "npy", "mtx", "libsvm"])
def test_a_repaired_file_passes(run, method, suffix):
    status, out, _ = run(f"repair bad.csv -o out.{suffix} --method {method} --json")
    assert (status, json.loads(out)["distance"] > 0.41) == (0, True)
    assert run(f"gram out.{suffix}")[0] == 0


def test_repair_keeps_labels_and_classes(run, tmp_path):
    assert "0.414214" in run("repair bad.csv -o out.csv")[1]
    assert list(pd.read_csv("out.csv", index_col=0).index) == ["a", "'=b", "c"]
    (tmp_path / "k.svm").write_text("7 0:1 1:1 2:2\n-1 0:2 1:2 2:1\n")
    run("repair k.svm -o out.svm --method shift")
    assert (tmp_path / "out.svm").read_text() == "7 0:1 1:2.0 2:2.0\n-1 0:2 1:2.0 2:2.0\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gram absent.csv", "cannot read absent.csv"),
        ("gram bad.csv --tolerance -1", "tolerance"),
        ("gram bad.csv --rank 3", "only with --kernel"),
        ("gram bad.csv --plot spectrum.txt", "cannot draw"),
        ("repair bad.csv -o bad.csv", "also an input"),
        ("repair bad.csv -o out.xlsx", "cannot write a .xlsx"),
        ("repair bad.csv -o out.csv --method trim", "no repair 'trim'"),
        ("mercer good.txt -o good.txt", "also an input"),
        ("mercer good.txt -o out.csv --rank 0", "rank"),
    ],
)
def test_bad_input(run, line, message, tmp_path):
    status, out, err = run(line)
    assert (status, out, message in err) == (2, "", True)
    assert (tmp_path / "bad.csv").read_text() == HIGHAM


def test_a_kernel_on_a_file_of_points(run):
    points = np.random.default_rng(0).normal(size=(2100, 2))
    np.savetxt("points.csv", points, delimiter=",", header="u,v", comments="")
    status, out, _ = run("gram --kernel dot(x,z) points.csv --json")
    assert (status, json.loads(out)["verdict"]["status"]) == (3, "proved")
    assert run("gram --kernel dot(x,z) points.csv --full")[0] == 0
    assert run("gram --kernel tanh(dot(x,z)) points.csv")[0] == 1
    assert run("mercer --kernel dot(x,z) points.csv --rank 5 -o f.npy")[0] == 0
    features = np.load("f.npy")
    np.testing.assert_allclose(features[:50] @ features.T, points[:50] @ points.T, atol=1e-12)


def test_a_kernel_on_a_file_of_strings(run, tmp_path):
    (tmp_path / "words.txt").write_text("bank\nrank\ncat\n")
    (tmp_path / "mine.py").write_text(
        "def shared(s, t):\n    print('noise')\n    return len(set(s) & set(t))\n"
    )
    status, out, _ = run("mercer --kernel mine.py:shared words.txt -o -")
    features = np.loadtxt(io.StringIO(out), delimiter=",")
    assert status == 0
    np.testing.assert_allclose(features @ features.T, [[4, 3, 1], [3, 4, 1], [1, 1, 3]])


def test_an_output_is_neither_standard_input_nor_read_only(run, tmp_path, monkeypatch):
    with open("bad.csv") as redirected:
        monkeypatch.setattr("sys.stdin", redirected)
        assert "also an input" in run("repair - -o bad.csv")[2]
    (tmp_path / "bad.csv").chmod(0o444)
    status, _, err = run("repair good.txt -o bad.csv")
    assert (status, "read-only" in err, (tmp_path / "bad.csv").read_text()) == (2, True, HIGHAM)


@pytest.mark.parametrize("exhaust", [lambda: np.ones((2**29, 2**29)), lambda: bytearray(2**62)])
def test_out_of_memory_is_an_error_with_a_size(run, monkeypatch, exhaust):
    monkeypatch.setattr("kernproof.matrices.operations.analyse", lambda *_, **__: exhaust())
    status, _, err = run("gram good.txt")
    assert (status, err.startswith("error: out of memory"), "iB" in err) == (2, True, True)
