"""Refreshing a notebook, the build's cache, and nbval's strictness."""

import subprocess
import sys

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pgcourse.book import cache
from pgcourse.book.project import ROOT
from pgcourse.book.refresh import refresh

SLIDER = """\
import matplotlib.pyplot as plt
from tqdm import tqdm
from pgcourse import slider
%config InlineBackend.figure_formats = ["svg"]
def draw(x): return plt.figure(figsize=(1,1)).text(0,0,x).figure
slider(draw, tqdm("ab"), label="x", alt="A letter.")
plt.plot([1], "o")
print(6*7)"""


def write(path, code, prose="Text."):
    cells = [new_markdown_cell(prose), new_code_cell(code)]
    nbformat.write(new_notebook(cells=cells), path)
    return path


def test_refresh_is_repeatable_and_nbval_is_strict(tmp_path):
    path = write(tmp_path / "good.ipynb", SLIDER)
    refresh(path)
    first = path.read_text()
    refresh(path)
    assert path.read_text() == first
    assert "6 * 7" in first and "<svg" in first
    assert "widget" not in first and "stderr" not in first

    (tmp_path / "wrong.ipynb").write_text(first.replace("6 * 7", "6 * 8"))
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "conftest",
        "--nbval",
        str(tmp_path),
    ]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert "1 failed, 1 passed" in report.stdout
    assert "wrong.ipynb::Cell 0" in report.stdout


def test_a_failed_refresh_leaves_the_file_alone(tmp_path):
    path = write(tmp_path / "a.ipynb", "1/0")
    before = path.read_bytes()
    with pytest.raises(CellExecutionError, match="ZeroDivisionError"):
        refresh(path)
    assert path.read_bytes() == before


def test_the_cache_runs_a_notebook_again_only_when_it_must(tmp_path, monkeypatch):
    libraries = cache.fingerprint()
    monkeypatch.setattr(cache, "fingerprint", lambda: libraries)

    def run(code, prose="Text.", edit=()):
        libraries.update({part: libraries[part] + "!" for part in edit})
        path = write(tmp_path / "a.ipynb", code, prose)
        text, cell = cache.executed(path, tmp_path / "cache", libraries).cells
        assert text.source == prose
        return cell.outputs[0].text

    code = "import uuid; from pgcourse.equations import locate; print(uuid.uuid4())"
    seen = [run(code)]
    assert run(code, "New.", ["index", "pgcourse.exercises.ch05"]) == seen[0]
    seen.append(run(code, edit=["rest"]))
    seen.append(run(code, edit=["pgcourse.equations"]))
    seen.append(run(code := code + "; locate('def-return')"))
    seen.append(run(code, edit=["index"]))
    assert len(set(seen)) == 5


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("pgutils/a.py", "rest"),
        ("pgutils/a/b/c.py", "rest"),
        ("pgutils/equation_index/a.json", "rest"),
        ("pgcourse/b/c.json", "rest"),
        ("pgcourse/d/__init__.py", "pgcourse.d"),
        ("pgcourse/d/e.py", "pgcourse.d.e"),
        ("pgcourse/equation_index/f.json", "index"),
    ],
)
def test_the_fingerprint_sees_any_edit(tmp_path, name, part):
    path = tmp_path / name
    path.parent.mkdir(parents=True)
    path.write_text("1")
    before = cache.fingerprint(tmp_path)
    (path.parent / "__pycache__").mkdir()
    (path.parent / "__pycache__/a.pyc").write_text("ignored")
    assert cache.fingerprint(tmp_path) == before
    path.write_text("2")
    after = cache.fingerprint(tmp_path)
    del after["times"]
    assert [key for key in after if after[key] != before[key]] == [part]


def test_the_fingerprint_sees_an_upgrade(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    metadata = tmp_path / "toy-1.dist-info/METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Name: toy\nVersion: 1\n")
    before = cache.fingerprint(tmp_path)
    metadata.write_text("Name: toy\nVersion: 2\n")
    assert cache.fingerprint(tmp_path) != before
