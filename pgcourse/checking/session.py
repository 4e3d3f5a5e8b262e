"""`check` and `progress`: what a student calls in a notebook."""

import html
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display

from .. import exercises
from .runner import observe
from .verdict import HEADINGS, Verdict

_latest: dict[str, Verdict] = {}


def check(exercise: str, answer: Any, *, variant: int | None = None) -> Verdict:
    """Judge `answer`, and say what is wrong with it. The verdict is true if correct.

    `variant` is set in an assignment whose numbers differ from the book's.
    """
    try:
        task = exercises.find(exercise).task(variant)
    except exercises.UnknownExercise as error:
        verdict = Verdict("unknown", str(error))
    else:
        job = task.job()
        verdict = _latest[exercise] = task.judge(job, observe(answer, job))
    linked = bool(verdict.equation) and _in_its_chapter(exercise)
    _show(repr(verdict), verdict.html(linked))
    return verdict


def progress(*which: int | str) -> None:
    """Sum up the latest checks of the given chapters (numbers) or exercises (ids)."""
    ids = [
        name
        for part in which
        for name in (exercises.of_chapter(part) if isinstance(part, int) else [part])
    ]
    verdicts = {name: _latest.get(name, Verdict("unattempted")) for name in ids}
    title = f"{sum(map(bool, verdicts.values()))} of {len(ids)} exercises solved"
    lines = []
    for name, verdict in verdicts.items():
        mark, heading = HEADINGS[verdict.status]
        lines.append(f"{mark} {name}: {heading.lower()}")
    items = "<br>".join(map(html.escape, lines))
    _show("\n".join([title, *lines]), f"<p><strong>{title}</strong><br>{items}</p>")


def _in_its_chapter(exercise: str) -> bool:
    """A kernel runs in its notebook's folder, and an assignment's has no chapters."""
    return any(Path().glob(f"{exercises.chapter_of(exercise):02}-*.ipynb"))


def _show(text: str, markup: str) -> None:
    if get_ipython():
        display({"text/plain": text, "text/html": markup}, raw=True)
    else:
        print(text)
