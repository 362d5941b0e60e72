"""The examples, the manual's code and the docstrings all run."""

import doctest
import runpy
import sys
from pathlib import Path

import pytest

import rankfold as rf

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS


def assert_doctest_passes(text, name):
    test = doctest.DocTestParser().get_doctest(text, {"rf": rf}, name, name, 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script.name])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_doctest_passes(page.read_text("utf-8").replace("```", ""), page.name)


@pytest.mark.parametrize(
    ("module", "name"),
    [(module, name) for module in (rf, rf.images) for name in module.__all__ if name[0] != "_"],
)
def test_docstring(module, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = getattr(module, name).__doc__
    assert text
    assert_doctest_passes(text, name)
