"""`pgcourse grade`: from a class's submissions to the results folder."""

import hashlib
import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tqdm import tqdm

from ..assignment.format import Assignment, load
from ..refusal import Refusal
from . import files, gradebook, marks, pages, roster, sandbox, senders, tables
from .student import Grader

BOM = "\ufeff"  # without it Excel garbles accents


def grade(
    folder: Path,
    submissions: Path,
    out: Path,
    *,
    roster_file: Path | None = None,
    column: str | None = None,
    jobs: int | None = None,
    limits: sandbox.Limits = sandbox.Limits(),  # noqa: B008 (it is frozen)
) -> list[str]:
    """Write the results to `out`, and return a summary."""
    assignment = load(folder)
    if out.resolve() == submissions.resolve():
        raise Refusal("--out must not be the folder of the submissions.")
    listed = roster.read(roster_file) if roster_file else []
    found = files.collect(submissions, leave_out=[out, folder])
    if roster_file:
        own = roster_file.resolve()
        found = [f for f in found if (submissions / f.path).resolve() != own]
    if not found:
        raise Refusal(f"{submissions} holds no submissions.")
    source = submissions.resolve().stem
    students = roster.enrol(senders.group(found, assignment, source), listed)

    private = [folder, submissions, out, *filter(None, [roster_file])]
    store = out / ".graded"
    with sandbox.Sandbox(sandbox.command(limits, private), limits) as box:
        box.prove()
    _claim(out, assignment)
    marks.read(out / "marks.csv", assignment)  # a slip in it is better found now
    grader = Grader(assignment, sandbox.command(limits, private), limits, store)
    if any(job.form == "formula" for _, job in grader.tasks.values()):
        import sympy  # noqa: F401 (leaves bytecode, which a sandbox cannot write)

    with ThreadPoolExecutor(jobs or _cores()) as pool:
        try:
            work = [pool.submit(grader, student) for student in students]
            for done in tqdm(
                as_completed(work), "Grading", len(work), unit=" students"
            ):
                done.result()
        finally:
            pool.shutdown(cancel_futures=True)
    results = [(s, done.result()) for s, done in zip(students, work, strict=True)]

    # Read again, since the instructor may have gone on marking meanwhile.
    entered = marks.read(out / "marks.csv", assignment)
    grades, strays = marks.apply(results, entered, assignment)
    tables.save(out / "marks.csv", BOM + marks.render(grades, strays))
    notes = _save_grades(out, gradebook.grades_table(grades, assignment))
    table, remarks = gradebook.import_table(
        grades, column or assignment.name, assignment.points
    )
    tables.save(out / "lms-import.csv", table)
    pages.write_feedback(grades, assignment, out / "feedback")
    tables.save(out / "report.html", pages.report(grades, assignment, strays))

    counts = Counter(grade.status.partition(":")[0] for grade in grades)
    summary = [", ".join(f"{n} {status}" for status, n in counts.most_common())]
    if waiting := len(grades) - counts["graded"]:
        summary.append(
            f"lms-import.csv leaves out the {waiting} not settled. Enter marks in "
            f"{out / 'marks.csv'} and give this command again."
        )
    if strays:
        summary.append(
            f"{len(strays)} rows of marks.csv fit nobody here. They are kept."
        )
    return [*summary, *notes, *remarks, f"Open {out / 'report.html'}."]


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _claim(out: Path, assignment: Assignment) -> None:
    """One assignment's results must not overwrite another's."""
    owner = out / ".graded" / "assignment"
    if owner.exists() and (name := json.loads(owner.read_bytes())) != assignment.name:
        raise Refusal(f"{out} holds the results of {name}. Choose another --out.")
    owner.parent.mkdir(parents=True, exist_ok=True)
    tables.save(owner, json.dumps(assignment.name))


def _save_grades(out: Path, table: str) -> list[str]:
    """Set aside a `grades.csv` that this command did not write."""
    path, notes = out / "grades.csv", []

    def receipt(data: bytes) -> Path:
        return out / ".graded" / f"grades-{hashlib.sha256(data).hexdigest()[:8]}"

    if path.exists() and not (edited := receipt(path.read_bytes())).exists():
        kept = path.replace(out / f"edited-{edited.name}.csv")
        notes.append(
            f"grades.csv had been edited, and is kept as {kept.name}. "
            "Marks count only if they are entered in marks.csv."
        )
    receipt(table.encode(errors="replace")).touch()
    tables.save(path, table)
    return notes
