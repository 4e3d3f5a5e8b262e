"""`marks.csv`: what the instructor enters by hand. A regrade keeps all of it."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path

from ..assignment.format import Assignment, Question
from ..checking.verdict import Verdict
from ..refusal import Refusal
from . import tables
from .roster import Student
from .student import Result

COLUMNS = ["student", "exercise", "mark", "comment", "max", "grader", "answer"]
COLUMNS += ["key", "version"]
OURS = {"student", "exercise", "max", "grader", "answer", "key", "version"}
Row = dict[str, str]


@dataclass
class Score:
    question: Question
    verdict: Verdict | None  # None if nothing could be graded
    answer: str
    row: Row  # of marks.csv, as it was found

    @property
    def mark(self) -> float | None:
        return number(self.row.get("mark", ""))

    @property
    def points(self) -> float | None:
        if self.mark is not None:
            return self.mark
        if self.verdict is None or self.verdict.status == "review":
            return None
        return self.verdict.credit * self.question.points

    @property
    def version(self) -> str:
        """Of the answer that the mark is for."""
        kept = self.mark is not None and self.row.get("version", "")
        return kept or self._latest

    @property
    def _latest(self) -> str:
        return f"v{zlib.crc32(self.answer.encode(errors='replace')):08x}"

    @property
    def pending(self) -> str:
        """Why the instructor should look at it."""
        if self.version != self._latest:
            return (
                "The answer has changed since you marked it. Clear `version` to keep "
                "your mark, or `mark` to leave it to the grader."
            )
        if self.verdict is not None and self.points is None:
            return self.verdict.message
        return ""


@dataclass
class Grade:
    student: Student
    result: Result
    scores: list[Score] = field(default_factory=list)
    page: str = ""  # the name of its feedback file

    @property
    def total(self) -> float | None:
        points = [score.points for score in self.scores if score.points is not None]
        return sum(points) if points else None

    @property
    def problem(self) -> str:
        """Why there is no score, unless every exercise has a mark."""
        unmarked = any(score.mark is None for score in self.scores)
        return self.result.problem if unmarked else ""

    @property
    def doubt(self) -> str:
        """About which file counts. To mark an essay is not to have settled that."""
        checked = [score for score in self.scores if score.question.name]
        marked = any(score.mark is not None for score in checked or self.scores)
        return "" if marked else self.result.doubt

    @property
    def status(self) -> str:
        notes = []
        if self.student.unmatched:
            notes.append(f"unmatched: {self.student.unmatched}")
        if self.problem:
            notes.append(self.problem)
        doubts = [score.question.id for score in self.scores if score.pending]
        if self.doubt:
            doubts.append(self.doubt)
        if doubts:
            notes.append(f"review: {', '.join(doubts)}")
        return "; ".join(notes) or "graded"


def number(text: str) -> float | None:
    """Marks are small, so a comma is a decimal point. Raises ValueError."""
    return float(text.replace(",", ".")) if text else None


def read(path: Path, assignment: Assignment) -> list[Row]:
    """The rows that hold something of the instructor's."""
    if not path.exists():
        return []
    rows = tables.read(
        path,
        lambda headings: {"student", "exercise", "mark"} <= headings,
        "the columns student, exercise and mark",
    )
    rows = [
        {
            tables.heading(k) if tables.heading(k) in COLUMNS else k: v
            for k, v in row.items()
        }
        for row in rows
    ]
    rows = [row for row in rows if any(row[k] for k in row.keys() - OURS)]
    most = {q.id: q.points for q in assignment.questions}
    seen: dict[tuple[str, str], Row] = {}
    for row in rows:
        where = f"{path}: {row['student']}, {row['exercise']}"
        limit = most.get(row["exercise"])  # any other row is only kept
        try:
            if limit is not None and not 0 <= (number(row["mark"]) or 0) <= limit:
                raise ValueError
        except ValueError:
            message = f"the mark {row['mark']!r} is not a number from 0 to {limit:g}"
            raise Refusal(f"{where}: {message}.") from None
        if seen.setdefault((row["student"], row["exercise"]), row) != row:
            raise Refusal(f"{where}: there are two rows. Delete one.")
    return list(seen.values())


def apply(
    results: list[tuple[Student, Result]], rows: list[Row], assignment: Assignment
) -> tuple[list[Grade], list[Row]]:
    """The grades, and the rows that belong to nobody in this run."""
    left = {(row.get("key") or row["student"], row["exercise"]): row for row in rows}
    grades = []
    for student, result in results:
        grades.append(grade := Grade(student, result))
        for q in assignment.questions:
            keys = [(key, q.id) for key in [*student.keys, student.name]]
            row = next((left.pop(key) for key in keys if key in left), {})
            answer = result.answers.get(q.id, "")
            grade.scores.append(Score(q, result.verdicts.get(q.id), answer, row))
    # The roster's name still fits when a student's file has been renamed.
    named = {(row["student"], row["exercise"]): row for row in left.values()}
    for grade in grades:
        for score in grade.scores if grade.student.row else ():
            place = grade.student.name, score.question.id
            score.row = score.row or named.get(place, {})
    used = {id(score.row) for grade in grades for score in grade.scores}
    return grades, [row for row in rows if id(row) not in used]


def render(grades: list[Grade], strays: list[Row]) -> str:
    """A row for each student and exercise. Those that wait for a mark come first."""
    pairs = [(grade, score) for grade in grades for score in grade.scores]
    pairs.sort(
        key=lambda x: (
            not x[1].pending,
            x[1].pending and x[1].question.id,
            not (x[0].doubt or x[0].problem),
            x[0].problem == "missing",
        )
    )
    rows = []
    for grade, score in pairs:
        said, verdict = grade.result.problem, score.verdict
        if score.pending:
            said = f"review: {score.pending}"
        elif verdict is not None:
            why = "" if verdict else verdict.message
            said = f"{verdict.status}: {why}" if why else verdict.status
        if grade.doubt and score.question.name:
            said = f"review: {grade.doubt}. Any mark settles this. So far, {said}"
        shown = score.pending or score.question.name is None or score.mark is not None
        ours = {
            "student": grade.student.name,
            "exercise": score.question.id,
            "max": f"{score.question.points:g}",
            "grader": said,
            "answer": score.answer if shown else "",
            "key": grade.student.keys[0],
            "version": score.version,
        }
        rows.append(score.row | ours)
    rows += strays
    columns = list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
    return tables.render(
        [columns, *([row.get(c, "") for c in columns] for row in rows)]
    )
