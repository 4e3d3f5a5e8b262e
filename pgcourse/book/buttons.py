"""A Sphinx extension: Binder, Colab and download buttons under each title."""

import html
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from pgcourse.book import repository, solutions


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("doctree-resolved", add_buttons)
    return {"parallel_read_safe": True}


def add_buttons(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    title = next(doctree.findall(nodes.title), None)
    if title is None or Path(app.env.doc2path(docname)).suffix != ".ipynb":
        return
    notebook = f"{docname}.ipynb"
    home = repository.find(Path(app.srcdir), ask_git=True)
    if solutions.withheld():
        home = None  # the repository's notebooks hold the solutions
    links = [
        f'<a href="{html.escape(address)}">Open in {service}</a>'
        for service, address in (home.launchers(notebook) if home else {}).items()
    ]
    copy = html.escape("../" * docname.count("/") + f"_sources/{notebook}")
    links.append(f'<a href="{copy}" download>Download notebook</a>')
    row = f'<p class="pg-buttons">{" ".join(links)}</p>'
    title.parent.insert(
        title.parent.index(title) + 1, nodes.raw("", row, format="html")
    )
