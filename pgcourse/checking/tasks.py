"""The kinds of answer that can be checked, and how each is judged."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from .comparing import close, leaves, numeric, shape, show, show_case
from .runner import Job, evaluate, observe, plain
from .verdict import Verdict

Case = dict[str, Any]
Output = dict[str, Any]  # what `observe` saw of one case
Trial = tuple[Case, Output]

ROUNDING = 0.005  # a Number's relative tolerance: three significant figures
FALSE_FAILURE = 1e-7  # the most often that a statistical check fails a right answer
NOT_FINITE = "The result has NaN or infinity: look for 0/0, ln 0 or overflow."


class Edge(dict[str, Any]):
    """A case at the edge of what is possible. Failing only these earns half marks."""


@dataclass
class Mistake:
    """A likely wrong answer, in the same form as the task's `right` one."""

    name: str  # a few words, for the class report
    wrong: Any
    message: str  # says what was seen, without giving the answer
    equation: str | None = None  # if it differs from the task's


@dataclass
class Task:
    """An oracle, the mistakes that are known, and the inputs to compare them on."""

    right: Any
    _: KW_ONLY
    mistakes: Sequence[Mistake] = ()
    equation: str | None = None  # the label that diagnoses point to
    praise: str = ""  # a remark for a correct answer
    also_right: Sequence[Any] = ()  # where the text allows another reading
    planted: Any = None  # in find-the-bug, what the untouched code does

    def job(self, seed: int = 0) -> Job:
        """The inputs. Students see seed 0; the grader uses another."""
        return Job("value")

    def result(self, oracle: Any, case: Case, output: Output) -> Any:
        """What `oracle` gives on `case`, as plain data."""
        return plain(oracle)

    def agrees(self, oracle: Any, case: Case, output: Output) -> bool:
        return close(output["value"], self.result(oracle, case, output))

    def imitate(self, oracle: Any, job: Job) -> dict[str, Any]:
        """What would be seen of a student whose answer was `oracle`."""
        return observe(oracle, replace(job, library=()))

    def misconduct(self, case: Case, output: Output) -> Verdict | None:
        """Whatever is wrong with a call, apart from its result."""
        return None

    def judge(self, job: Job, seen: dict[str, Any]) -> Verdict:
        if "outputs" not in seen:
            return _unfinished(seen, job)
        if seen["library"]:
            message = (
                f"This calls `{seen['library']}`, which does the exercise for you."
            )
            return Verdict("review", message, "calls the library")
        trials = list(zip(job.cases, seen["outputs"], strict=True))
        ordinary = [trial for trial in trials if not isinstance(trial[0], Edge)]
        for case, output in trials:
            verdict = None if "error" in output else self.misconduct(case, output)
            if verdict is not None:
                return verdict

        def fits(oracle: Any, among: list[Trial]) -> bool:
            return not any(self._fails(oracle, *trial) for trial in among)

        rights = [self.right, *self.also_right]
        if any(fits(right, trials) for right in rights):
            return Verdict("correct", self.praise)
        nearly = [right for right in rights if fits(right, ordinary)]
        # An answer may have a second fault at the edges, which would hide its first.
        telling = trials if nearly else ordinary
        if self.planted is not None and fits(self.planted, telling):
            return Verdict(
                "unattempted", "The code still behaves as it was handed out."
            )
        for mistake in self.mistakes:
            if fits(mistake.wrong, telling):
                equation = mistake.equation or self.equation
                verdict = Verdict("wrong", mistake.message, mistake.name, equation)
                break
        else:
            right = (nearly or rights)[0]
            failed = [trial for trial in telling if self._fails(right, *trial)]
            verdict = self.explain(right, *min(failed, key=self.size))
        if nearly:
            message = f"Only the edge cases fail. {verdict.message}"
            return replace(verdict, status="partial", message=message)
        return verdict

    def _fails(self, oracle: Any, case: Case, output: Output) -> bool:
        with np.errstate(all="ignore"):
            return "error" in output or not self.agrees(oracle, case, output)

    def size(self, trial: Trial) -> int:
        """Of the trials that fail, the smallest is shown, or among equals the first."""
        return 0

    def explain(self, right: Any, case: Case, output: Output) -> Verdict:
        """The verdict on a mistake that is not among the known ones."""
        given = self.show_inputs(case, output)
        if "error" in output:
            detail = "\n".join(filter(None, [output["line"], given]))
            return Verdict(
                "error", f"It raised {output['error']}", "exception", None, detail
            )
        found, expected = output["value"], self.result(right, case, output)
        if any(leaf is None for leaf in leaves(found)):
            name, message = "None", "The result is `None`. Is a `return` missing?"
        elif not numeric(found):
            name, message = "not a number", "The result is text, not numbers."
        elif shape(found) != shape(expected):
            name = "wrong shape"
            message = f"The result has shape {shape(found)}, not {shape(expected)}."
        elif np.isfinite(leaves(expected)).all() > np.isfinite(leaves(found)).all():
            name, message = "NaN or infinity", NOT_FINITE
        else:
            name, message = "other", "The result is not the one expected."
        lines = [given, f"expected: {show(expected)}", f"yours:    {show(found)}"]
        detail = "\n".join(lines) if given else ""  # or it would be the answer itself
        return Verdict("wrong", message, name, self.equation, detail)

    def show_inputs(self, case: Case, output: Output) -> str:
        return show_case(case)


