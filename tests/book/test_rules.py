"""Each convention is noticed when a chapter breaks it."""

from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from pgcourse import markup
from pgcourse.book import rules


def figure(count, text, **metadata):
    output = new_output("display_data", {"image/svg+xml": "<svg/>", "text/plain": text})
    return new_code_cell(
        "f()", execution_count=count, outputs=[output], metadata=metadata
    )


GOOD = nbformat.writes(
    new_notebook(
        cells=[
            new_markdown_cell("(ch-toy)=\n# Toy\n\n$$ a \\doteq b $$ (def-a)"),
            figure(1, "<Figure>", mystnb={"image": {"alt": "A line."}}),
            new_markdown_cell("**Figure 5.1.** One."),
            figure(2, "<Slider over x>"),
            new_markdown_cell("**Figure 5.2.** Two."),
            new_code_cell("g()", execution_count=3, outputs=[new_output("stream")]),
        ]
    )
)


def breaches(text):
    notebook = nbformat.reads(text, as_version=4)
    return [m for rule in rules.RULES for m in rule(Path("05-toy.ipynb"), notebook)]


def test_a_good_chapter_passes():
    assert breaches(GOOD) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ch-toy", "ch-other", "(ch-toy)="),
        ("doteq", "approx", "is a claim"),
        ("def-a", "a", "must start with"),
        ("Two.", r"Two.\n:::{math}", "between $$"),
        ('"execution_count": 3', '"execution_count": null', "not run once"),
        ("stdout", "stderr", "stderr"),
        ("g()", "g()  # NBVAL_IGNORE_OUTPUT", "opts out"),
        ("g()", "g('/home/me')", "path"),
        ("text/plain", "application/vnd.jupyter.widget-view+json", "dead widget"),
        ('\n "metadata": {}', '\n "metadata": {"widgets": {}}', "leftover"),
        ("image/svg+xml", "image/png", "as SVG"),
        ("A line.", " ", "no alt text"),
        ("Figure 5.2", "Figure 5.3", "must open with **Figure 5.2.**"),
        ("Two.", r"Two.\n\n**Figure 5.3.** Three.", "more captions"),
        ("<Slider", "<Figure", "no slider"),
    ],
)
def test_a_breach_is_named(old, new, message):
    assert any(message in breach for breach in breaches(GOOD.replace(old, new)))


def test_only_numbered_equations_are_listed():
    text = "$$a$$\n\n(an aside)\n\n$$\nf(x)\n$$ (eq-f)\n\n$$c$$"
    assert markup.equations(text) == [("eq-f", "\nf(x)\n")]


def test_a_mark_in_a_comment_does_not_count():
    code = (
        '# @pytest.mark.equation("eq-c")\n'
        '@pytest.mark.equation("eq-a", "eq-b")\n'
        "def test(): ..."
    )
    assert rules.marked_labels(code) == {"eq-a", "eq-b"}
