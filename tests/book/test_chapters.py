"""The committed chapters keep the book's conventions."""

from collections import Counter

import nbformat
import pytest

from pgcourse import markup
from pgcourse.book import rules
from pgcourse.book.project import ROOT, page_names

CHAPTERS = sorted(ROOT.glob("chapters/*.ipynb"))
PAGES = CHAPTERS + sorted(ROOT.glob("reference/*.md"))


def labels_in(path):
    if path.suffix == ".md":
        text = path.read_text(encoding="utf-8")
    else:
        text = markup.prose(nbformat.read(path, as_version=4))
    return [label for label, _ in markup.equations(text)]


@pytest.fixture(scope="module")
def marked():
    modules = ROOT.glob("tests/derivations/**/test_*.py")
    return {
        label for m in modules for label in rules.marked_labels(m.read_text("utf-8"))
    }


@pytest.mark.parametrize("rule", rules.RULES)
@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_conventions(path, rule):
    assert list(rule(path, nbformat.read(path, as_version=4))) == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_every_claim_has_a_test(path, marked):
    claims = {label for label in labels_in(path) if not label.startswith("def-")}
    assert claims - marked == set()


def test_every_mark_names_an_equation(marked):
    assert marked - {label for path in PAGES for label in labels_in(path)} == set()


def test_labels_are_unique():
    counts = Counter(label for path in PAGES for label in labels_in(path))
    assert [label for label, n in counts.items() if n > 1] == []


def test_the_contents_list_every_chapter():
    assert {f"chapters/{path.stem}" for path in CHAPTERS} - set(page_names()) == set()
