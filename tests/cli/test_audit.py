import json
import subprocess
import sys

import pytest

from examples import audit as page
from kernproof.cli import main

MODULE = """
import numpy as np
from sklearn.gaussian_process.kernels import RBF, Kernel

print("loaded")
smooth = RBF([1.0, 2.0])
DOMAINS = {"brownian": "[0,inf)"}

def brownian(s, t):
    return np.minimum(s, t)

def wave(x, z):
    return np.cos(np.linalg.norm(x - z))

def distance(x, z):
    return np.linalg.norm(x - z)

def save(path, data):
    raise SystemExit("never called")

class Shifted:
    def __init__(self, shift):
        self.shift = shift
    def __call__(self, x, z):
        return x @ z + self.shift
"""


def run(tmp_path, capsys, source, *options):
    (path := tmp_path / "mine.py").write_text(source)
    return main(["audit", str(path), *options]), capsys.readouterr()


def test_each_kernel_is_checked_where_it_can_be(tmp_path, capsys):
    status, printed = run(tmp_path, capsys, MODULE, "--json", "--dimensions", "2")
    found = [
        (r["kernel"], r.get("domain"), r["status"]) for r in json.loads(printed.out)["results"]
    ]
    assert status == 1
    assert found == [
        ("smooth", "R^2", "proved"),
        ("brownian", "[0,inf)", "proved"),
        ("wave", "R", "proved"),
        ("wave", "R^2", "refuted"),
        ("Shifted", None, "left out"),
    ]


@pytest.mark.parametrize(("options", "expected"), [((), 0), (("--require-proof",), 3)])
def test_a_kernel_that_was_only_fuzzed_passes_unless_a_proof_is_asked_for(
    tmp_path, capsys, options, expected
):
    source = "import numpy as np\nk = lambda X, Z: np.sort(X) @ np.sort(Z).T"
    status, printed = run(tmp_path, capsys, source, "--dimensions", "1", *options)
    assert status == expected
    assert printed.out.startswith("only fuzzed  k  R  not traced: it calls numpy.sort")


def test_a_file_without_kernels_is_an_error(tmp_path, capsys):
    status, printed = run(tmp_path, capsys, "answer = 42")
    assert (status, printed.out) == (2, "")
    assert "no kernel was found" in printed.err


@pytest.mark.thorough
def test_the_page_reproduces_a_finding_with_the_library_alone():
    command = [sys.executable, page.__file__, "scikit-learn"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "| scikit-learn | `ExpSineSquared` | R^2, R^3 | w'Kw < 0 | yes |" in text
