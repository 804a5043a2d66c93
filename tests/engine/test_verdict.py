import json
import pickle
import re
import shutil
import subprocess
from fractions import Fraction
from html.parser import HTMLParser

import numpy as np
import pytest

import kernproof as kp
from kernproof.checker.witness.check import check_witness
from kernproof.checker.witness_format import ExactWitness as Exact
from kernproof.claim import parse_claim
from kernproof.engine import jobs, worker
from kernproof.engine.outcome import Refutation, Undecided
from kernproof.engine.verdict import Witness, attributed_to, checked, observed, undecided
from kernproof.report.latex import LATEX
from tests.engine.corpus import CLAIMS

HOSTILE = "<script>alert(1)</script> $\\input{nothing}$ 100% & #_^~ \x1b[31m é 核 [bold]"


def check(*arguments, **options):
    return kp.check(*arguments, timeout=120, **options)


def refuted(formula, points, weights=(), kind="negative", **parameters):
    claim = parse_claim(formula)
    exact = Exact(
        kind,
        tuple(tuple(map(Fraction, np.atleast_1d(point).tolist())) for point in points),
        tuple(map(Fraction, weights)),
        {name: Fraction(value) for name, value in parameters.items()},
    )
    return checked(claim, Refutation.of(check_witness(claim, exact)))


@pytest.mark.parametrize("formula", ["x*z", "-x*z"])
def test_a_result_from_the_worker_makes_a_verdict_on_its_own_claim_only(formula):
    claim, other = parse_claim(formula), parse_claim("x + z")
    *_, outcome = worker.stream(jobs.decide, claim, 0, timeout=120)
    verdict = checked(claim, outcome)
    assert verdict.status != "undecided"
    with pytest.raises(TypeError, match="the checker has not"):
        checked(other, outcome)
    with pytest.raises(TypeError, match="the checker has not"):
        kp.Verdict(verdict._finding, verdict._body.body())


def hostile():
    witness = Witness(
        "negative", [HOSTILE, {"b", "a"}], [1.0, -1.0], gram=np.eye(2) - 1.5, value=-1.0
    )
    return observed(HOSTILE, witness, domain=HOSTILE, notes=[HOSTILE])


def many_points():
    return refuted("exp(x*z) - 2", [Fraction(i, 8) for i in range(12)], [20] + [-1, 1] * 5 + [-1])


def test_a_refutation_reads_as_the_manual_shows():
    assert str(refuted("(x*z + c)^2", [1, -1], [1, -1], c=-1)) == (
        "REFUTED  (x*z + c)^2 is not a valid kernel on R for c = -1\n\n"
        "  c = -1     points  1, -1     weights  1, -1\n"
        "  K = [[0, 4],\n"
        "       [4, 0]]       w'Kw = -8 < 0"
    )


def test_the_other_kinds_of_witness():
    assert "k(1, 2) = 4, but k(2, 1) = 2" in str(refuted("x*z^2", [1, 2], kind="asymmetric"))
    assert "log(x*z)" in str(refuted("1 + log(x*z)", [0, 1], kind="undefined")).splitlines()[-1]


def test_a_large_witness_is_described_and_the_json_lists_it():
    verdict = many_points()
    assert "12 points" in str(verdict)
    assert "K =" not in str(verdict)
    assert len(verdict.to_dict()["witness"]["points"]) == 12


def test_the_headline_states_the_whole_claim_and_how_it_was_read():
    verdict = check("a^2*(xᵀz+c)^d", assume=["0 <= c <= 1", "integer(d)", "d >= 0"])
    assert str(verdict).splitlines()[:2] == [
        "PROVED  a^2*(dot(x,z) + c)^d is a valid kernel on R^n"
        " for integer d, 0 <= c <= 1, d >= 0, every a",
        "  read from: a^2*(xᵀz+c)^d",
    ]
    assert verdict.proof[0].lstrip().startswith("1. ")
    assert verdict.witness is None


def test_a_verdict_is_no_boolean():
    with pytest.raises(TypeError, match="status"):
        bool(check("x*z"))


def test_a_verdict_survives_pickling_and_changes_to_its_record():
    verdict = check("(x*z + c)^2")
    copy = pickle.loads(pickle.dumps(verdict))
    verdict.to_dict()["witness"]["points"].clear()
    assert copy.to_dict() == verdict.to_dict()


