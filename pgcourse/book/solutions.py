"""With PGCOURSE_SOLUTIONS=no, a build leaves out the cells tagged `solution`."""

import os

from nbformat import NotebookNode


def withheld() -> bool:
    return os.environ.get("PGCOURSE_SOLUTIONS") == "no"


def remove_if_withheld(notebook: NotebookNode) -> None:
    if withheld():
        notebook.cells = [
            cell
            for cell in notebook.cells
            if "solution" not in cell.metadata.get("tags", ())
        ]
