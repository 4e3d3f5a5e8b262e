"""Judge one exercise of one notebook. The oracle stays out here."""

import ast
import re
from dataclasses import replace

from ..assignment.format import Question
from ..checking.runner import Job
from ..checking.tasks import Task
from ..checking.verdict import Verdict
from .layout import Layout
from .plans import Plan, plans
from .sandbox import Run, Sandbox
from .statements import split

MAX_PLANS = 20
MAX_SKIPS = 3  # statements that hang, in one plan
# Errors that the student may not have had on their own machine.
ELSEWHERE = re.compile(
    r"(ModuleNotFound|Import|FileNotFound|Permission|OS|EOF|URL|Connection\w*)Error"
)
# Statements that cannot be an answer under another name.
NO_ANSWER = re.compile(
    r"import |from |(def )?(check|progress|get_ipython)\(|print\('[^'\d]*'\)$"
)
# For each `Run.ending`, the mistake's name and the message.
ENDINGS = {
    "time": ("endless loop", "It ran past the time limit. Is a loop endless?"),
    "memory": ("out of memory", "It ran out of memory."),
    "exit": ("exits Python", "It made Python exit, as `sys.exit` or `os._exit` do."),
    "crash": ("crash", "It crashed Python."),
    "threads": ("too many threads", "It started too many threads."),
    "output": ("too much output", "Its results are far too large."),
    "idle": ("waits for ever", "It stood waiting for something, and was stopped."),
}


def review(message: str, name: str) -> Verdict:
    return Verdict("review", message, name)


def judge(q: Question, task: Task, job: Job, layout: Layout, box: Sandbox) -> Verdict:
    """The best reading counts, unless that would reward guessing."""
    tried: set[tuple[str, ...]] = set()
    first: Plan | None = None  # the likeliest reading that gives an answer
    best = Verdict("unattempted")
    for plan in plans(layout, q):
        texts = tuple(dict.fromkeys(s.text for s in plan.statements[::-1]))
        if texts in tried or len(tried) == MAX_PLANS:
            continue
        tried.add(texts)
        verdict = _follow(plan, task, job, box)
        if verdict.status == "unattempted":
            continue
        first = first or plan
        if verdict.credit > best.credit or best.status == "unattempted":
            best = verdict
            if job.form == "value" and plan.version is not first.version:
                message = f"Cells give `{q.name}` different values, and one is right."
                return review(message, "several answers")
        if best.status == "correct":
            return best
    if best.status == "unattempted":
        return _nothing_found(q, layout)
    if not best.credit and best.status != "review" and layout.passed(q):
        message = f"The saved check passed, but the saved code fails. {best.message}"
        return replace(best, status="review", message=message)
    return best


def _nothing_found(q: Question, layout: Layout) -> Verdict:
    """Tell an exercise left blank from one whose answer may have been overlooked."""
    if layout.versions(q):
        return Verdict("unattempted")
    code = [text for tag, text in q.cells.items() if tag not in ("exercise", "hints")]
    handed, added = {s.text for text in code for s in split(text)}, layout.added(q)
    texts = {s.text for cell in added if cell.is_code for s in cell.statements}
    work = [text for text in texts - handed if not NO_ANSWER.match(text)]
    prose = [cell.source for cell in added if not cell.is_code]
    work += [x for x in prose if f"`{q.id}`" not in x and "<details>" not in x]
    if work:
        message = f"`{q.name}` has not been set, but other work may be an answer."
        return review(message, "answer not found")
    if layout.has_stub(q) or texts & {s.text for s in split(q.cells["answer"])}:
        return Verdict("unattempted")
    if texts:
        return Verdict("wrong", f"No cell defines `{q.name}`.", "no answer")
    return review(f"No cell defines `{q.name}`.", "answer not found")


def _follow(plan: Plan, task: Task, job: Job, box: Sandbox) -> Verdict:
    """Run a plan. A statement that hangs is left out, if it is not the answer's own."""
    broken = [s for s in plan.statements if s.error]
    statements = [s for s in plan.statements if not s.error]
    cause = None  # what to say if the answer then fails
    for statement in broken:
        error, _, line = statement.error.partition("\n")
        cause = Verdict("error", f"It has a {error}", "syntax error", None, line)
        if statement in plan.own:
            return cause
    for _ in range(MAX_SKIPS + 1):
        run = box.run([s.runnable for s in statements], plan.name, job)
        if run.seen is not None:
            break
        mistake, message = ENDINGS.get(run.ending, ENDINGS["crash"])
        status = "review" if run.ending == "idle" else "error"
        if run.at is None:
            return Verdict(status, message, mistake)
        culprit = statements[run.at]
        verdict = Verdict(status, message, mistake, None, culprit.text[:200])
        only_slow = run.ending == "time" and not isinstance(culprit.node, ast.While)
        if culprit in plan.own and not only_slow:
            return verdict
        if culprit in plan.needed or plan.version is None:
            cause = replace(verdict, status="review")
        statements = [s for s in statements if s is not culprit]
    else:
        return replace(verdict, status="review")

    verdict = _compare(task, job, run)
    if verdict.status == "correct":
        return verdict
    failures = [
        failure
        for i, failure in run.failures.items()
        if i in range(len(statements)) and statements[i] in plan.needed
    ]
    return _blame(verdict, cause, failures, plan)


def _blame(
    verdict: Verdict, cause: Verdict | None, failures: list[tuple[str, str]], plan: Plan
) -> Verdict:
    """An answer may fail only because a statement above it was left out, or raised."""
    if cause is not None and cause.status == "review":
        return cause
    raised = verdict.message.removeprefix("It raised "), verdict.detail
    for error, line in [*failures, raised]:
        if ELSEWHERE.match(error):
            message = f"It needs something that the grader does not have. {error}"
            return Verdict("review", message, "works only elsewhere", None, line)
    if verdict.status == "unattempted" or "NameError" in verdict.message:
        if cause is not None:
            return cause
        for error, line in failures:
            if not error.startswith("NotImplementedError") and plan.version:
                return Verdict("error", f"It raised {error}", "exception", None, line)
    return verdict


def _compare(task: Task, job: Job, run: Run) -> Verdict:
    try:
        verdict = task.judge(job, run.seen or {})
    except Exception:  # the data came from a process that the student's code ran in
        return review("Its results could not be read.", "unreadable results")
    return replace(
        verdict, message=verdict.message[:1000], detail=verdict.detail[:3000]
    )
