"""Every exercise in the book, taken from its notebook and put to its own check."""

import ast
import functools
import json
import pickle
import pkgutil
import re
import runpy

import nbformat
import pytest

from pgcourse import equations, exercises, markup
from pgcourse.book.project import ROOT
from pgcourse.chapter import PARTS, read_exercises, substitute
from pgcourse.checking.learner import Learner
from pgcourse.checking.runner import observe
from pgcourse.checking.tasks import Choice, Number

PATHS = {int(p.stem[:2]): p for p in sorted(ROOT.glob("chapters/*.ipynb"))[1:]}
NOTEBOOKS = {n: nbformat.read(path, as_version=4) for n, path in PATHS.items()}
BOOK = {n: read_exercises(notebook) for n, notebook in NOTEBOOKS.items()}
ALL = [exercise for found in BOOK.values() for exercise in found]
CHECKED = [exercise for exercise in ALL if not exercise.written]
SEEDS = (0, 1, 2, 2**40 + 3)  # what students see, and some that a grader might use

each_chapter = pytest.mark.parametrize("n", BOOK, ids=lambda n: f"ch{n}-")
each_checked = pytest.mark.parametrize("exercise", CHECKED, ids=lambda e: e.id)


def tagged(n, tag):
    cells = NOTEBOOKS[n].cells
    return [cell.source for cell in cells if tag in cell.metadata.get("tags", ())]


def run(exercise, source, given=None):
    """The answer that `source` gives, with only what an assignment would hold."""
    names = {"__name__": "__main__"}
    setup = exercise.parts["setup"].source if "setup" in exercise.parts else ""
    for code in [*tagged(exercises.chapter_of(exercise.id), "exercise-imports"), setup]:
        exec(substitute(code, given or {}), names)
    exec(source, names)
    return names[exercise.answer_name]


def verdict(task, answer, seed=0):
    """Judged as the grader does it: a pickled job out, and JSON back."""
    job = task.job(seed)
    sent = pickle.dumps(job)
    assert b"pgcourse.exercises" not in sent
    seen = json.loads(json.dumps(observe(answer, pickle.loads(sent))))
    return task.judge(job, seen)


@functools.cache
def other_answers(n):
    return runpy.run_path(ROOT / f"tests/exercises/answers/ch{n:02}.py")["ANSWERS"]


@each_chapter
def test_chapter_has_its_exercises(n):
    ids = [exercise.id for exercise in BOOK[n] if not exercise.written]
    assert len(ids) >= 4
    assert ids == exercises.of_chapter(n)
    assert any(exercises.find(id).vary for id in ids)
    assert len(tagged(n, "exercise-imports")) == 1
    assert tagged(n, "progress") == [f"progress({n})"]


@each_chapter
def test_equation_index_is_current(n):
    labels = [label for label, _ in markup.equations(markup.prose(NOTEBOOKS[n]))]
    numbers = [f"{n}.{i}" for i in range(1, len(labels) + 1)]
    assert [equations.locate(label) for label in labels] == numbers


@pytest.mark.parametrize("exercise", ALL, ids=lambda e: e.id)
def test_cells(exercise):
    assert list(exercise.parts) == [tag for tag in PARTS if tag in exercise.parts]
    assert {"answer", "hints", "solution"} <= set(exercise.parts)
    assert "{dropdown} Hint 2" in exercise.parts["hints"].source
    assert "{dropdown} Worked solution" in exercise.parts["solution"].source
    if exercise.written:
        assert exercise.parts["answer"].cell_type == "markdown"
    else:
        (output,) = exercise.parts["check"].outputs
        assert "Not attempted yet" in output.data["text/plain"]
        assert f'check("{exercise.id}"' in re.sub(
            r"\s", "", exercise.parts["check"].source
        )


@each_checked
def test_published_solution_passes(exercise):
    task, answer = exercises.find(exercise.id).task(), run(exercise, exercise.solution)
    for seed in SEEDS:
        assert verdict(task, answer, seed)


@each_checked
def test_another_right_answer_passes(exercise):
    answer = other_answers(exercises.chapter_of(exercise.id))[exercise.id]
    for seed in SEEDS[:2]:
        assert verdict(exercises.find(exercise.id).task(), answer, seed)


@each_checked
def test_stub_is_not_attempted(exercise):
    stub = run(exercise, exercise.parts["answer"].source)
    for seed in SEEDS[:2]:
        found = verdict(exercises.find(exercise.id).task(), stub, seed)
        assert (found.status, found.credit) == ("unattempted", 0)


@each_checked
def test_each_mistake_has_its_own_diagnosis(exercise):
    task = exercises.find(exercise.id).task()
    assert len(task.mistakes) >= (2 if isinstance(task, Number | Choice) else 3)
    assert len({mistake.message for mistake in task.mistakes}) == len(task.mistakes)
    for seed in SEEDS[:2]:
        job = task.job(seed)
        for mistake in task.mistakes:
            found = task.judge(job, task.imitate(mistake.wrong, job))
            assert found.mistake == mistake.name
            assert mistake.message in repr(found) and not found
            if not isinstance(task, Choice):
                assert "See equation (" in repr(found)


@each_checked
def test_what_a_task_names_exists(exercise):
    """A renamed function would otherwise stop being noticed, with no sign of it."""
    task = exercises.find(exercise.id).task()
    job = task.job()
    for name in job.library:
        assert pkgutil.resolve_name(name.removesuffix("."))
    if isinstance(task, Learner) and "w" in job.cases[0]:
        assert equations.locate(task.critic_equation)


@each_checked
def test_graded_inputs_are_not_the_visible_ones(exercise):
    task = exercises.find(exercise.id).task()
    visible, graded = task.job(0), task.job(1)
    if visible.form == "value":
        assert isinstance(task, Number | Choice)
    else:
        memorised = task.imitate(task.right, visible)
        if len(visible.cases) == len(graded.cases):
            assert not task.judge(graded, memorised)


@pytest.mark.parametrize(
    "exercise", [e for e in CHECKED if exercises.find(e.id).vary], ids=lambda e: e.id
)
def test_variants(exercise):
    definition = exercises.find(exercise.id)
    for name, value in definition.book.items():
        (shown,) = re.findall(rf"(?m)^{name} = (.+)$", exercise.prompt.source)
        assert ast.dump(ast.parse(shown)) == ast.dump(ast.parse(repr(value)))
    for variant in (1, 2, 2027):
        given, task = definition.given(variant), definition.task(variant)
        assert verdict(task, run(exercise, exercise.solution, given), 5).credit == 0
        assert verdict(
            task, run(exercise, substitute(exercise.solution, given), given), 5
        )
        stub = run(exercise, substitute(exercise.parts["answer"].source, given), given)
        assert verdict(task, stub).status == "unattempted"
