"""Each example asserts its own values; here they are run."""

import runpy
from pathlib import Path

import nbformat
import pytest

from tools.manual import TOUR, run_tour

EXAMPLES = Path(__file__).parents[2] / "examples"
# The audit has a test of its own, and pytest collects test_my_kernel.py.
SCRIPTS = sorted(
    set(EXAMPLES.glob("*.py")) - {EXAMPLES / "audit.py", EXAMPLES / "test_my_kernel.py"}
)


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.name)
def test_a_script_runs_and_reports(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out


def results_of(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [sorted(output.get("data", {})) for output in outputs]


def test_the_tour_runs_and_is_stored_with_its_mathematics_and_pictures(tmp_path):
    stored = nbformat.read(TOUR, as_version=4)
    assert results_of(run_tour(tmp_path)) == results_of(stored), "run: python -m tools.manual"
    assert "<math" in TOUR.read_text(encoding="utf-8")
    assert any("image/png" in kinds for kinds in results_of(stored))
