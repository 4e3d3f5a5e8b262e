"""An assignment's notebook as nbgrader's source, and the hidden test that it calls."""

import copy
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from ..checking.runner import observe
from .format import Question, build_task, secret_seed

ANSWER = """\
{stub}


# Answer above, and delete the rest of this cell.
### BEGIN SOLUTION
{solution}
### END SOLUTION"""
TEST = """\
# Leave this cell: the grader tries `{q.name}` here, on other inputs.
### BEGIN HIDDEN TESTS
from pgcourse.assignment.nbgrader import credit

{q.points} * credit({q.id!r}, {q.name}, {q.given!r}, {seed})
### END HIDDEN TESTS"""


def credit(id: str, answer: Any, given: dict[str, Any], seed: int) -> float:
    """The share of the points. nbgrader takes a test cell's result as the score.

    Released notebooks import and call this, so its place and signature must stay.
    """
    task = build_task(id, given)
    job = task.job(seed)
    verdict = task.judge(job, observe(answer, job))
    if not verdict.credit:
        raise AssertionError(repr(verdict))
    return verdict.credit


def source(instructor: NotebookNode, questions: list[Question]) -> NotebookNode:
    notebook = copy.deepcopy(instructor)
    # Not the assignment's own seed, since nbgrader's feedback shows hidden tests.
    seed = secret_seed()
    for q in questions:
        ids = [cell.id for cell in notebook.cells]
        answer = notebook.cells[ids.index(f"{q.id}-answer")]
        if q.name is None:
            _mark(answer, solution=True, points=q.points)
            continue
        answer.source = ANSWER.format(stub=q.cells["answer"], solution=answer.source)
        _mark(answer, solution=True)
        test = new_code_cell(TEST.format(q=q, seed=seed), id=q.id)
        _mark(test, solution=False, points=q.points)
        notebook.cells.insert(ids.index(f"{q.id}-check") + 1, test)
    return notebook


def _mark(cell: NotebookNode, solution: bool, points: float | None = None) -> None:
    cell.metadata["nbgrader"] = {
        "schema_version": 3,
        "grade_id": cell.id,
        "grade": points is not None,
        "solution": solution,
        "locked": not solution,
        "task": False,
    } | ({} if points is None else {"points": points})
