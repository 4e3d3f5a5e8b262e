"""Grade all that one student handed in."""

import copy
import dataclasses
import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..assignment.format import Assignment, Question
from ..checking.runner import Job
from ..checking.tasks import Task
from ..checking.verdict import Verdict
from ..exercises import UnknownExercise
from ..refusal import Refusal
from . import notebook, tables
from .judging import judge, review
from .notebook import Notebook, Unreadable
from .plans import Layout
from .roster import Student
from .sandbox import PACKAGE, Limits, Sandbox
from .senders import Upload

MAX_UPLOADS = 30  # notebooks of one student
PASSING_TROUBLE = ("waits for ever", "grader failed")  # worth another try next time
NOTEBOOK = re.compile(r"(?i)\.(ipynb|json|zip)(\.\w+)?$|^[^.]*$")


@dataclass
class Result:
    problem: str = ""  # why there is no score at all
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # what the student wrote
    files: list[str] = field(default_factory=list)  # those that were graded
    doubt: str = ""  # about which file counts


class Grader:
    """Keeps each result in `store`, under a hash of everything that it depends on."""

    def __init__(
        self, assignment: Assignment, command: list[str], limits: Limits, store: Path
    ) -> None:
        self.assignment, self.command = assignment, command
        self.limits, self.store = limits, store
        self.tasks: dict[str, tuple[Task, Job]] = {}
        for q in assignment.questions:
            if q.name:
                try:
                    task = q.task()
                except UnknownExercise as error:
                    raise Refusal(f"{error} Upgrade pgcourse.") from None
                job = task.job(assignment.seed)
                job.seconds *= limits.patience
                self.tasks[q.id] = task, job
        self.basis = hashlib.sha256(repr((assignment, limits)).encode())
        for package in (PACKAGE, PACKAGE.with_name("pgutils")):
            for path in sorted(package.rglob("*.py")):
                self.basis.update(path.read_bytes())

    def __call__(self, student: Student) -> Result:
        if not student.uploads:
            return Result("missing")
        uploads = [u for u in student.uploads if NOTEBOOK.search(u.file.parts[-1])]
        if len(uploads) > MAX_UPLOADS:
            return Result(f"refused: more than {MAX_UPLOADS} notebooks")
        uploads = uploads or student.uploads[:MAX_UPLOADS]
        digest = self.basis.copy()
        for upload in uploads:
            ties = upload.rank == uploads[0].rank
            digest.update(repr((upload.file.path, ties)).encode())
            try:
                digest.update(hashlib.sha256(upload.file.read()).digest())
            except Unreadable as error:
                digest.update(str(error).encode())
        path = self.store / f"{digest.hexdigest()}.json"
        try:
            result = Result(**json.loads(path.read_bytes()))
            stored: dict = result.verdicts
            result.verdicts = {id: Verdict(**fields) for id, fields in stored.items()}
        except (OSError, ValueError):
            result = self._grade(uploads)
            if not any(v.mistake in PASSING_TROUBLE for v in result.verdicts.values()):
                tables.save(path, json.dumps(dataclasses.asdict(result)))
        latest = student.uploads[0]
        if latest.lms == "blackboard" and latest.attempt != uploads[0].attempt:
            result.doubt = "the latest attempt has no notebook"
        return result

    def _grade(self, uploads: list[Upload]) -> Result:
        questions = self.assignment.questions
        readable: list[tuple[Upload, Notebook, Layout]] = []
        problems: list[tuple[Upload, str]] = []
        for upload in uploads:
            try:
                found = notebook.read(upload.file.read())
                layout = Layout(found, questions)
                if not any(self._covers(found, layout, q) for q in questions):
                    raise Unreadable("wrong assignment")
                readable.append((upload, found, layout))
            except Unreadable as error:
                problems.append((upload, str(error)))
        if not readable:
            return Result(problems[0][1], files=[u.file.path for u in uploads])

        result = Result()
        for upload, problem in problems:
            if upload.rank[:2] >= readable[0][0].rank[:2] and "wrong" not in problem:
                result.doubt = f"{upload.file.path} is {problem}"
        with Sandbox(self.command, self.limits) as box:
            for q in questions:
                holders = [x for x in readable if self._covers(x[1], x[2], q)]
                result.verdicts[q.id] = self._judge(q, holders, box, result)
        return result

    def _covers(self, found: Notebook, layout: Layout, q: Question) -> bool:
        """Is this the notebook that `q` was handed out in?"""
        beside = [x for x in self.assignment.questions if x.notebook == q.notebook]
        if found.ids:
            return any(x.id in found.ids for x in beside)
        return any(x.name and layout.versions(x) for x in beside)

    def _judge(
        self,
        q: Question,
        holders: list[tuple[Upload, Notebook, Layout]],
        box: Sandbox,
        result: Result,
    ) -> Verdict:
        if not holders:
            return review(f"{q.notebook} was not handed in.", "notebook missing")
        # The blank handout often comes along, in a zip, with the copy that was worked.
        first = holders[0][0]
        worked = [
            x
            for x in holders
            if first.lms != "file"
            and x[0].attempt == first.attempt
            and any(map(x[2].added, self.assignment.questions))
        ]
        (upload, found, layout), *older = worked + [
            x for x in holders if x not in worked
        ]
        if upload.file.path not in result.files:
            result.files.append(upload.file.path)
        result.answers[q.id] = "\n\n".join(c.source for c in layout.added(q))[:10_000]
        if q.name is None:
            return review("This is marked by hand.", "written answer")

        def attempt(layout: Layout) -> Verdict:
            try:
                task, job = self.tasks[q.id]
                # A copy, since an oracle may draw from the job's generators.
                return judge(q, task, copy.deepcopy(job), layout, box)
            except Exception as error:  # one odd notebook must not stop the class
                return review(f"The grader failed on it: {error!r}", "grader failed")

        verdict = attempt(layout)
        for other, _, other_layout in older:
            # Another attempt is superseded. A file beside this one may be the real one.
            together = other.rank[:2] == upload.rank[:2] or other.lms == "canvas"
            beside = together and other.title != upload.title
            if beside or other.rank == upload.rank or verdict.status == "unattempted":
                credit = attempt(other_layout).credit
                if credit > verdict.credit:
                    message = (
                        f"{other.file.path} has a better answer than the latest file."
                    )
                    return review(message, "several notebooks")
                shared = beside and upload.lms == "file"  # by two students, perhaps
                if shared and credit < verdict.credit and other_layout.versions(q):
                    result.doubt = f"{other.file.path} has other answers"
        stale = found.variants and self.assignment.variant not in found.variants
        if stale and q.given and verdict.status in ("wrong", "partial"):
            return review(
                "The notebook has another variant's numbers.", "other variant"
            )
        return verdict
