"""Find the author's text in a chapter's notebook, and the things that it labels."""

import re

from nbformat import NotebookNode

GENERATED = "generated"  # the tag of the cells that `refresh` writes

# The TeX, and the label if there is one.
DISPLAY = re.compile(r"\$\$(.*?)\$\$(?:[ \t]*\(([^)\s]+)\))?", re.DOTALL)
# The label and the title.
HEADING = re.compile(r"(?m)^\(([\w-]+)\)=\s+#+ (.+)")
# The kind and the title of a numbered box, and the label if there is one.
BOX = re.compile(r"\{(prf:\w+|exercise)\} *(.*)\n(?:(?::.*\n)*?:label: *(\S+))?")


def is_generated(cell: NotebookNode) -> bool:
    return GENERATED in cell.metadata.get("tags", ())


def prose(notebook: NotebookNode) -> str:
    """The Markdown cells that the author wrote, as one text."""
    cells = [c for c in notebook.cells if c.cell_type == "markdown"]
    return "\n\n".join(c.source for c in cells if not is_generated(c))


def equations(text: str) -> list[tuple[str, str]]:
    """The label and TeX of each numbered equation."""
    return [(label, tex) for tex, label in DISPLAY.findall(text) if label]
