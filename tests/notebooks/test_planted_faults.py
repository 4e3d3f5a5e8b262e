"""nbval must notice a wrong library by its numbers, not just by its printed source."""

import os
import shutil
import subprocess
import sys

import nbformat
import pytest

from pgcourse.book.project import ROOT

FAULTS = {
    "logistic score": (
        "03",
        "gains",
        "return sign * logistic(",
        "return -sign * logistic(",
    ),
    "probit score": (
        "03",
        "gains",
        "return sign * self.slope",
        "return -sign * self.slope",
    ),
    "softmax score": ("08", "policies", "put(score, -p,", "put(score, p,"),
    "Gaussian mean score": ("09", "policies", "times_exp(z, -", "times_exp(-z, -"),
    "Gaussian sigma score": ("09", "policies", "z * z - 1", "1 - z * z"),
    "dropped gamma^t": ("05", "rules", "alpha * gamma**t * G[t]", "alpha * G[t]"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_fault_fails_a_notebook(fault, tmp_path):
    chapter, module, right, wrong = FAULTS[fault]
    skip = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "pgutils", tmp_path / "pgutils", ignore=skip)
    shutil.copy(ROOT / "conftest.py", tmp_path)
    path = tmp_path / "pgutils" / f"{module}.py"
    source = path.read_text("utf-8")
    assert source.count(right) == 1
    path.write_text(source.replace(right, wrong), "utf-8")

    notebook = nbformat.read(next(ROOT.glob(f"chapters/{chapter}-*")), as_version=4)
    for cell in notebook.cells:
        if "show(pg." in "".join(cell.source.split()):
            cell.metadata["tags"] = ["nbval-ignore-output"]
    nbformat.write(notebook, tmp_path / "chapter.ipynb")

    nbval = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "-x", "chapter.ipynb"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    assert nbval.returncode == pytest.ExitCode.TESTS_FAILED
    assert "Cell outputs differ" in nbval.stdout
