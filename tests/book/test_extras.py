import copy
import importlib.util
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pgcourse import markup
from pgcourse.book import extras, repository
from pgcourse.book.project import ROOT

HOME = repository.Repository("github.com", "owner/course", "main")
TEXT = (
    "# Title\n\n$$ x $$\n\n"
    "{eq}`def-return`, {ref}`ch-baselines`, {prf:ref}`alg-reinforce`, "
    "{term}`Scores <score>`, {cite:t}`sutton2018`, {cite:p}`sutton2018,blackboards`."
)


def test_extras_are_added_once_and_come_off_again():
    plot = new_code_cell("1", metadata={"tags": ["hide-input"]})
    notebook = new_notebook(cells=[new_markdown_cell(TEXT), plot, new_code_cell("2")])
    path = ROOT / "chapters/99-new.ipynb"
    extras.add(notebook, path, None)
    once = copy.deepcopy(notebook)
    extras.add(notebook, path, None)
    assert notebook == once

    title, install, borrowed, *code = notebook.cells
    assert '"99.%s"' in title.source and "`Sutton and Barto (2018) <" in title.source
    assert [c for c in notebook.cells if "jupyter" in c.metadata] == [install, code[0]]
    assert ":label: def-return\n:enumerator: 4.1\n" in borrowed.source
    assert ":label: alg-reinforce\n:enumerator: 5.1\n" in borrowed.source
    assert (
        ":label: ch-baselines" in borrowed.source and "\nscore\n: " in borrowed.source
    )
    assert "def-return" not in dict(markup.equations(markup.prose(notebook)))

    extras.remove(notebook)
    assert [cell.source for cell in notebook.cells] == [TEXT, "1", "2"]


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("chapters/*.ipynb")), ids=lambda path: path.stem
)
def test_a_chapter_has_current_extras(path):
    notebook = nbformat.read(path, as_version=4)
    saved = [(cell.source, dict(cell.metadata)) for cell in notebook.cells]
    extras.add(notebook, path, repository.find(ROOT, ask_git=False))
    fresh = [(cell.source, cell.metadata) for cell in notebook.cells]
    assert saved == fresh, "refresh the notebook"


@pytest.fixture
def install(monkeypatch):
    """Run the first cell on a pretend machine, and return the commands that it gave."""

    def run(home, *, colab, installed):
        commands = []
        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "check_call", commands.append)
            patch.setattr(importlib.util, "find_spec", lambda name: installed)
            if colab:
                patch.setitem(sys.modules, "google.colab", None)
            exec(extras.INSTALL.format(home.requirement if home else ""), {})
        return commands

    return run


def test_the_first_cell_installs_only_on_colab(install):
    (command,) = install(HOME, colab=True, installed=False)
    assert command[-1] == "git+https://github.com/owner/course@main"
    assert install(HOME, colab=True, installed=True) == []
    assert install(None, colab=False, installed=True) == []
    with pytest.raises(RuntimeError, match=r"%pip install git\+https://github.com/own"):
        install(HOME, colab=False, installed=False)
    with pytest.raises(RuntimeError, match="set COURSE"):
        install(None, colab=True, installed=False)