def test_code_keeps_its_name_formula_notes_and_evidence():
    verdict = attributed_to(
        check("5/3*x*z"), "mine", notes=["1.667 was read as 5/3"], tried=["ran it"]
    )
    lines = str(verdict).splitlines()
    assert lines[:2] == ["PROVED  mine is a valid kernel on R", "  formula: 5/3*x*z"]
    assert lines[-2:] == ["  tried: ran it", "  note: 1.667 was read as 5/3"]
    record = undecided("mine", "not traced", tried=["300 runs"], evidence={"runs": 300}).to_dict()
    assert record["evidence"] == {"reason": "not traced", "tried": ["300 runs"], "runs": 300}
    assert (record["basis"], record["kernel"]) == ("observed", "mine")


def test_any_point_goes_into_json():
    witness = Witness("inconsistent", [np.array([0.1, 1e300]), "text", frozenset("ba"), None])
    record = json.loads(json.dumps(observed("k", witness).to_dict()))
    assert record["witness"]["points"] == [["0.1", "1e+300"], "text", ["a", "b"], "None"]


def test_users_text_stays_text():
    class Page(HTMLParser):
        text, tags = "", frozenset()

        def handle_starttag(self, tag, attributes):
            self.tags |= {tag}

        def handle_data(self, data):
            self.text += data

    page = Page()
    page.feed(hostile()._repr_html_())
    assert "script" not in page.tags
    assert "<script>alert(1)</script> $\\input{nothing}$" in page.text
    assert "\x1b" not in str(hostile()) + page.text


def test_notebooks_get_typeset_mathematics():
    page = check("exp(-norm(x-z)^2/σ^2)", assume="σ > 0")._repr_html_()
    assert re.search("<mfrac>.*<mi>σ</mi>", page)
    assert "hint" in check("(x*z + c)^2")._repr_html_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    names = ["σ", "lambda", "sigma_f", "a_b_c", "_t", "ϑ", "é", "核", "k1", "Α", "ℓ_0", "a__", "x٣"]
    odd = " + ".join(f"{name}^2*x*z" for name in names)
    verdicts = [
        check(odd),
        check("exp(-(x-z) @ [[2,1],[1,2]] @ (x-z))*x[0]^2*z[0]^2"),
        check("k1(x,z) - k2(x,z)", assume=["kernel(k1, k2)"]),
        check("x*z^2"),
        check("sqrt(x*z)"),
        check("tanh(dot(x,z))"),
        checked(parse_claim("sin(" * 95 + "x*z" + ")" * 95), Undecided("no idea", (HOSTILE,))),
        many_points(),
        hostile(),
    ]
    claims = [parse_claim(each["formula"], each["domain"], each["assume"]) for each in CLAIMS]
    body = [verdict.latex(standalone=False) for verdict in verdicts[1:]]
    body += [f"${LATEX(claim.formula).strip()}$" for claim in claims]
    end = r"\end{document}"
    (tmp_path / "all.tex").write_text(
        verdicts[0].latex().replace(end, "\n\n".join([*body, end])), "ascii"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert run.returncode == 0, run.stdout[-2000:]


def test_the_plot_shows_the_weights_at_their_points_beside_the_matrix():
    pytest.importorskip("matplotlib")
    points, matrix = refuted("(x*z + c)^2", [1, -1], [1, -1], c=-1).plot().axes
    assert points.collections[-1].get_offsets().tolist() == [[1, 1], [-1, -1]]
    assert matrix.images[0].get_array().tolist() == [[0, 4], [4, 0]]
    grid = np.arange(12) / 8
    drawn = many_points().plot().axes[1].images[0].get_array()
    np.testing.assert_allclose(drawn, np.exp(np.outer(grid, grid)) - 2)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_kind_of_witness_can_be_drawn():
    pytest.importorskip("matplotlib")
    for verdict in [
        hostile(),
        refuted("log(x*z)", [0, 0], kind="undefined"),
        refuted("-dot(x,z)", [[1, 2, 3]], [1]),
        refuted("-x*z", [Fraction(10**400)], [10**400]),
    ]:
        assert verdict.plot()._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(kp.InputError, match="no witness"):
        check("x*z").plot()
