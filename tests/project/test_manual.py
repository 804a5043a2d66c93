"""Runs the examples of the README and of every page of the manual."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from kernproof.cli import main
from tools.checker_size import ENTRIES, lines_loaded
from tools.rules_page import page

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def text_of(path):
    return path.read_text(encoding="utf-8")


def run_commands(block, capsys):
    for session in block.split("$ ")[1:]:
        command, _, shown = session.partition("\n")
        program, *arguments = shlex.split(command)
        assert program == "kernproof"
        capsys.readouterr()
        main(arguments)
        out, err = capsys.readouterr()
        checker = doctest.OutputChecker()
        assert any(
            checker.check_output(shown.strip(), printed.strip(), LOOSELY)
            for printed in (out, out + err, err + out)
        ), f"{command}\n{out}{err}"


def run_python(block, namespace, name):
    if not block.startswith(">>>"):
        exec(compile(block, name, "exec"), namespace)
        return
    test, report = doctest.DocTestParser().get_doctest(block, namespace, name, name, 0), []
    results = doctest.DocTestRunner(optionflags=LOOSELY).run(
        test, out=report.append, clear_globs=False
    )
    namespace.update(test.globs)
    assert not results.failed, "".join(report)


@pytest.mark.parametrize(
    "path", [p for p in PAGES if BLOCK.search(text_of(p))], ids=lambda p: p.name
)
def test_the_examples_run_and_print_what_the_page_shows(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "manual"}
    for language, block in BLOCK.findall(text_of(path)):
        if language == "console":
            run_commands(block, capsys)
        else:
            run_python(block, namespace, path.name)
    for name, test in namespace.items():
        if name.startswith("test_"):
            test()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(path), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [p.name for p in PAGES[1:] if f"(docs/{p.name})" not in text_of(PAGES[0])] == []


@pytest.mark.parametrize("result", ENTRIES)
def test_the_checker_is_within_a_tenth_of_its_stated_size(result):
    row = re.search(rf"\| {result} \| (\S+) \| (\S+) \|", text_of(ROOT / "docs/architecture.md"))
    stated = [int(figure.replace(",", "")) for figure in row.groups()]
    measured = lines_loaded(ENTRIES[result])
    assert measured == pytest.approx(stated, rel=0.1), "run: python -m tools.checker_size"


def test_the_page_of_rules_is_current():
    assert text_of(ROOT / "docs" / "rules.md") == page(), "run: python -m tools.rules_page"
