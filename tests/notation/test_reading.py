import json
import pickle

import numpy as np
import pytest
from sklearn.base import clone

import kernproof as kp
from kernproof.claim import parse_claim
from kernproof.cli import main
from kernproof.engine.formulas import check_claim
from kernproof.kernels import Formula
from kernproof.notation import read_claim
from tests.corpus import read_claims

REFUSED = [
    ("min(x,z) - cxz", "[0,1]", [], "between c and x and z"),
    ("k(x,z) = cos(wx - wz)", None, [], "between w and x"),
    ("x*z*cos(wx - wz)", None, [], "looks like a product"),
    ("(1 - XZ)^2", None, [], "XZ looks like xz"),
    ("dot(x,z) - xk*zk", None, [], "entry of x"),
    ("dot(x,z) - x_age*z_age", None, [], "entry of x"),
    ("k(x,z) = exp(-(x1-x2)^2)", None, [], "entry of x"),
    ("k(x,z) = exp(-r^2)", None, [], "r looks like a distance"),
    ("exp^(-(x-z)^2)", None, [], "exp is a function"),
    ("Cos*(x-z)", None, [], "cos is a function"),
    ("x*z + e - 1", None, ["e > 0"], "e is a constant"),
    ("x*z + pi - c", None, ["0 < pi < c"], "pi is a constant"),
    ("max(0, 1-norm(x-z))^2", "R^n", ["n <= 3"], "in the assumptions, n is the dimension"),
]
KEPT = [
    ("(x-x1)*(z-x1)", None, []),
    ("(x-x1)*(z-x1) + (x-x2)*(z-x2)", None, []),
    ("(x[0]-x0)*(z[0]-x0) + (x[1]-y0)*(z[1]-y0)", None, []),
    ("(x-x1)*(z-z1)", None, ["x1 == z1"]),
    ("x*z/x_max^2", None, []),
    ("x*z*(lx + lz)^2", None, []),
    ("x*z + xz", None, ["xz > 0"]),
    ("exp(-gamma*(x-z)^2/lx^2) + delta + xi + size + length", None, []),
    ("k(s,t) = s*t + eta + theta", None, ["a > 0"]),
    ("x^T*z^T/2", "(0,inf)", []),
    ("x^T/2*z^T", "(0,inf)", []),
    ("x^T + z^T - abs(x-z)^T", "(0,inf)", []),
    ("x*z*(1 + x*z)^T*exp(-(x-z)^2/T)", None, []),
    ("x^T*z", "(0,inf)", ["T > 0"]),
    ("x^T z", None, []),
    ("exp*x*z", None, ["exp > 0"]),
    ("cos(a*(x-z)) + c", None, ["0 < a < pi", "c >= 1/e"]),
    ("dot(x,z)^n", "R^n", ["integer(n)", "n > 0"]),
    ("n^2*dot(x,z)", None, []),
    ("n^2*dot(x,z)", "R^3", []),
]


@pytest.mark.parametrize(("formula", "domain", "assume", "message"), REFUSED)
def test_a_lookalike_is_refused(formula, domain, assume, message):
    with pytest.raises(kp.InputError, match=message):
        read_claim(formula, domain, assume)


@pytest.mark.parametrize(("formula", "domain", "assume"), KEPT)
def test_a_real_parameter_is_kept(formula, domain, assume):
    assert read_claim(formula, domain, assume) == parse_claim(formula, domain, assume)


def test_the_reference_corpus_reads_as_the_strict_parser_reads_it():
    for row in read_claims("claims"):
        fields = row["formula"], row.get("domain"), row.get("assume")
        assert read_claim(*fields) == parse_claim(*fields)


@pytest.mark.parametrize(
    "use",
    [
        kp.check,
        kp.feature_map,
        Formula,
        lambda text: kp.check_gram(text, np.ones((2, 1))),
        lambda text: kp.FeatureMap(["x"]).matches(text),
    ],
)
def test_every_function_refuses(use):
    with pytest.raises(kp.InputError, match="looks like a product"):
        use("min(x,z) - cxz")


def test_every_command_refuses(tmp_path, capsys):
    formula, batch = "c*min(x,z) - bxz", tmp_path / "claims.jsonl"
    batch.write_text(json.dumps({"formula": formula}))
    for arguments in (["check", "--batch", str(batch)], ["region", formula, "--vary", "c=0:1"]):
        assert main(arguments) != 0
        assert "bxz looks like a product" in "".join(capsys.readouterr())


def test_a_certificate_may_have_any_name():
    certificate = check_claim(parse_claim("k(x,y) = (1 - xy)^2"), timeout=None).to_dict()
    assert kp.verify(certificate, timeout=None).status == "proved"


def test_a_value_declares_a_parameter():
    kernel = clone(pickle.loads(pickle.dumps(Formula("x*z + xz", xz=2.0))))
    assert kernel([[3.0]], [[4.0]]) == 14
