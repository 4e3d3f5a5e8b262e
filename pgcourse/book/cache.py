"""Keep a chapter's outputs for as long as nothing that they depend on changes."""

import hashlib
import json
import sys
from importlib.metadata import distributions
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from pgcourse.book.notebooks import execute, read
from pgcourse.book.project import ROOT

# A last cell asks the kernel which parts of pgcourse the chapter has used.
USED = """\
import json, sys
used = [name for name in sys.modules if name.partition(".")[0] == "pgcourse"]
if "pgcourse.equations" in used:
    if sys.modules["pgcourse.equations"].numbers.cache_info().misses:
        used.append("index")
print(json.dumps(used))"""
# These shape the outputs from outside the kernel.
RUNNER = ["pgcourse.book.cache", "pgcourse.book.notebooks", "pgcourse.svg"]


def fingerprint(root: Path = ROOT) -> dict[str, str]:
    """A hash of each module of pgcourse, of the equation "index", and of the "rest".

    The rest is pgutils, all other files, the modules' names and all installed versions.
    No output depends on the files' "times", which only betray an edit that was undone.
    """
    parts: dict[str, list[object]] = {"index": [], "rest": [], "times": []}
    for package in ("pgutils", "pgcourse"):
        for path in sorted((root / package).rglob("*")):
            if not path.is_file() or "__pycache__" in path.parts:
                continue
            name = path.relative_to(root)
            part = "index" if name.parent == Path("pgcourse/equation_index") else "rest"
            if package == "pgcourse" and path.suffix == ".py":
                part = ".".join(name.with_suffix("").parts).removesuffix(".__init__")
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            parts.setdefault(part, []).append([name.as_posix(), digest])
            parts["times"].append(path.stat().st_mtime_ns)
    versions = sorted({f"{d.name} {d.version}" for d in distributions()})
    parts["rest"] += [sys.version, versions, sorted(parts)]
    return {part: _hash(contents) for part, contents in parts.items()}


def executed(path: Path, cache: Path, libraries: dict[str, str]) -> NotebookNode:
    """The notebook at `path` with its outputs for the book, run only if need be.

    `libraries` is the `fingerprint()` of what the notebook can import.
    """
    notebook = read(path)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    # Tags count, since some tell the runner to skip a cell or to allow its error.
    now = libraries | {
        "code": _hash([(c.source, c.metadata.get("tags")) for c in cells])
    }
    entry = cache / f"{path.stem}.json"
    saved = json.loads(entry.read_text()) if entry.exists() else None
    if not saved or any(now.get(part) != old for part, old in saved["needs"].items()):
        notebook.cells.append(new_code_cell(USED))
        execute(notebook, path.parent, for_book=True)
        used = json.loads(notebook.cells.pop().outputs[0].text)
        saved = {
            "needs": {part: now.get(part) for part in ["code", "rest", *RUNNER, *used]},
            "outputs": [cell.outputs for cell in cells],
        }
        # After an edit during the build, nobody knows which version the kernel read.
        if fingerprint() == libraries:
            _write(entry, json.dumps(saved))
    for cell, outputs in zip(cells, saved["outputs"], strict=True):
        cell.outputs = nbformat.from_dict(outputs)
    return notebook


def _write(entry: Path, text: str) -> None:
    """An interrupted write must not pass for a finished entry."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    partial = entry.with_suffix(".partial")
    partial.write_text(text)
    partial.replace(entry)


def _hash(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
