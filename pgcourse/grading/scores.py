"""Points and statuses, from the grader's verdicts and the instructor's marks."""

import zlib
from dataclasses import dataclass

from ..assignment.format import Question
from ..checking.verdict import Verdict
from .roster import Student
from .student import Result
from .tables import number

Row = dict[str, str]  # of marks.csv


@dataclass
class Score:
    """Of one student on one exercise."""

    question: Question
    verdict: Verdict | None  # None if nothing could be graded
    answer: str
    row: Row  # as it was found; empty if the instructor entered nothing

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
    """Of one student on the assignment."""

    student: Student
    result: Result
    scores: list[Score]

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
