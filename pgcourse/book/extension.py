"""The book's Sphinx extension: turns each notebook into a page and a download."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError
from sphinx.util import logging

from pgcourse.book import cache, extras, repository, solutions

logger = logging.getLogger(__name__)


def setup(app: Sphinx) -> dict[str, Any]:
    executed: dict[str, NotebookNode] = {}

    def run(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
        if app.config.pgcourse_execute:
            executed.update(run_notebooks(app, docnames))

    def prepare_page(app: Sphinx, docname: str, source: list[str]) -> None:
        if Path(app.env.doc2path(docname)).suffix == ".ipynb":
            notebook = executed.pop(docname, None) or nbformat.reads(source[0], 4)
            extras.remove(notebook)
            solutions.remove_if_withheld(notebook)
            source[0] = nbformat.writes(notebook)

    app.setup_extension("pgcourse.book.polish")
    app.add_config_value("pgcourse_execute", True, "env")
    app.connect("env-get-outdated", every_page)
    app.connect("env-before-read-docs", run)
    app.connect("source-read", prepare_page)
    app.connect("build-finished", prepare_downloads)
    return {"parallel_read_safe": True}


def every_page(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> set[str]:
    """Sphinx would skip an unedited page, and so keep old outputs and lose warnings."""
    return env.found_docs


def run_notebooks(app: Sphinx, docnames: list[str]) -> dict[str, NotebookNode]:
    """Each executed notebook, by document name. One runs on each core."""
    folder = Path(app.doctreedir).parent / "executed"
    libraries = cache.fingerprint()
    paths = {name: Path(app.env.doc2path(name)) for name in docnames}
    executed = {}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        jobs = {
            name: pool.submit(cache.executed, path, folder, libraries)
            for name, path in paths.items()
            if path.suffix == ".ipynb"
        }
        try:
            for name, job in jobs.items():
                logger.info("running %s", name)
                try:
                    executed[name] = job.result()
                except CellExecutionError as error:
                    raise ExtensionError(f"{name} failed. {error}") from None
        finally:
            pool.shutdown(cancel_futures=True)
    return executed


def prepare_downloads(app: Sphinx, error: Exception | None) -> None:
    """Sphinx copies these from the files themselves, not from what it has read."""
    # Unlike a committed notebook, a download may know the git remote.
    home = repository.find(Path(app.srcdir), ask_git=True)
    for path in Path(app.outdir).rglob("*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        extras.point_at(notebook, home)
        solutions.remove_if_withheld(notebook)
        nbformat.write(notebook, path)
