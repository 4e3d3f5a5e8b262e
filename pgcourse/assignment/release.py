"""`pgcourse release`: write the student's and the instructor's notebooks."""

import copy
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .. import exercises
from ..chapter import Exercise, read_exercises, substitute
from ..refusal import Refusal
from . import nbgrader
from .format import Assignment, Question, freeze, secret_seed
from .markdown import Book

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
INTRODUCTION = """\
# {name}: {title}

Run the first code cell. Then write each answer in the cell that is set aside for it, \
keep its name, and run the `check` below it. You may add cells of your own. The grader \
tries your answers on other inputs than `check` does. Equations are numbered as in the \
book.

This notebook needs the course's package, which the book's Binder has. Binder keeps \
nothing: upload this file there, and download it before you take a break. Hand in the \
saved `.ipynb` file, not a PDF, web page or script made from it."""


def release(
    chapters: list[Path],
    out: Path,
    *,
    only: Sequence[str] = (),
    variant: int | None = None,
    written: bool = False,
    seed: int | None = None,
    for_nbgrader: bool = False,
) -> Assignment:
    """Write the assignment to `out`, all at once or not at all."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise Refusal(f"{out} exists and may hold your edits. Choose another --out.")
    if seed is not None and seed < 1:
        raise Refusal("--seed must be 1 or more: 0 gives the inputs that students see.")
    sources = {path: _read(path) for path in chapters}
    offered = [exercise for _, found in sources.values() for exercise in found]
    if not offered:
        raise Refusal(f"{chapters[0]} has no exercises.")
    chosen = _choose(offered, only, written)

    name = out.resolve().name
    assignment = Assignment(name, seed or secret_seed(), variant, [])
    book, derived = Book(chapters), _derived(chosen)
    files: dict[str, NotebookNode] = {}
    for path, (chapter, found) in sources.items():
        file = f"{name}-{path.stem}.ipynb"
        here = [exercise for exercise in found if exercise in chosen]
        if not here:
            continue
        imports = "\n".join(
            cell.source
            for cell in chapter.cells
            if "exercise-imports" in cell.metadata.get("tags", ())
        )
        pairs = [_question(e, file, imports, variant, book, derived) for e in here]
        questions = [question for question, _ in pairs]
        assignment.questions += questions
        title = re.search(r"(?m)^# (.+)", chapter.cells[0].source)
        student = _notebook(assignment, title[1] if title else path.stem, questions)
        solutions = {f"{question.id}-answer": text for question, text in pairs}
        instructor = copy.deepcopy(student)
        for cell in instructor.cells:
            cell.source = solutions.get(cell.id, cell.source)
        files |= {f"student/{file}": student, f"instructor/{file}": instructor}
        if for_nbgrader:
            source = nbgrader.source(instructor, questions)
            files[f"nbgrader/source/{name}/{file}"] = source

    _write(assignment, files, out)
    return assignment


def _read(path: Path) -> tuple[NotebookNode, list[Exercise]]:
    try:
        chapter = nbformat.read(path, as_version=4)
        found = read_exercises(chapter)
        for exercise in found:
            if "solution" not in exercise.parts:
                raise ValueError(f"{exercise.id} has no solution")
            if not exercise.written:
                exercises.find(exercise.id)
    except (ValueError, LookupError, AttributeError, nbformat.ValidationError) as error:
        raise Refusal(f"{path} is not a chapter of the book: {error}") from None
    return chapter, found


def _choose(
    offered: list[Exercise], only: Sequence[str], written: bool
) -> list[Exercise]:
    ids = [exercise.id for exercise in offered]
    if len(set(ids)) < len(ids):
        raise Refusal("The same exercises are in two of these notebooks.")
    if unknown := [id for id in only if id not in ids]:
        raise Refusal(f"No exercise {unknown[0]} here. There are: {', '.join(ids)}.")
    wanted = only or [e.id for e in offered if not e.written]
    return [e for e in offered if e.id in wanted or (written and e.written)]


def _derived(chosen: list[Exercise]) -> set[str | None]:
    """The equations that the diagnoses of Derive exercises cite: maybe the answers."""
    tasks = [exercises.find(e.id).task() for e in chosen if e.kind == "Derive"]
    cited = {mistake.equation for task in tasks for mistake in task.mistakes}
    return cited | {task.equation for task in tasks}


def _question(
    exercise: Exercise,
    file: str,
    imports: str,
    variant: int | None,
    book: Book,
    derived: set[str | None],
) -> tuple[Question, str]:
    """An exercise as it is handed out, and its solution."""

    def quotable(label: str) -> bool:
        harmless = exercise.kind != "Derive" and label not in derived
        return harmless or label.startswith("def-")

    cells = {"exercise-imports": imports, "exercise": exercise.prompt.source}
    cells |= {tag: cell.source for tag, cell in exercise.parts.items()}
    solution, name, given = cells.pop("solution"), None, {}
    if exercise.written:
        solution = re.sub("</?details>|<summary>.*", "", book.plain(solution, quotable))
    else:
        definition = exercises.find(exercise.id)
        solution, name = exercise.solution, exercise.answer_name
        given = definition.given(variant)
        if variant is not None and definition.vary:
            solution = substitute(solution, given)
            for tag in {"exercise-imports", "exercise", "setup", "answer"} & set(cells):
                cells[tag] = substitute(cells[tag], given)
            cells["check"] = exercise.check_of_variant(variant)
    for tag in {"exercise", "hints"} & set(cells):
        cells[tag] = book.plain(cells[tag], quotable)
    # The id is in the text too, for editors that drop metadata.
    cells["exercise"] = cells["exercise"].replace(
        " min\n", f" min · `{exercise.id}`\n", 1
    )
    question = Question(
        exercise.id, exercise.title, exercise.points, file, name, freeze(given), cells
    )
    return question, solution.strip()


def _notebook(
    assignment: Assignment, title: str, questions: list[Question]
) -> NotebookNode:
    """Built from text alone, so that no output or metadata of the chapter follows."""

    def cell(id: str, tag: str, source: str, prose: bool = False) -> NotebookNode:
        new = new_markdown_cell if prose else new_code_cell
        return new(source, id=id, metadata={"tags": [tag]})

    opening = INTRODUCTION.format(name=assignment.name, title=title)
    cells = [
        cell("introduction", "introduction", opening, prose=True),
        cell("imports", "exercise-imports", questions[0].cells["exercise-imports"]),
    ]
    for question in questions:
        prose = ["exercise", "hints", *([] if question.name else ["answer"])]
        cells += [
            cell(f"{question.id}-{tag}", tag, source, tag in prose)
            for tag, source in question.cells.items()
            if tag != "exercise-imports"
        ]
    if ids := "".join(f'    "{q.id}",\n' for q in questions if q.name):
        cells.append(cell("progress", "progress", f"progress(\n{ids})"))
    stamp = {"assignment": assignment.name, "variant": assignment.variant}
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return new_notebook(cells=cells, metadata=metadata | {"pgcourse": stamp})


def _write(assignment: Assignment, files: dict[str, NotebookNode], out: Path) -> None:
    """Fill a folder beside `out` and rename it, so that a failure leaves nothing."""
    out.resolve().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.resolve().parent) as scratch:
        draft = Path(scratch, "draft")
        for file, notebook in files.items():
            (draft / file).parent.mkdir(parents=True, exist_ok=True)
            nbformat.write(notebook, draft / file)
        assignment.save(draft)
        if out.exists():
            out.rmdir()
        draft.rename(out)
