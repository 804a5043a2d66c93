"""The command `features`: what it prints, and how it exits."""

import json

import pytest

import kernproof as kp
from kernproof.cli import main

SQUARE = ["dot(x,z)^2", "--domain", "R^2"]


def run(capsys, *words):
    status = main(["features", *words])
    return status, "".join(capsys.readouterr())


def test_the_json_features_are_formulas_that_read_back(capsys):
    status, text = run(capsys, "(dot(x,z)+c)^2", "--domain", "R^2", "--assume", "c >= 0", "--json")
    record = json.loads(text)
    assert (status, record["count"], record["minimal"]) == (0, 6, True)
    assert "sqrt(2*c)*x[0]" in record["features"]
    assert kp.FeatureMap(record["features"], "R^2", ["c >= 0"]).matches("(dot(x,z)+c)^2")


def test_an_invalid_kernel_gives_a_certificate(capsys):
    status, text = run(capsys, "-x*z", "--json")
    assert (status, kp.verify(text).status) == (1, "refuted")


@pytest.mark.parametrize(
    ("words", "status", "shown"),
    [
        ([*SQUARE, "--ordered", "--names", "stock,market"], 0, "market*stock"),
        ([*SQUARE, "--latex"], 0, r"\sqrt{2}\,x_{0}\,x_{1}"),
        (["(dot(x,z)+1)^3"], 0, "binomial(n+3, 3) features"),
        (["exp(x*z)", "--domain", "R", "--order", "2"], 0, "left out: the degrees from 3 on"),
        (["--feature", "x0", "--feature", "1"], 0, "kernel: x*z + 1"),
        ([*SQUARE, "--feature", "x^2", "--feature", "sqrt(2)*x0*x1"], 0, "PROVED"),
        ([*SQUARE, "--feature", "x^2", "--feature", "x0*x1"], 1, ": x[0]*x[1]*z[0]*z[1]"),
        (["x*z - 1", "--domain", "R"], 1, "weights"),
        (["min(x,z) - x*z/2 - x^2*z^2/9", "--domain", "[0,1]"], 3, "found no feature map"),
        (
            ["min(x,z) - x*z/2 - x^2*z^2/9", "--domain", "[0,1]", "--json"],
            3,
            '"status": "none found"',
        ),
        (["(dot(x,z)+1)^5", "--domain", "R^38", "--timeout", "0.2"], 3, "time limit"),
        (["dot(x,z)^9", "--domain", "R^90"], 2, "the limit is 1,000,000"),
        ([*SQUARE, "--json", "--latex"], 2, "not both"),
        ([], 2, "give a FORMULA"),
    ],
)
def test_the_output_and_the_exit_status(capsys, words, status, shown):
    code, text = run(capsys, *words)
    assert code == status and shown in text
