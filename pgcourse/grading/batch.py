"""`pgcourse grade`: from a class's submissions to the results folder."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tqdm import tqdm

from ..assignment.format import load
from ..refusal import Refusal
from . import files, gradebook, marks, pages, roster, sandbox, senders
from .roster import Student
from .store import Store, save
from .student import Grader, Result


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
    with sandbox.Sandbox(sandbox.command(limits, private), limits) as box:
        box.prove()
    store = Store(out)
    store.claim(assignment.name)
    marks.read(out / "marks.csv", assignment)  # a slip in it is better found now
    # A new command, since `out` can be covered only now that it exists.
    grader = Grader(assignment, sandbox.command(limits, private), limits, store)
    results = _grade_all(grader, students, jobs or _cores())

    # Read again, since the instructor may have gone on marking meanwhile.
    entered = marks.read(out / "marks.csv", assignment)
    grades, strays = marks.apply(results, entered, assignment)
    save(out / "marks.csv", marks.render(grades, strays))
    notes = store.save_grades(gradebook.grades_table(grades, assignment))
    table, remarks = gradebook.import_table(
        grades, column or assignment.name, assignment.points
    )
    save(out / "lms-import.csv", table)
    pages.write_feedback(grades, assignment, out / "feedback")
    save(out / "report.html", pages.report(grades, assignment, strays))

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


def _grade_all(
    grader: Grader, students: list[Student], jobs: int
) -> list[tuple[Student, Result]]:
    if any(job.form == "formula" for _, job in grader.tasks.values()):
        import sympy  # noqa: F401 (leaves bytecode, which a sandbox cannot write)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            work = [pool.submit(grader, student) for student in students]
            progress = tqdm(as_completed(work), "Grading", len(work), unit=" students")
            for done in progress:
                done.result()  # so that an error stops the run at once
        finally:
            pool.shutdown(cancel_futures=True)
    return [(s, done.result()) for s, done in zip(students, work, strict=True)]


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
