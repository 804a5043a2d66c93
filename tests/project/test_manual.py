"""Runs the examples of the README and of every page of the manual."""

import re

import pytest

from tools.checker_size import ENTRIES, lines_loaded
from tools.manual import PAGES, ROOT, blocks_of, pictures_of, run_page
from tools.rules_page import page


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("path", [*filter(blocks_of, PAGES)], ids=lambda path: path.name)
def test_the_examples_print_and_draw_what_the_page_shows(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(path)
    assert [name for name in pictures_of(path) if not (tmp_path / name).exists()] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(path), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    links = [f"({path.relative_to(ROOT).as_posix()})" for path in PAGES[1:]]
    assert [link for link in links if link not in text_of(PAGES[0])] == []


@pytest.mark.parametrize("result", ENTRIES)
def test_the_checker_is_within_a_tenth_of_its_stated_size(result):
    row = re.search(rf"\| {result} \| (\S+) \| (\S+) \|", text_of(ROOT / "docs/architecture.md"))
    stated = [int(figure.replace(",", "")) for figure in row.groups()]
    measured = lines_loaded(ENTRIES[result])
    assert measured == pytest.approx(stated, rel=0.1), "run: python -m tools.checker_size"


def test_the_page_of_rules_is_current():
    assert text_of(ROOT / "docs" / "rules.md") == page(), "run: python -m tools.rules_page"
