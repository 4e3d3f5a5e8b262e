"""The oracle and known mistakes of each exercise, in a module for each chapter.

An exercise's text, stub, hints and solution are in its chapter's notebook.
"""

import difflib
import importlib
import pkgutil
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checking.tasks import Task

Given = dict[str, Any]


class UnknownExercise(LookupError):
    pass


class Code(str):
    """A given value that is Python source, such as a SymPy expression, not a string."""

    def __repr__(self) -> str:
        return str(self)


@dataclass
class Definition:
    id: str
    build: Callable[..., Task]
    book: Given
    vary: Callable[[np.random.Generator], Given] | None

    def given(self, variant: int | None = None) -> Given:
        """The numbers that the exercise is about: the book's, or a seeded variant's."""
        if variant is None or self.vary is None:
            return self.book
        rng = np.random.default_rng([variant, zlib.crc32(self.id.encode())])
        for _ in range(100):
            drawn = {
                name: value.tolist() if hasattr(value, "tolist") else value
                for name, value in self.vary(rng).items()
            }
            if self._tells_apart(self.build(**(self.book | drawn))):
                return self.book | drawn
        raise ValueError(f"{self.id} has no variant that the book's solution fails")

    def task(self, variant: int | None = None) -> Task:
        return self.build(**self.given(variant))

    def _tells_apart(self, task: Task) -> bool:
        """Do the book's solution, and each known mistake, fail on this variant?"""
        job, book = task.job(), self.task()
        if task.judge(job, book.imitate(book.right, job)).credit:
            return False
        return all(
            task.judge(job, task.imitate(mistake.wrong, job)).mistake == mistake.name
            for mistake in task.mistakes
        )


_definitions: dict[str, Definition] = {}


def exercise(
    id: str,
    *,
    book: Given | None = None,
    vary: Callable[[np.random.Generator], Given] | None = None,
) -> Callable[[Callable[..., Task]], Definition]:
    """Register a function that builds the task, from the values in `book` if any."""

    def register(build: Callable[..., Task]) -> Definition:
        _definitions[id] = Definition(id, build, book or {}, vary)
        return _definitions[id]

    return register


def chapters() -> list[int]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return [int(name[2:]) for name in names if re.fullmatch(r"ch\d\d", name)]


def chapter_of(id: str) -> int | None:
    """The chapter that an id names: 5 for `ch5-returns`."""
    match = re.match(r"ch(\d+)-", id)
    return int(match[1]) if match else None


def of_chapter(number: int) -> list[str]:
    """The ids of a chapter's exercises, in order."""
    if number not in chapters():
        raise UnknownExercise(f"Chapter {number} has no exercises.")
    importlib.import_module(f"{__name__}.ch{number:02}")
    return [name for name in _definitions if chapter_of(name) == number]


def find(id: Any) -> Definition:
    if not isinstance(id, str):
        raise UnknownExercise('The id comes first, in quotes: `check("id", answer)`.')
    chapter = chapter_of(id)
    if chapter in chapters() and id in of_chapter(chapter):
        return _definitions[id]
    known = [name for number in chapters() for name in of_chapter(number)]
    near = "".join(
        f" Did you mean `{x}`?" for x in difflib.get_close_matches(id, known, 1)
    )
    raise UnknownExercise(f"No exercise has the id `{id}`.{near}")