def _unfinished(seen: dict[str, Any], job: Job) -> Verdict:
    if "timeout" in seen:
        message = f"It was stopped after {job.seconds:g} seconds. Is a loop endless?"
        return Verdict("error", message, "endless loop", detail=str(seen["timeout"]))
    if "unusable" in seen:
        return Verdict("wrong", str(seen["unusable"]), "wrong kind of answer")
    return Verdict("unattempted")


class Number(Task):
    """A number, or a list of them, right to three significant figures."""

    def agrees(self, oracle: Any, case: Case, output: Output) -> bool:
        return close(output["value"], plain(oracle), ROUNDING)

    def explain(self, right: Any, case: Case, output: Output) -> Verdict:
        if close(output["value"], plain(right), 10 * ROUNDING):
            message = (
                "It is close. Round only at the end, to three significant figures."
            )
            return Verdict("wrong", message, "too coarse", self.equation)
        return super().explain(right, case, output)


class Choice(Task):
    """A letter. Each wrong letter is a Mistake, whose message explains why."""

    def agrees(self, oracle: Any, case: Case, output: Output) -> bool:
        letters = [str(leaf).strip(" ().").lower() for leaf in leaves(output["value"])]
        return letters == [oracle]

    def explain(self, right: Any, case: Case, output: Output) -> Verdict:
        letters = sorted([self.right, *(mistake.wrong for mistake in self.mistakes)])
        options = ", ".join(f'`"{letter}"`' for letter in letters)
        return Verdict("wrong", f"Answer with one of {options}.", "not an option")


@dataclass(kw_only=True)
class Function(Task):
    """A function, compared with `right` on `cases(rng)`: dicts of its arguments.

    List the smallest case first, since the first to fail is the one shown.
    """

    cases: Callable[[np.random.Generator], Iterable[Case]]
    library: Sequence[str] = ()  # dotted names of pgutils' own versions

    def job(self, seed: int = 0) -> Job:
        cases = list(self.cases(np.random.default_rng(seed)))
        return Job("function", cases, library=tuple(self.library))

    def result(self, oracle: Any, case: Case, output: Output) -> Any:
        try:
            return plain(oracle(*copy.deepcopy(case).values()))
        except (ArithmeticError, LookupError, ValueError):
            if oracle is self.right:
                raise
            return None  # a mistake may fail outright, and then it explains nothing

    def misconduct(self, case: Case, output: Output) -> Verdict | None:
        for name, before in case.items():
            kept = isinstance(before, np.ndarray | list)
            if kept and output["after"][name] != plain(before):
                message = (
                    f"Your function changes its argument `{name}`, which the caller "
                    "still needs. Work on a copy: `+=` and `.reverse()` act in place."
                )
                return Verdict("wrong", message, "changes an argument")
        return None


@dataclass(kw_only=True)
class Formula(Function):
    """A SymPy expression in `symbols`, compared with `right` at points `cases(rng)`.

    `right` is a Python function of each case's values, which may include some that
    the student's formula must do without. A mistake is the text of an expression.
    """

    symbols: str  # separated by spaces

    def job(self, seed: int = 0) -> Job:
        symbols = tuple(self.symbols.split())
        return replace(super().job(seed), form="formula", symbols=symbols)

    def parse(self, text: str) -> Any:
        import sympy

        return sympy.sympify(text, {s: sympy.Symbol(s) for s in self.symbols.split()})

    def result(self, oracle: Any, case: Case, output: Output) -> Any:
        if callable(oracle):
            return super().result(oracle, case, output)
        return plain(evaluate(self.parse(oracle), case, tuple(case)))

    def imitate(self, oracle: Any, job: Job) -> dict[str, Any]:
        if callable(oracle):
            return observe(oracle, replace(job, form="function"))
        return observe(self.parse(oracle), job)

    def misconduct(self, case: Case, output: Output) -> Verdict | None:
        return None  # a formula has no arguments to change

    def show_inputs(self, case: Case, output: Output) -> str:
        return show_case({name: case[name] for name in self.symbols.split()})
