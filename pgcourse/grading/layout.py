"""Find each exercise's cells, checks and answers in an untidy notebook."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from ..assignment.format import Question
from .notebook import Cell, Notebook
from .statements import DEFINITIONS, Statement, split

BLANK = re.compile(r"= \.\.\.$|NotImplementedError")
TAKEN = "_taken_by_check"  # names what a check takes in place of the usual name
MAX_VERSIONS = 6  # of one answer


@dataclass
class Version:
    """One place where the answer is set."""

    cell: Cell
    name: str
    setter: Statement
    own: list[Statement]  # those of its cell, until the answer is set again


class Layout:
    """Where each exercise lies in a notebook."""

    def __init__(self, notebook: Notebook, questions: list[Question]) -> None:
        self.cells, self.questions = notebook.cells, {q.id: q for q in questions}
        # The tag of each cell that was handed out, by its text.
        self.handed = {
            text.strip(): tag for q in questions for tag, text in q.cells.items()
        }
        # Copies, since equal cells would share their statements.
        self.code = {
            cell: [copy.copy(s) for s in cell.statements]
            for cell in self.cells
            if cell.is_code
        }
        # For each cell, by exercise: the statement that checks it, and what it passes.
        self.checks = {
            cell: {
                id: (s, answer)
                for s in code
                if "check" in s.text
                for id, answer in check_calls(s)
            }
            for cell, code in self.code.items()
        }
        # A cell belongs to the task above it or, with no tasks left, to the next check.
        self.section: dict[Cell, str | None] = {}
        current = None
        for cell in self.cells:
            if not cell.is_code:
                named = (id for id in self.questions if f"`{id}`" in cell.source)
                current = next(named, current)
            self.section[cell] = current
        if current is None:
            for cell in reversed(self.cells):
                current = next(iter(self.checks.get(cell, ())), current)
                self.section[cell] = current

    def _belongs(self, cell: Cell, q: Question) -> bool:
        return self.section[cell] == q.id or cell.id == f"{q.id}-answer"

    def added(self, q: Question) -> list[Cell]:
        """The cells of this exercise that the student wrote or edited."""
        return [
            cell
            for cell in self.cells
            if self._belongs(cell, q)
            and cell.source.strip() not in ("", *self.handed)
            and not {"progress", "hints"} & set(map(str, cell.tags))
        ]

    def passed(self, q: Question) -> bool:
        """Does a saved output show its check passing?"""
        return any(cell.passed and q.id in ids for cell, ids in self.checks.items())

    def has_stub(self, q: Question) -> bool:
        return any(self._is_stub(cell, q) for cell in self.code)

    def _is_stub(self, cell: Cell, q: Question) -> bool:
        stub = split(q.cells["answer"])
        return [s.text for s in self.code.get(cell, ())] == [s.text for s in stub]

    def written(self, q: Question) -> dict[Cell, list[Statement]]:
        """The statements of each cell, less the stub's and those of the demos."""
        blanks = {s.text for s in split(q.cells["answer"]) if BLANK.search(s.text)}
        return {
            cell: [s for s in statements if s.text not in blanks]
            for cell, statements in self.code.items()
            if not self._is_stub(cell, q)
            and self.handed.get(cell.source.strip()) not in ("demo", "check")
        }

    def versions(self, q: Question) -> list[Version]:
        """The likeliest first: the last before the check, in the exercise's cells."""
        name, written = str(q.name), self.written(q)
        place = {s: i for i, s in enumerate(chain(*self.code.values()))}
        checks = [(c, *ids[q.id]) for c, ids in self.checks.items() if q.id in ids]
        check = place[checks[-1][1]] if checks else len(place)

        def within(cell: Cell, code: Sequence[Statement]) -> list[Version]:
            other = self.questions.get(self.section[cell] or "")
            taken = other and other.name == name and not self._belongs(cell, q)
            if taken or cell.source.strip() in self.handed:
                return []
            at = [i for i, s in enumerate(code) if name in s.binds]
            spans = list(pairwise([*at, len(code)]))[-MAX_VERSIONS:]
            return [Version(cell, name, code[i], list(code[:j])) for i, j in spans]

        found = [v for pair in written.items() for v in within(*pair)][::-1]
        found.sort(
            key=lambda v: (not self._belongs(v.cell, q), place[v.setter] > check)
        )
        del found[MAX_VERSIONS:]
        for cell, call, answer in checks[::-1][:MAX_VERSIONS]:
            # The student's own name or expression, unless it is local to a function.
            if answer != name and not isinstance(call.node, DEFINITIONS):
                own = [s for s in written.get(cell, ()) if place[s] <= place[call]]
                own.append(copy.copy(split(f"{TAKEN} = {answer}")[0]))
                found.append(Version(cell, TAKEN, own[-1], own))
        for cell in reversed(self.cells):
            if not cell.is_code and re.search(rf"(?m)^(def )?{name}\b", cell.source):
                found += within(cell, cell.statements)[-1:]
        return found

    def last_check(self, q: Question) -> int:
        """The index of its cell, or the end if the notebook has no such check."""
        places = [i for i, c in enumerate(self.cells) if q.id in self.checks.get(c, ())]
        return max(places, default=len(self.cells))


def check_calls(statement: Statement) -> Iterator[tuple[str, str]]:
    """The id and the answer of each call to `check`."""
    for node in ast.walk(statement.node or ast.Pass()):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("check"):
            named = sorted(node.keywords, key=lambda k: k.arg != "exercise")
            match [*node.args, *(k.value for k in named if k.arg != "variant")]:
                case [ast.Constant(value=str(id)), answer, *_]:
                    yield id, ast.unparse(answer)
