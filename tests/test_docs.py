"""The manual says what the product does."""

import doctest
import importlib
import re
import runpy
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import bedside
from bedside.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SOURCE = Path(bedside.__file__).parent
MODULES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def name(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/guides/*.md")), ids=name)
def test_a_guides_examples_print_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = [code for kind, code in FENCED.findall(page.read_text(encoding="utf-8")) if kind == "pycon"]
    text = "\n".join(code.replace("\n\n", "\n<BLANKLINE>\n") for code in blocks)
    examples = doctest.DocTestParser().get_doctest(text, {}, name(page), None, None)

    with pd.option_context("display.width", 120, "display.max_columns", 20):
        outcome = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    plt.close("all")

    assert outcome.attempted
    assert not outcome.failed


def test_the_recalibration_example_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = FENCED.findall((ROOT / "docs/equations.md").read_text(encoding="utf-8"))
    [console] = [code for kind, code in blocks if kind == "console"]
    _, demo, _, recalibrate, shown = re.split(r"^\$ bedside (.*)\n", console, flags=re.MULTILINE)

    assert main(shlex.split(demo)) == 0
    capsys.readouterr()
    assert main(shlex.split(recalibrate)) == 0
    assert capsys.readouterr().out == shown


@pytest.mark.parametrize("module", MODULES)
def test_a_docstrings_examples_print_what_it_shows(module):
    outcome = doctest.testmod(importlib.import_module(module), verbose=False)

    assert outcome.attempted
    assert not outcome.failed


def test_the_reference_is_what_make_docs_writes():
    generated = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()

    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8") == generated


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_lead_to_a_file_and_a_heading(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))

    assert [link for link in links if not resolves(link)] == []


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {bedside.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {bedside.__version__}" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
