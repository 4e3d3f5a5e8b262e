"""Bring a committed notebook up to date: its extras, its format and its outputs."""

import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from pgcourse import equations, markup
from pgcourse.book import extras, notebooks, repository
from pgcourse.book.project import ROOT


def refresh(path: Path) -> None:
    """Format and run the notebook at `path`, and save it if every cell succeeds."""
    notebook, place = notebooks.read(path), path.resolve()
    root = place.parents[1]
    if place.match("chapters/[0-9][0-9]-*") and (root / "_config.yml").exists():
        extras.add(notebook, path, repository.find(root, ask_git=False))
    notebook = _formatted(notebook, path)
    notebooks.execute(notebook, path.parent, for_book=False)
    if place.parent == ROOT / "chapters":
        numbered = markup.equations(markup.prose(notebook))
        equations.write_index(path.stem, [label for label, _ in numbered])
    nbformat.write(notebook, path)


def measured(path: Path) -> str:
    """Refresh a notebook, and report what that has cost."""
    # In a process of its own, since peak memory cannot be reset.
    with ProcessPoolExecutor(1) as pool:
        usage = pool.submit(_usage_of_refresh, path).result()
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return (
        f"{path}: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{megabytes:.0f} MB at peak, {path.stat().st_size // 1000} kB saved"
    )


def _usage_of_refresh(path: Path) -> resource.struct_rusage:
    refresh(path)
    return resource.getrusage(resource.RUSAGE_CHILDREN)


def _formatted(notebook: NotebookNode, path: Path) -> NotebookNode:
    ruff = subprocess.run(
        [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(path)],
        input=nbformat.writes(notebook),
        capture_output=True,
        encoding="utf-8",
    )
    if ruff.returncode:
        raise ValueError(ruff.stderr)
    return nbformat.reads(ruff.stdout, as_version=4)
