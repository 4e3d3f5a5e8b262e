"""An edit reaches the built page, through the notebooks' cache and Sphinx's own.

The tests take turns to edit one toy book, which has its own copy of both packages.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pgcourse.book.project import ROOT

# With a file named "meddle" beside it, the chapter edits pgutils while it is running.
CODE = """\
import uuid
from importlib.metadata import version
from pathlib import Path

if Path("meddle").exists():
    Path("meddle").unlink()
    module = Path("../pgutils/rules.py")
    original = module.read_bytes()
    module.write_bytes(original + b"print('pass' + 'ing')")
    import pgutils
    module.write_bytes(original)

import pgcourse.listing
import pgutils

for file in Path(pgutils.__file__).parent.rglob("*.txt"):
    print(file.read_text())
print("toy", version("toy"), "run", uuid.uuid4().hex, 111 * 111)"""


class Book:
    def __init__(self, root):
        self.root = root

    def build(self, **variables):
        """Build without `--all`, which would hide what Sphinx keeps."""
        # Relative, so that it means nothing in the folder where a kernel starts.
        path = os.pathsep.join([".", str(self.root / "libraries")])
        subprocess.run(
            [Path(sys.executable).with_name("jupyter-book"), "build", ".", "-W"],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": path} | variables,
            check=True,
        )

    def page(self):
        """The page's text and outputs, without its code."""
        html = (self.root / "_build/html/chapters/one.html").read_text("utf-8")
        article = BeautifulSoup(html, "html.parser").article
        return "\n".join(tag.get_text() for tag in article.select("p, .cell_output"))

    def download(self):
        return (self.root / "_build/html/_sources/chapters/one.ipynb").read_text()

    def run_id(self):
        return re.search(r"run (\w{32})", self.page())[1]

    def append(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(text)

    def replace(self, name, old, new):
        path = self.root / name
        path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def book(empty_book):
    for package in ("pgutils", "pgcourse"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / package, empty_book / package, ignore=ignore)
    cells = [
        new_markdown_cell("# One\n\nOld words."),
        new_code_cell(CODE),
        new_markdown_cell("An aardvark.", metadata={"tags": ["solution"]}),
    ]
    nbformat.write(new_notebook(cells=cells), empty_book / "chapters/one.ipynb")
    book = Book(empty_book)
    book.append("_toc.yml", "format: jb-book\nroot: chapters/one\n")
    book.append("libraries/toy-1.dist-info/METADATA", "Name: toy\nVersion: 1\n")
    book.append("pgutils/doomed.txt", "doomed")
    book.build()
    return book


@pytest.mark.parametrize(
    "name", ["pgutils/rules.py", "pgutils/environments/base.py", "pgcourse/listing.py"]
)
def test_an_edit_to_a_module(book, name):
    book.append(name, f"print('edited {name}')\n")
    book.build()
    assert f"edited {name}" in book.page()


def test_a_new_file(book):
    # Only pgcourse's folder of this name is the index, which few chapters need.
    book.append("pgutils/equation_index/new.txt", "newborn")
    book.build()
    assert "newborn" in book.page()


def test_a_deleted_file(book):
    assert "doomed" in book.page()
    (book.root / "pgutils/doomed.txt").unlink()
    book.build()
    assert "doomed" not in book.page()


def test_an_upgrade(book):
    book.replace("libraries/toy-1.dist-info/METADATA", "Version: 1", "Version: 2")
    book.build()
    assert "toy 2" in book.page()


def test_an_edit_to_the_code(book):
    book.replace("chapters/one.ipynb", "111 * 111", "222 * 222")
    book.build()
    assert "49284" in book.page()


def test_an_edit_to_the_text_shows_and_runs_nothing(book):
    before = book.run_id()
    book.replace("chapters/one.ipynb", "Old words", "New words")
    book.build()
    assert "New words" in book.page()
    assert book.run_id() == before


def test_an_edit_that_is_undone_during_a_build_is_not_kept(book):
    book.append("chapters/meddle", "")
    book.append("pgutils/rules.py", "# so that the chapter runs\n")
    book.build()
    assert "passing" in book.page()
    book.build()
    assert "passing" not in book.page()


def test_solutions_go_and_come_back(book):
    book.append("pgutils/rules.py", "print('edited meanwhile')\n")
    book.build(PGCOURSE_SOLUTIONS="no")
    assert "edited meanwhile" in book.page()
    assert "aardvark" not in book.page() + book.download()
    book.build()
    assert "aardvark" in book.page() and "aardvark" in book.download()
