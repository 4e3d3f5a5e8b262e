"""`grades.csv`, and the same totals in the form that an LMS imports."""

import re
from collections import Counter
from typing import Any

from ..assignment.format import Assignment
from . import tables
from .roster import Student
from .scores import Grade


def grades_table(grades: list[Grade], assignment: Assignment) -> str:
    ids = [q.id for q in assignment.questions]
    rows: list[list[Any]] = [["student", *ids, "total", "max", "status"]]
    for grade in grades:
        points = [score.points for score in grade.scores]
        ending = [grade.total, assignment.points, grade.status]
        rows.append([grade.student.name, *points, *ending])
    return tables.render(rows)


def import_table(
    grades: list[Grade], name: str, points: float
) -> tuple[str, list[str]]:
    """Only settled grades, so that an import neither posts nor erases any other."""
    first, notes = grades[0].student, []
    lms = _which_lms([grade.student for grade in grades])
    column, most = _find_column(first, name)
    scale = most / points if most and points else 1
    most = most or points
    if scale != 1:
        notes.append(
            f"The gradebook has this assignment out of {most:g}, so lms-import.csv "
            f"is scaled to that from {points:g}."
        )
    if first.exported_by in ("canvas", "blackboard") and column not in first.row:
        notes.append(
            f"The roster has no column {name}, so importing adds one. "
            "To fill another, name it with --column."
        )
    rows = _header(lms, column, most)
    for grade in grades:
        if grade.status != "graded":
            continue
        rows.append(_row(lms, grade.student, scale * (grade.total or 0)))
        if lms in ("canvas", "moodle") and not _id(lms, grade.student):
            notes.append(
                f"lms-import.csv has no {lms.title()} id for {grade.student.name}: "
                "enter that grade by hand, or give the LMS's own export as the roster."
            )
    return tables.render(rows, quote_all=lms == "blackboard"), notes


def _which_lms(students: list[Student]) -> str | None:
    """The one that exported the roster, or else the one that named most files."""
    if students[0].exported_by:
        return students[0].exported_by
    counts = Counter(x.lms for s in students for x in s.senders if x.lms != "file")
    return max(counts, key=counts.__getitem__, default=None)


def _find_column(student: Student, name: str) -> tuple[str, float | None]:
    """The assignment's heading in the roster, and what it is out of there.

    An export's own heading carries the number by which the LMS knows the column.
    """
    starts = (f"{name} (", f"{name} [")
    column = next((x for x in student.row if x.startswith(starts)), name)
    stated = [student.get("maximumgrade"), student.possible.get(column, "")]
    stated += re.findall(r"\[Total Pts: (\S+) Score\]", column)
    most = (tables.number(x) for x in stated if re.fullmatch(r"\d+([.,]\d\d?)?", x))
    return column, next(most, None)


def _header(lms: str | None, column: str, most: float) -> list[list[Any]]:
    if lms == "canvas":
        return [
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column],
            ["Points Possible", "", "", "", "", most],
        ]
    if lms == "moodle":
        return [["Identifier", "Full name", "Grade", "Last modified (grade)"]]
    if lms == "blackboard":
        return [["Username", column]]
    return [["Student", "ID", column]]


def _id(lms: str | None, student: Student) -> str:
    return next((x.id for x in student.senders if x.lms == lms), student.lms_id)


def _row(lms: str | None, student: Student, total: float) -> list[Any]:
    id = _id(lms, student)
    if lms == "canvas":
        known = map(student.get, ["sisuserid", "sisloginid", "section"])
        return [student.name, id, *known, total]
    if lms == "moodle":
        modified = student.get("lastmodifiedgrade").strip("-")
        return [f"Participant {id}", student.name, total, modified]
    if lms == "blackboard":
        return [id or student.get("username") or student.name, total]
    return [student.name, "".join(student.ids[:1]), total]
