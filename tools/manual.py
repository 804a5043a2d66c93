"""Runs the examples of the manual. `python -m tools.manual` draws its pictures and runs the tour.

A `python` block is run, as a doctest if it starts with `>>>`. An `output` block is what the block
before it prints. A `console` block holds commands and what they print. `...` stands for any text.
"""

from __future__ import annotations

import doctest
import io
import re
import shlex
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kernproof.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PICTURES, TOUR = ROOT / "docs" / "pictures", ROOT / "examples" / "tour.ipynb"
BLOCK = re.compile(r"^```(python|console|output)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks_of(page: Path) -> list[tuple[str, str]]:
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def pictures_of(page: Path) -> list[str]:
    return re.findall(r"pictures/([\w-]+\.png)\)", page.read_text(encoding="utf-8"))


def run_page(page: Path) -> None:
    """In the current folder. Raises AssertionError where the page shows another result."""
    namespace, printed = {"__name__": "manual"}, ""
    for language, block in blocks_of(page):
        if language == "console":
            _run_commands(block)
        elif language == "output":
            assert _matches(block, printed), printed
        else:
            with redirect_stdout(io.StringIO()) as out:
                _run_python(block, namespace, page.name)
            printed = out.getvalue()
    for name, test in namespace.items():
        if name.startswith("test_") and callable(test):
            test()


def _matches(shown: str, printed: str) -> bool:
    return doctest.OutputChecker().check_output(shown.strip(), printed.strip(), LOOSELY)


def _run_commands(block: str) -> None:
    for session in block.split("$ ")[1:]:
        command, _, shown = session.partition("\n")
        program, *arguments = shlex.split(command)
        assert program == "kernproof"
        with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
            main(arguments)
        out, err = stdout.getvalue(), stderr.getvalue()
        is_shown = any(_matches(shown, printed) for printed in (out, out + err, err + out))
        assert is_shown, f"{command}\n{out}{err}"


def _run_python(block: str, namespace: dict[str, Any], name: str) -> None:
    if not block.startswith(">>>"):
        exec(compile(block, name, "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(block, namespace, name, name, 0)
    report: list[str] = []
    runner = doctest.DocTestRunner(optionflags=LOOSELY)
    results = runner.run(test, out=report.append, clear_globs=False)
    namespace.update(test.globs)
    assert not results.failed, "".join(report)


def run_tour(folder: str) -> Any:
    import nbclient
    import nbformat

    notebook = nbformat.read(TOUR, as_version=4)
    resources = {"metadata": {"path": folder}}
    return nbclient.NotebookClient(notebook, resources=resources, record_timing=False).execute()


def redraw() -> None:
    import nbformat

    for page in filter(pictures_of, PAGES):
        with TemporaryDirectory() as folder, chdir(folder):
            run_page(page)
            for name in pictures_of(page):
                shutil.copy(name, PICTURES)
    with TemporaryDirectory() as folder:
        nbformat.write(run_tour(folder), TOUR)


if __name__ == "__main__":
    redraw()
