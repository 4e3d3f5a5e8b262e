"""Run a chapter and leave outputs that are the same on every run."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from pgcourse.book.project import ROOT
from pgcourse.svg import tidy

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def read(path: Path) -> NotebookNode:
    """The notebook at `path`, with the metadata that ruff and Sphinx need."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata = nbformat.from_dict(METADATA)
    return notebook


def execute(notebook: NotebookNode, folder: Path, *, for_book: bool) -> None:
    """Run `notebook` in place in `folder`. A cell's error raises CellExecutionError."""
    # The kernel must import the source that the cache watches, not another checkout's.
    search = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    variables = {
        "PYTHONPATH": os.pathsep.join(search),
        "TQDM_DISABLE": "1",
        "PGCOURSE_BOOK": "1" if for_book else "",
    }
    with TemporaryDirectory() as sockets:
        kernel = AsyncKernelManager(
            # With no folders to search, "python3" is this very interpreter.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            # Kernels that start together can race for a TCP port.
            transport="ipc",
            ip=f"{sockets}/kernel",
        )
        NotebookClient(
            notebook,
            km=kernel,
            timeout=600,
            record_timing=False,
            store_widget_state=False,
            coalesce_streams=True,
        ).execute(cwd=str(folder), env=os.environ | variables, cleanup_kc=True)
    notebook.metadata = nbformat.from_dict(METADATA)  # without the Python version
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            # A widget's model dies with the kernel, and its view would show an error.
            data.pop("application/vnd.jupyter.widget-view+json", None)
            if "image/svg+xml" in data:
                data["image/svg+xml"] = tidy(data["image/svg+xml"])
