"""Build a small book with the real configuration."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pgcourse.book import extras

TOC = """\
format: jb-book
root: reference/home
parts:
  - {caption: A, numbered: true, chapters: [file: reference/first]}
  - {caption: B, numbered: true, chapters: [file: chapters/02-second]}
"""


def test_a_small_book(empty_book):
    root = empty_book
    (root / "_toc.yml").write_text(TOC)
    (root / "reference/home.md").write_text("# Home")
    (root / "reference/first.md").write_text("# First\n\n:::{no-such-box}\n:::")
    cells = [
        new_markdown_cell("# Second\n\n$$ x $$ (eq-x)\n\n**Figure 2.1.** Words."),
        new_code_cell("print(111 * 111)"),
    ]
    notebook, path = new_notebook(cells=cells), root / "chapters/02-second.ipynb"
    extras.add(notebook, path, None)
    nbformat.write(notebook, path)
    command = [Path(sys.executable).with_name("jupyter-book"), "build", root]

    # An unchanged page must not get away with its warning the second time.
    site, pages = root / "_build/html", []
    for remote in (None, "https://me:secret@github.com/owner/course.git"):
        if remote:
            subprocess.run(["git", "init", "-q"], cwd=root, check=True)
            subprocess.run(["git", "remote", "add", "origin", remote], cwd=root)
        result = subprocess.run([*command, "-W", "--keep-going"], capture_output=True)
        assert result.returncode != 0
        assert b"no-such-box" in result.stderr
        assert result.stderr.count(b"WARNING") == 1
        pages.append((site / "chapters/02-second.html").read_text(encoding="utf-8"))

    unknown, html = pages
    assert "Download notebook" in unknown and "Open in" not in unknown
    assert "mybinder.org/v2/gh/owner/course/main?urlpath=lab/tree/chapters/02" in html
    assert "/github/owner/course/blob/main/chapters/02-second.ipynb" in html
    download = (site / "_sources/chapters/02-second.ipynb").read_text(encoding="utf-8")
    assert "git+https://github.com/owner/course@main" in download
    assert "secret" not in html + download
    assert "enumerator" not in html and "COURSE" not in html
    assert "12321" in html
    assert '<span class="eqno">(2.1)' in html
    assert '<p class="pg-caption"><strong>Figure 2.1.' in html
    assert "thebe.js" not in html and "THEBE" not in html
    scripts = re.findall(r'<script[^>]* src="([^"?]+)', html)
    assert "../_static/tex-svg-full.js" in scripts
    assert [s for s in scripts if not (site / "chapters" / s).is_file()] == []
