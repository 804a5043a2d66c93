from fractions import Fraction
from itertools import combinations, product

from kernproof.kernels import Subsequence
from kernproof.report.figure import save_figure


def test_bank_and_rank():
    assert str(Subsequence(2, "L").table("bank", "rank")).split("\n\n")[1].splitlines() == [
        "order 2: 2 L^4 + L^6",
        "     r  a    n          k",
        "  b  .  .    .          .",
        "  a  .  .    .          .",
        "  n  .  .  L^4          .",
        "  k  .  .    .  L^4 + L^6",
    ]


def test_the_picture_shows_each_order():
    first, second, auxiliary = Subsequence(2).table("cat", "car").plot().axes
    assert [text.get_text() for text in first.texts] == ["0.25", "0.25"]
    assert [text.get_position() for text in second.texts] == [(1.5, 1.5)]
    assert second.get_xlabel() == "order 2: 0.0625"
    assert auxiliary.get_xlabel() == "auxiliary K' of order 1"


def test_the_auxiliary_table_is_its_definition():
    s, t, decay = "gatta", "cata", Fraction(1, 3)
    table = Subsequence(3, decay).table(s, t)
    for p, i, j in product((1, 2, 3), range(len(s)), range(len(t))):
        assert table.auxiliary[p][i][j] == sum(
            decay ** (i + 1 - a[0] + j + 1 - b[0])
            for a, b in product(combinations(range(i + 1), p), combinations(range(j + 1), p))
            if [s[k] for k in a] == [t[k] for k in b]
        )
    assert "auxiliary K' of order 2" in str(table) and "auxiliary" in table._repr_html_()


def test_strings_stay_text(tmp_path):
    table = Subsequence(1, words=True).table("<b>x</b> $\\frac$ \x1b[2J", "$\\frac$")
    assert "<b>" not in table._repr_html_() and "&lt;b&gt;x" in table._repr_html_()
    assert "\x1b" not in str(table)
    save_figure(table.plot(), tmp_path / "table.svg")  # as mathtext, \frac would raise
