import io
import json
import os
import subprocess
import sys

import pytest

import kernproof
from kernproof.cli import main
from kernproof.engine import formulas as formula

COMMAND = [sys.executable, "-m", "kernproof"]


@pytest.mark.parametrize(
    ("words", "status", "start"),
    [
        (["(dot(x,z)+c)^3", "--assume", "c >= 0"], 0, "PROVED  (dot(x,z)+c)^3 is a valid kernel"),
        (["-x*z", "--no-hints"], 1, "REFUTED  -x*z is not"),
        (["--domain", "(-1,1)", "-log(1-x*z)"], 0, "PROVED  -log(1-x*z)"),
        (["--assume", "-1 <= h <= 0", "-h*x*z"], 0, "PROVED  -h*x*z"),
        (["--x*z"], 0, "PROVED"),
        (["--no-hints", "--", "-1"], 1, "REFUTED  -1"),
        (["-(x-z)^2", "--conditional"], 0, "PROVED  -(x-z)^2 is a conditionally positive"),
        (["x*z", "--latex"], 0, r"\documentclass"),
    ],
)
def test_verdicts(capsys, words, status, start):
    assert main(["check", "--timeout=120", *words]) == status
    out, err = capsys.readouterr()
    assert (out[: len(start)], err) == (start, "")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["exp(-(x-z)^2)", "--domain", "R^3"], "did you mean exp(-norm(x-z)^2)?"),
        (["9^9^9*x*z"], "too large"),
        (["c*x*z", "--assume", "c > 0", "--assume", "c < 0"], "satisfy"),
        (["x*z", "--timeout", "0"], "timeout"),
        (["x*z", "--domian", "R"], "--domain"),
        (["x*z", "--domain"], "requires an argument"),
        (["x*z", "--jobs", "2"], "needs --batch"),
        (["x*z", "--json", "--latex"], "choose one"),
        (["x*z", "--plot", "witness.doc"], ".png"),
        (["x*z", "--parameter", "scale"], "scale=(0,inf)"),
        (["x*z\x1b[2J"], "unexpected '\\x1b'"),
        ([], "give a kernel"),
    ],
)
def test_bad_input(capsys, words, cause):
    assert main(["check", *words]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert cause in err
    assert "Traceback" not in err and "\x1b" not in err


def test_the_verdict_is_printed_before_hints_are_sought(capsys, monkeypatch):
    def advise(*_):
        assert capsys.readouterr().out.startswith("REFUTED")
        yield from real(*_)

    real = formula._advise
    monkeypatch.setattr("kernproof.engine.formulas._advise", advise)
    assert main(["check", "(x*z + c)^2"]) == 1
    assert capsys.readouterr().out == "\n  hint: proved if c >= 0\n"


def test_a_formula_from_standard_input(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\ufeffxᵀz\r\n".encode())))
    assert main(["check", "-", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["claim"]["formula"] == "dot(x,z)"


def test_what_code_prints_stays_out_of_the_json(capsys, tmp_path):
    source = tmp_path / "mine.py"
    source.write_text("print('hello')\ndef k(x, z):\n    return -(x @ z)\n")
    words = [f"{source}:k", "--domain", "R^2", "--style", "pairwise", "--json", "--no-hints"]
    assert main(["check", *words]) == 1
    assert json.loads(capsys.readouterr().out)["status"] == "refuted"


def test_plot(capsys, tmp_path):
    pytest.importorskip("matplotlib")
    picture = tmp_path / "witness.svg"
    assert main(["check", "x*z", "--plot", str(picture)]) == 0
    assert "not written" in capsys.readouterr().err
    assert main(["check", "x + z", "--no-hints", "--plot", str(picture)]) == 1
    assert "<svg" in picture.read_text()


def test_an_internal_error_never_reads_as_a_verdict(capsys, monkeypatch):
    monkeypatch.setattr("kernproof.engine.formulas.check_claim", lambda *_, **__: 1 / 0)
    assert main(["check", "x*z"]) == 70
    assert "internal error" in capsys.readouterr().err


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"kernproof {kernproof.__version__}\n"


def test_help_loads_nothing_heavy():
    code = """
import sys; from kernproof.cli import main
assert main(["--help"]) == 0
assert not {"sympy", "numba", "sklearn", "hypothesis", "matplotlib", "numpy"} & set(sys.modules)
"""
    assert b"verify" in subprocess.check_output([sys.executable, "-c", code])


def test_a_terminal_that_is_not_utf_8():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    out = subprocess.check_output([*COMMAND, "check", "σ^2*x*z"], env=environment)
    assert out.startswith(b"PROVED  \\u03c3^2*x*z")


def test_a_closed_pipe_is_quiet_and_is_no_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, "check", "x*z"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("formula", "noted"), [("exp(-rho^3)", True), ("3", False), ("r*x*z", False)]
)
def test_a_distance_that_was_read_as_a_parameter_is_pointed_out(capsys, formula, noted):
    main(["check", formula, "--no-hints"])
    assert ("this formula is a constant" in capsys.readouterr().out) == noted
