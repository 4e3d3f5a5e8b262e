"""`marks.csv`: what the instructor enters by hand. A regrade keeps all of it."""

from pathlib import Path

from ..assignment.format import Assignment
from ..refusal import Refusal
from . import tables
from .roster import Student
from .scores import Grade, Row, Score
from .student import Result

COLUMNS = ["student", "exercise", "mark", "comment", "max", "grader", "answer"]
COLUMNS += ["key", "version"]
OURS = set(COLUMNS) - {"mark", "comment"}  # any other column is the instructor's
BOM = "\ufeff"  # without it Excel garbles accents


def read(path: Path, assignment: Assignment) -> list[Row]:
    """The rows that hold something of the instructor's."""
    if not path.exists():
        return []
    rows = [row for row in _rows(path) if any(row[k] for k in row.keys() - OURS)]
    most = {q.id: q.points for q in assignment.questions}
    seen: dict[tuple[str, str], Row] = {}
    for row in rows:
        where = f"{path}: {row['student']}, {row['exercise']}"
        limit = most.get(row["exercise"])  # any other row is only kept
        try:
            if (
                limit is not None
                and not 0 <= (tables.number(row["mark"]) or 0) <= limit
            ):
                raise ValueError
        except ValueError:
            message = f"the mark {row['mark']!r} is not a number from 0 to {limit:g}"
            raise Refusal(f"{where}: {message}.") from None
        if seen.setdefault((row["student"], row["exercise"]), row) != row:
            raise Refusal(f"{where}: there are two rows. Delete one.")
    return list(seen.values())


def _rows(path: Path) -> list[Row]:
    """Of two columns with one name, neither may overwrite the other."""
    header, rows = tables.read(
        path,
        lambda headings: {"student", "exercise", "mark"} <= headings,
        "the columns student, exercise and mark",
    )
    names = [tables.heading(x) if tables.heading(x) in COLUMNS else x for x in header]
    filled: dict[str, int] = {}
    for i, name in enumerate(names):
        if any(row[i] for row in rows) and filled.setdefault(name, i) != i:
            raise Refusal(
                f"{path}: two columns have the heading {name!r}. "
                "Give the one that you added another."
            )
    blank = dict.fromkeys(names, "")
    return [blank | {name: row[i] for name, i in filled.items()} for row in rows]


def apply(
    results: list[tuple[Student, Result]], rows: list[Row], assignment: Assignment
) -> tuple[list[Grade], list[Row]]:
    """The grades, and the rows that belong to nobody in this run."""
    left = {(row.get("key") or row["student"], row["exercise"]): row for row in rows}
    grades = []
    for student, result in results:
        scores = []
        for q in assignment.questions:
            keys = [(key, q.id) for key in [*student.keys, student.name]]
            row = next((left.pop(key) for key in keys if key in left), {})
            answer = result.answers.get(q.id, "")
            scores.append(Score(q, result.verdicts.get(q.id), answer, row))
        grades.append(Grade(student, result, scores))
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
    pairs.sort(key=lambda pair: _urgency(*pair))
    rows = [score.row | _our_cells(grade, score) for grade, score in pairs] + strays
    columns = list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
    return BOM + tables.render(
        [columns, *([row.get(c, "") for c in columns] for row in rows)]
    )


def _urgency(grade: Grade, score: Score) -> tuple[bool, str, bool, bool]:
    """Sorts exercises that wait, one by one, then files in doubt, then the missing."""
    waiting = score.question.id if score.pending else ""
    troubled = grade.doubt or grade.problem
    return not waiting, waiting, not troubled, grade.problem == "missing"


def _our_cells(grade: Grade, score: Score) -> Row:
    said, verdict = grade.result.problem, score.verdict
    if score.pending:
        said = f"review: {score.pending}"
    elif verdict is not None:
        why = "" if verdict.status == "correct" else verdict.message
        said = f"{verdict.status}: {why}" if why else verdict.status
    if grade.doubt and score.question.name:
        said = f"review: {grade.doubt}. Any mark settles this. So far, {said}"
    shown = score.pending or score.question.name is None or score.mark is not None
    return {
        "student": grade.student.name,
        "exercise": score.question.id,
        "max": f"{score.question.points:g}",
        "grader": said,
        "answer": score.answer if shown else "",
        "key": grade.student.keys[0],
        "version": score.version,
    }
