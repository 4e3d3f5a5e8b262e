"""Grade all that one student handed in, choosing among their notebooks."""

import copy
import dataclasses
import hashlib
import re
from dataclasses import dataclass, field

from ..assignment.format import Assignment, Question
from ..checking.runner import Job
from ..checking.tasks import Task
from ..checking.verdict import Verdict
from ..exercises import UnknownExercise
from ..refusal import Refusal
from . import notebook
from .bubblewrap import LIBRARY, PACKAGE
from .files import Unreadable
from .judging import judge, review
from .layout import Layout
from .notebook import Notebook
from .roster import Student
from .sandbox import Limits, Sandbox
from .senders import Upload
from .store import Store

MAX_UPLOADS = 30  # notebooks of one student
PASSING_TROUBLE = ("waits for ever", "grader failed")  # worth another try next time
WRONG_ASSIGNMENT = "wrong assignment"
# Names that a notebook may have, such as "hw1.ipynb.txt" or "hw1".
NOTEBOOK = re.compile(r"(?i)\.(ipynb|json|zip)(\.\w+)?$|^[^.]*$")


@dataclass
class Result:
    problem: str = ""  # why there is no score at all
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # what the student wrote
    files: list[str] = field(default_factory=list)  # those that were graded
    doubt: str = ""  # about which file counts


@dataclass(eq=False)
class Candidate:
    """An upload that is a notebook of this assignment."""

    upload: Upload
    notebook: Notebook
    layout: Layout


class Grader:
    """Keeps each result in `store`, under a hash of everything that it depends on."""

    def __init__(
        self, assignment: Assignment, command: list[str], limits: Limits, store: Store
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
        for package in (PACKAGE, LIBRARY):
            for path in sorted(package.rglob("*.py")):
                self.basis.update(path.read_bytes())

    def __call__(self, student: Student) -> Result:
        if not student.uploads:
            return Result("missing")
        uploads = [u for u in student.uploads if NOTEBOOK.search(u.file.parts[-1])]
        if len(uploads) > MAX_UPLOADS:
            return Result(f"refused: more than {MAX_UPLOADS} notebooks")
        uploads = uploads or student.uploads[:MAX_UPLOADS]
        key = self._key(uploads)
        if record := self.store.recall(key):
            verdicts = {id: Verdict(**v) for id, v in record.pop("verdicts").items()}
            result = Result(verdicts=verdicts, **record)
        else:
            result = self._grade(uploads)
            if not any(v.mistake in PASSING_TROUBLE for v in result.verdicts.values()):
                self.store.keep(key, dataclasses.asdict(result))
        latest = student.uploads[0]
        if latest.lms == "blackboard" and latest.attempt != uploads[0].attempt:
            result.doubt = "the latest attempt has no notebook"
        return result

    def _key(self, uploads: list[Upload]) -> str:
        digest = self.basis.copy()
        for upload in uploads:
            # Not the time saved itself, which changes with each download.
            ties = [other.rank == upload.rank for other in uploads]
            digest.update(repr((upload.file.path, upload.lms, ties)).encode())
            try:
                digest.update(hashlib.sha256(upload.file.read()).digest())
            except Unreadable as error:
                digest.update(str(error).encode())
        return digest.hexdigest()

    def _grade(self, uploads: list[Upload]) -> Result:
        candidates: list[Candidate] = []
        problems: list[tuple[Upload, str]] = []
        for upload in uploads:
            try:
                candidates.append(self._open(upload))
            except Unreadable as error:
                problems.append((upload, str(error)))
        if not candidates:
            return Result(problems[0][1], files=[u.file.path for u in uploads])

        result, latest = Result(), candidates[0].upload
        for upload, problem in problems:
            if upload.number >= latest.number and problem != WRONG_ASSIGNMENT:
                result.doubt = f"{upload.file.path} is {problem}"
        with Sandbox(self.command, self.limits) as box:
            for q in self.assignment.questions:
                holders = [x for x in candidates if self._holds(x, q)]
                result.verdicts[q.id] = self._settle(q, holders, box, result)
        return result

    def _open(self, upload: Upload) -> Candidate:
        found, questions = notebook.read(upload.file.read()), self.assignment.questions
        candidate = Candidate(upload, found, Layout(found, questions))
        if not any(self._holds(candidate, q) for q in questions):
            raise Unreadable(WRONG_ASSIGNMENT)
        return candidate

    def _holds(self, candidate: Candidate, q: Question) -> bool:
        """Is this the notebook that `q` was handed out in?"""
        beside = [x for x in self.assignment.questions if x.notebook == q.notebook]
        if ids := candidate.notebook.ids:
            return any(x.id in ids for x in beside)
        return any(x.name and candidate.layout.versions(x) for x in beside)

    def _settle(
        self, q: Question, holders: list[Candidate], box: Sandbox, result: Result
    ) -> Verdict:
        """Judge the notebook that counts. Note it, and any doubt, in `result`."""
        if not holders:
            return review(f"{q.notebook} was not handed in.", "notebook missing")
        chosen, *rivals = self._worked_first(holders)
        upload = chosen.upload
        if upload.file.path not in result.files:
            result.files.append(upload.file.path)
        answer = "\n\n".join(cell.source for cell in chosen.layout.added(q))
        result.answers[q.id] = answer[:10_000]
        if q.name is None:
            return review("This is marked by hand.", "written answer")

        verdict = self._judge(q, chosen.layout, box)
        for rival in rivals:
            # Another attempt is superseded. A file beside this one may be the real one.
            other = rival.upload
            together = other.number == upload.number or other.lms == "canvas"
            beside = together and other.title != upload.title
            if beside or other.rank == upload.rank or verdict.status == "unattempted":
                credit = self._judge(q, rival.layout, box).credit
                if credit > verdict.credit:
                    message = (
                        f"{other.file.path} has a better answer than the latest file."
                    )
                    return review(message, "several notebooks")
                shared = beside and upload.lms == "file"  # by two students, perhaps
                if shared and credit < verdict.credit and rival.layout.versions(q):
                    result.doubt = f"{other.file.path} has other answers"
        variants = chosen.notebook.variants
        stale = variants and self.assignment.variant not in variants
        if stale and q.given and verdict.status in ("wrong", "partial"):
            return review(
                "The notebook has another variant's numbers.", "other variant"
            )
        return verdict

    def _worked_first(self, holders: list[Candidate]) -> list[Candidate]:
        """The blank handout often comes along, in a zip, with the copy worked in."""
        latest = holders[0].upload
        if latest.lms == "file":
            return holders
        worked = [
            x
            for x in holders
            if x.upload.attempt == latest.attempt
            and any(map(x.layout.added, self.assignment.questions))
        ]
        return worked + [x for x in holders if x not in worked]

    def _judge(self, q: Question, layout: Layout, box: Sandbox) -> Verdict:
        task, job = self.tasks[q.id]
        try:
            # A copy, since an oracle may draw from the job's generators.
            return judge(q, task, copy.deepcopy(job), layout, box)
        except Exception as error:  # one odd notebook must not stop the class
            return review(f"The grader failed on it: {error!r}", "grader failed")
