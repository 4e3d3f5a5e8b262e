"""A three-exercise assignment, cut from a real chapter, and ways to hand it in."""

import csv
import json
from pathlib import Path

import nbformat
import pytest

from pgcourse import exercises
from pgcourse.assignment.release import release
from pgcourse.book.project import ROOT
from pgcourse.chapter import read_exercises
from pgcourse.checking.tasks import Function, Number
from pgcourse.grading.batch import grade
from pgcourse.grading.sandbox import Limits


class Homework:
    """A number that has variants, a function that pgutils also has, and a bug."""

    def __init__(self, root, **options):
        (path,) = ROOT.glob("chapters/05-*.ipynb")
        chapter = nbformat.read(path, 4)
        found = read_exercises(chapter)
        checked = [(e, exercises.find(e.id)) for e in found if not e.written]
        functions = [(e, d.task()) for e, d in checked if type(d.task()) is Function]
        self.exercises = [
            next(e for e, d in checked if d.vary and type(d.task()) is Number),
            next(e for e, task in functions if task.library and not task.planted),
            next(e for e, task in functions if task.planted),
            next(e for e in found if e.written),
        ]
        tags = [cell.metadata.get("tags", ()) for cell in chapter.cells]
        imports = next(i for i, t in enumerate(tags) if "exercise-imports" in t)
        chapter.cells = [chapter.cells[0], chapter.cells[imports]]
        chapter.cells += [
            c for e in self.exercises for c in (e.prompt, *e.parts.values())
        ]
        self.chapter, self.folder = root / path.name, root / "hw1"
        nbformat.write(chapter, self.chapter)
        self.assignment = release(
            [self.chapter], self.folder, variant=7, seed=11, **options
        )
        self.questions = self.assignment.questions
        self.ids = [q.id for q in self.questions]
        self.file = self.questions[0].notebook

    def notebook(self, half="instructor"):
        return json.loads((self.folder / half / self.file).read_bytes())

    def data(self, half="instructor"):
        return (self.folder / half / self.file).read_bytes()

    def grade(self, submissions, out, patience=0.4, confined=True, **options):
        """The rows of grades.csv, by student."""
        limits = Limits(patience, 1024, confined)
        self.summary = grade(self.folder, submissions, out, limits=limits, **options)
        return {row["student"]: row for row in self.table(out / "grades.csv")}

    @staticmethod
    def table(path):
        with Path(path).open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))


@pytest.fixture(scope="session")
def hw(tmp_path_factory):
    return Homework(tmp_path_factory.mktemp("course"))


@pytest.fixture
def written_hw(tmp_path):
    return Homework(tmp_path, written=True)
