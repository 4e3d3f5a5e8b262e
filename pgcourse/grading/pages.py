"""The HTML results: a feedback page for each student, and the class report."""

import math
import re
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..assignment.format import Assignment
from ..checking.verdict import as_html
from ..equations import locate
from .scores import Grade, Row, Score
from .store import save

OUTCOMES = {
    "correct": "Correct",
    "partial": "Partly right",
    "wrong": "Not right",
    "error": "Did not run",
    "unattempted": "Not attempted",
    "review": "Awaiting a mark",
}
SIGNATURE = '<meta name="generator" content="pgcourse">'  # as in page.html


def outcome(score: Score) -> str:
    if score.mark is None:
        return score.verdict.status if score.verdict is not None else "review"
    full = score.mark == score.question.points
    return "correct" if full else "partial" if score.mark else "wrong"


def _prose(text: str) -> Markup:
    return Markup(as_html(text))


_pages = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_pages.filters |= {"prose": _prose, "g": lambda x: "–" if x is None else f"{x:.4g}"}
_pages.globals |= {"OUTCOMES": OUTCOMES, "outcome": outcome, "locate": locate}


def write_feedback(grades: list[Grade], assignment: Assignment, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    # A page from an earlier run would show an old grade.
    for path in list(folder.glob("*.html")):
        if SIGNATURE.encode() in path.read_bytes():
            path.unlink()
    template, files = _pages.get_template("feedback.html"), _file_names(grades)
    for grade in grades:
        page = template.render(grade=grade, assignment=assignment)
        save(folder / files[grade.student.name], page)


def _file_names(grades: list[Grade]) -> dict[str, str]:
    """Of each student's page. They differ even where file names ignore case."""
    files, taken = {}, set()
    for grade in grades:
        name = re.sub(r"\W+", "-", grade.student.name).strip("-")[:60] or "student"
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        files[grade.student.name] = f"{name}.html"
    return files


def report(grades: list[Grade], assignment: Assignment, strays: list[Row]) -> str:
    scored = [grade for grade in grades if grade.total is not None]
    totals = [grade.total or 0.0 for grade in scored]
    step = max(1, math.ceil(assignment.points / 15))  # points to a bar
    bars = Counter(int(total // step) for total in totals)
    return _pages.get_template("report.html").render(
        assignment=assignment,
        grades=grades,
        files=_file_names(grades),
        totals=totals,
        median=statistics.median(totals) if totals else None,
        bars=[(i * step, bars[i]) for i in range(int(assignment.points // step) + 1)],
        step=step,
        exercises=[
            _exercise([grade.scores[i] for grade in scored])
            for i in range(len(assignment.questions) if scored else 0)
        ],
        strays=strays,
    )


def _exercise(scores: list[Score]) -> dict[str, Any]:
    faults = [
        score.verdict
        for score in scores
        if score.verdict is not None and score.verdict.mistake and score.question.name
    ]
    mistakes = []
    for name, count in Counter(v.mistake for v in faults).most_common(5):
        messages = {v.message for v in faults if v.mistake == name}
        mistakes.append((name, count, messages.pop() if len(messages) == 1 else ""))
    points = [score.points for score in scores if score.points is not None]
    return {
        "question": scores[0].question,
        "mean": round(statistics.mean(points), 2) if points else None,
        "outcomes": Counter(map(outcome, scores)),
        "mistakes": mistakes,
    }
