import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pgcourse.book.project import ROOT


def test_no_file_of_the_build_holds_a_solution(tmp_path):
    book, out = tmp_path / "book", tmp_path / "out"
    shutil.copytree(ROOT / "_static", book / "_static")
    shutil.copy(ROOT / "_config.yml", book)
    (book / "_toc.yml").write_text("format: jb-book\nroot: chapters/one\n")
    (book / "chapters").mkdir()
    (book / "reference").mkdir()
    (book / "reference/references.bib").touch()
    cells = [
        new_markdown_cell("# One\n\nThe task is a wombat."),
        new_code_cell("print(1)"),
        new_markdown_cell("It is an aardvark.", metadata={"tags": ["solution"]}),
    ]
    nbformat.write(new_notebook(cells=cells), book / "chapters/one.ipynb")
    command = [Path(sys.executable).with_name("jupyter-book"), "build", book, "-W"]
    variables = os.environ | {"PGCOURSE_SOLUTIONS": "no"}
    subprocess.run([*command, "--path-output", out], env=variables, check=True)

    def holding(word):
        return {
            p.name for p in out.rglob("*") if p.is_file() and word in p.read_bytes()
        }

    assert {"one.html", "one.ipynb", "searchindex.js"} <= holding(b"wombat")
    assert not holding(b"aardvark")
