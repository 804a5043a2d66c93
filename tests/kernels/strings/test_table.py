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
    first, second = Subsequence(2).table("cat", "car").plot().axes
    assert [text.get_text() for text in first.texts] == ["0.25", "0.25"]
    assert [text.get_position() for text in second.texts] == [(1.5, 1.5)]
    assert second.get_xlabel() == "order 2: 0.0625"


def test_strings_stay_text(tmp_path):
    table = Subsequence(1, words=True).table("<b>x</b> $\\frac$ \x1b[2J", "$\\frac$")
    assert "<b>" not in table._repr_html_() and "&lt;b&gt;x" in table._repr_html_()
    assert "\x1b" not in str(table)
    save_figure(table.plot(), tmp_path / "table.svg")  # as mathtext, \frac would raise
