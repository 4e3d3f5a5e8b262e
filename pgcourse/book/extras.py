"""What a chapter needs as a notebook and not as a page: `add` and `remove` it."""

import re
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from pgcourse import markup
from pgcourse.book import borrowed
from pgcourse.book.repository import Repository

# jupyterlab-myst numbers equations and boxes by this. The blank line keeps other
# viewers from taking it for a heading.
NUMBERING = '---\nnumbering: {{enumerator: "{}.%s"}}\n\n---\n\n'
FRONT_MATTER = re.compile(r"\A\s*---\s+numbering:.*\s+---\s+")

# jupyterlab-myst would also number the equations that have no label, unless starred.
OPEN, CLOSE = r"$$\begin{equation*}", r"\end{equation*}$$"

FOLDED_TAGS = {"hide-input", "remove-input", markup.GENERATED}

INSTALL = """\
# On Colab, this cell installs the course. Elsewhere it installs nothing.
import importlib.util
import subprocess
import sys

COURSE = "{}"
if not importlib.util.find_spec("pgcourse"):
    if not COURSE:
        raise RuntimeError(
            "This copy does not know where the course's repository is. In this cell, "
            'set COURSE to "git+" followed by its https address, and run it again.'
        )
    if "google.colab" not in sys.modules:
        raise RuntimeError(f"Install the course first: %pip install {{COURSE}}")
    subprocess.check_call([sys.executable, "-m", "pip", "install", "-q", COURSE])"""


def add(notebook: NotebookNode, path: Path, repository: Repository | None) -> None:
    """Bring the extras of the chapter at `path` up to date."""
    remove(notebook)
    cited, linked = borrowed.resolve(notebook, path)
    cells = notebook.cells
    cells[0].source = NUMBERING.format(int(path.name[:2])) + cells[0].source

    exercises = [i for i, cell in enumerate(cells) if "exercise" in _tags(cell)]
    if linked and exercises:
        cells.insert(exercises[0], _generated(new_markdown_cell(linked, id="linked")))
    if cited:
        # JupyterLab renders from the top, and knows a label only once it has got there.
        cells.insert(1, _generated(new_markdown_cell(cited, id="borrowed")))
    cells.insert(1, _generated(new_code_cell(id="install")))
    point_at(notebook, repository)
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = markup.DISPLAY.sub(
                lambda m: m[0] if m[2] else OPEN + m[1] + CLOSE, cell.source
            )
        cell.metadata.pop("jupyter", None)
        if cell.cell_type == "code" and FOLDED_TAGS & _tags(cell):
            cell.metadata["jupyter"] = {"source_hidden": True}


def point_at(notebook: NotebookNode, repository: Repository | None) -> None:
    """Make the first code cell install the course from `repository`."""
    for cell in notebook.cells:
        if cell.cell_type == "code" and markup.is_generated(cell):
            cell.source = INSTALL.format(repository.requirement if repository else "")


def remove(notebook: NotebookNode) -> None:
    """Leave the text that the author wrote."""
    notebook.cells = [cell for cell in notebook.cells if not markup.is_generated(cell)]
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = cell.source.replace(OPEN, "$$").replace(CLOSE, "$$")
            cell.source = borrowed.as_citations(FRONT_MATTER.sub("", text))


def _tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", ()))


def _generated(cell: NotebookNode) -> NotebookNode:
    cell.metadata["tags"] = [markup.GENERATED]
    return cell
