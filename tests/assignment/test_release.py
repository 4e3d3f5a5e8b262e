"""Release every chapter that has exercises, and grade both halves."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import pytest

from pgcourse import exercises
from pgcourse.assignment.format import load
from pgcourse.assignment.markdown import Book
from pgcourse.assignment.release import release
from pgcourse.book import notebooks
from pgcourse.book.project import ROOT
from pgcourse.chapter import read_exercises
from pgcourse.cli import main
from pgcourse.refusal import Refusal

PATHS = sorted(ROOT.glob("chapters/*.ipynb"))
BOOK = {p: found for p in PATHS if (found := read_exercises(nbformat.read(p, 4)))}
(FIFTH,) = ROOT.glob("chapters/05-*.ipynb")
VERSION_1 = Path(__file__).parent / "version1"


def pgcourse(*words):
    main(list(map(str, words)))


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    out = tmp_path_factory.mktemp("all") / "hw"
    pgcourse("release", *PATHS, "--out", out, "--variant", 4, "--written")
    return out


def test_students_get_no_solution_output_or_seed(everything):
    seed = str(load(everything).seed)
    assert len(list((everything / "student").iterdir())) == len(BOOK)
    for path, found in BOOK.items():
        notebook = nbformat.read(everything / f"student/hw-{path.name}", 4)
        nbformat.validate(notebook)
        text = "\n".join(cell.source for cell in notebook.cells)
        assert seed not in str(notebook) and "Worked solution" not in text
        assert "noqa" not in text
        assert not any(cell.get("outputs") for cell in notebook.cells)
        assert not [e.id for e in found if not e.written and e.solution.strip() in text]
        assert not re.findall(r"\{[\w:]+\}`|:::|:label:", text)
        assert text.count("<details>") == text.count("</details>") > 0


@pytest.mark.parametrize(("half", "share"), [("instructor", 1), ("student", 0)])
def test_the_instructor_scores_all_and_the_stubs_nothing(
    everything, tmp_path, half, share
):
    pgcourse("grade", everything, everything / half, "--out", tmp_path)
    (row,) = table(tmp_path / "grades.csv")
    questions = load(everything).questions
    assert list(row) == [
        "student",
        *(q.id for q in questions),
        "total",
        "max",
        "status",
    ]
    expected = {q.id: f"{share * q.points}" if q.name else "" for q in questions}
    assert {id: row[id] for id in expected} == expected


@pytest.mark.parametrize(
    ("half", "says"), [("instructor", "Correct"), ("student", "Not attempted")]
)
def test_checks_work_under_a_kernel(everything, tmp_path, half, says):
    notebook = nbformat.read(everything / f"{half}/hw-{FIFTH.name}", 4)
    notebooks.execute(notebook, tmp_path, for_book=False)
    checks = [cell for cell in notebook.cells if "check" in cell.metadata.tags]
    assert len(checks) >= 4
    assert all(says in cell.outputs[0].data["text/plain"] for cell in checks)


def test_stored_values_are_graded_whatever_a_variant_draws_later(
    everything, monkeypatch
):
    varied = [q for q in load(everything).questions if q.given]
    assert len(varied) >= len(BOOK)
    for q in varied:
        definition = exercises.find(q.id)
        then = definition.task(4)
        monkeypatch.setattr(definition, "vary", None)
        job = q.task().job(3)
        assert q.task().judge(job, then.imitate(then.right, job))


def test_choosing_and_refusing(tmp_path):
    id = BOOK[FIFTH][0].id
    first, second = (release([FIFTH], tmp_path / name, only=[id]) for name in "ab")
    assert [q.id for q in first.questions] == [id] and first.seed != second.seed
    (notebook,) = (tmp_path / "a/student").iterdir()
    assert set(re.findall(r"ch5-[\w-]+(?=[`\\])", notebook.read_text("utf-8"))) == {id}
    notebook.write_text("my edits")
    with pytest.raises(Refusal, match="may hold your edits"):
        release([FIFTH], tmp_path / "a")
    assert notebook.read_text() == "my edits"
    with pytest.raises(Refusal, match=f"No exercise ch5-nothing.*{id}"):
        release([FIFTH], tmp_path / "c", only=["ch5-nothing"])
    with pytest.raises(Refusal, match="not a chapter"):
        release([notebook], tmp_path / "c")
    assert not (tmp_path / "c").exists()


def test_roles_read_well_without_the_book():
    book = Book([FIFTH])
    number, tex = book.equations["def-return"]
    text = "{ref}`Chapter 4 <ch-x>`, a {term}`policy`, "
    text += "{cite:t}`sutton2018`: {eq}`def-return`."
    words = f"Chapter 4, a policy, Sutton and Barto (2018): ({number})."
    assert book.plain(text, lambda label: False) == words
    assert tex in book.plain(text, lambda label: True)


def test_no_derivation_is_quoted(everything):
    book, questions = Book([FIFTH]), {q.id: q for q in load(everything).questions}
    derived = [e.id for found in BOOK.values() for e in found if e.kind == "Derive"]
    text = str([q.cells for q in questions.values()])
    for label in {questions[id].task().equation for id in derived} - {None}:
        quoted = f"Equation ({book.equations[label][0]}) of the book" in text
        assert label.startswith("def-") or not quoted


def test_a_version_1_folder_still_grades_and_keeps_its_marks(tmp_path):
    """These files stand for what instructors hold already. Never make them anew."""
    shutil.copytree(VERSION_1, tmp_path, dirs_exist_ok=True)
    out = tmp_path / "results"
    pgcourse("grade", tmp_path / "hw1", tmp_path / "submissions.zip", "--out", out)
    assert table(out / "grades.csv") == table(VERSION_1 / "results/grades.csv")
    assert "Well argued" in (out / "feedback/ann.html").read_text(encoding="utf-8")

    record = tmp_path / "hw1/instructor/assignment.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"format": 99}))
    with pytest.raises(Refusal, match="format 99.*Upgrade"):
        load(tmp_path / "hw1")


def test_through_real_nbgrader(tmp_path):
    ids = [e.id for e in BOOK[FIFTH] if not e.written][:3]
    options = ["--variant", 2, "--written", "--nbgrader", "--only", *ids]
    pgcourse("release", FIFTH, "--out", tmp_path / "hw", *options)
    course, file = tmp_path / "hw/nbgrader", f"hw-{FIFTH.name}"
    questions = load(tmp_path / "hw").questions

    def nbgrader(*words):
        variables = os.environ | {"JUPYTER_DATA_DIR": str(tmp_path)}
        variables["PATH"] = sysconfig.get_path("scripts")  # nbgrader runs `alembic`
        command = [sys.executable, "-m", "nbgrader", *words]
        subprocess.run(command, cwd=course, env=variables, check=True)

    nbgrader("generate_assignment", "hw")
    notebook = nbformat.read(course / "release/hw" / file, 4)
    solved = {
        c.id: c.source
        for c in nbformat.read(tmp_path / "hw/instructor" / file, 4).cells
    }
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "credit(" not in text
    for q in questions:
        assert solved[f"{q.id}-answer"] not in text
        assert q.name is None or q.cells["answer"] in text
    left = next(q for q in questions if q.name)
    for cell in notebook.cells:
        if cell.id.endswith("-answer") and cell.id != f"{left.id}-answer":
            cell.source = solved[cell.id]
    (course / "submitted/ann/hw").mkdir(parents=True)
    nbformat.write(notebook, course / "submitted/ann/hw" / file)
    nbgrader("autograde", "hw")
    nbgrader("export")
    (row,) = table(course / "grades.csv")
    assert float(row["max_score"]) == sum(q.points for q in questions)
    assert (
        float(row["score"]) == sum(q.points for q in questions if q.name) - left.points
    )
