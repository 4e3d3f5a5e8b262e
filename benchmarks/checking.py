"""Print how long `check` takes to pass each exercise's printed solution."""

import contextlib
import io
import time
from pathlib import Path

import nbformat

from pgcourse import check
from pgcourse.chapter import read_exercises

for path in sorted(Path(__file__).parents[1].glob("chapters/*.ipynb")):
    notebook, names = nbformat.read(path, 4), {}
    for cell in notebook.cells:
        if "exercise-imports" in cell.metadata.get("tags", ()):
            exec(cell.source, names)
    for exercise in read_exercises(notebook):
        if exercise.written:
            continue
        with contextlib.redirect_stdout(io.StringIO()):
            if "setup" in exercise.parts:
                exec(exercise.parts["setup"].source, names)
            exec(exercise.solution, names)
            start = time.perf_counter()
            verdict = check(exercise.id, names[exercise.answer_name])
        if not verdict:
            raise AssertionError(f"{exercise.id}: {verdict}")
        print(exercise.id, time.perf_counter() - start)
