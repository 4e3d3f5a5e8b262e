"""What an assignment folder records, in `instructor/assignment.json`.

Every later release must read what `save` writes. To change it, raise FORMAT and
convert the older records in `load`.
"""

import ast
import json
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .. import exercises
from ..checking.tasks import Task
from ..refusal import Refusal

FORMAT = 1
RECORD = Path("instructor/assignment.json")


@dataclass
class Question:
    id: str
    title: str
    points: float
    notebook: str  # the file that it was handed out in
    name: str | None  # what `check` takes; None if the answer is in words
    given: dict[str, dict[str, str]]  # the variant's values, from `freeze`
    cells: dict[str, str]  # as handed out, by tag

    def task(self) -> Task:
        return build_task(self.id, self.given)


@dataclass
class Assignment:
    name: str
    seed: int  # of the graded inputs; secret
    variant: int | None
    questions: list[Question]

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions)

    def save(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT} | asdict(self), indent=1)
        (folder / RECORD).write_text(text + "\n", encoding="utf-8")


def load(folder: Path) -> Assignment:
    path = folder / RECORD
    if not path.is_file():
        raise Refusal(f"{folder} is not an assignment: it has no {RECORD}.")
    try:
        record = json.loads(path.read_bytes())
        if (version := record.pop("format")) > FORMAT:
            raise Refusal(
                f"{path} has format {version}, and this pgcourse reads up to "
                f"{FORMAT}. Upgrade it."
            )
        questions = [Question(**fields) for fields in record.pop("questions")]
        for question in questions:
            if not isinstance(question.points, int | float) or question.points < 0:
                raise ValueError(f"the points of {question.id} must be 0 or more")
        return Assignment(**record, questions=questions)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Refusal(f"{path} is damaged: {error}") from None


def secret_seed() -> int:
    """Never 0, which gives the inputs that students see."""
    return 1 + secrets.randbits(62)


def freeze(given: exercises.Given) -> dict[str, dict[str, str]]:
    """Values as text, since JSON would turn a tuple into a list."""
    return {
        name: {"code" if isinstance(value, exercises.Code) else "value": repr(value)}
        for name, value in given.items()
    }


def build_task(id: str, frozen: dict[str, dict[str, str]]) -> Task:
    """The task with the stored values, which a later release might draw differently."""
    given: dict[str, Any] = {
        name: exercises.Code(text["code"])
        if "code" in text
        else ast.literal_eval(text["value"])
        for name, text in frozen.items()
    }
    definition = exercises.find(id)
    return definition.build(**(definition.book | given))
