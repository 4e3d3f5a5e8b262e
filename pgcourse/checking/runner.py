"""Run a student's answer on given inputs, and report what happened as plain data."""

import contextlib
import copy
import ctypes
import io
import numbers
import sys
import sysconfig
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

MAX_NUMBERS = 100_000  # in one result
TOO_LARGE = "The result is far larger than the one asked for."
NOT_THE_STUDENTS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *(str(Path(__file__).parents[2] / name) for name in ("pgutils", "pgcourse")),
    "<frozen",
)


@dataclass
class Job:
    """What to do with an answer. It can be pickled, and holds no expected result."""

    form: str  # "value", "formula" or "function"
    cases: list[dict[str, Any]] = field(default_factory=lambda: [{}])
    symbols: tuple[str, ...] = ()  # those that a formula may use
    library: tuple[str, ...] = ()  # functions that would do the exercise for you
    repeat: int = 0  # if not 0, call this many times on each case
    seconds: float = 3.0  # of processor time, so that a busy machine changes nothing


class Recorder:
    """An environment that notes each step, so that an oracle can replay the episode."""

    def __init__(self, env: Any) -> None:
        self.env, self.max_steps, self.n_actions = env, env.max_steps, env.n_actions
        self.log: list[Any] = []  # the first state, then (s, a, s′, r, terminated)s

    def reset(self, rng: Any) -> Any:
        self.log = [self.env.reset(rng)]
        return self.log[0]

    def step(self, s: Any, a: Any, rng: Any) -> Any:
        if self.truncated(len(self.log) - 1):
            raise ValueError("step was called after the episode had been cut off")
        outcome = self.env.step(s, a, rng)
        self.log.append((s, a, *outcome))
        return outcome

    def truncated(self, t: int) -> bool:
        return bool(self.env.truncated(t))


class Unusable(Exception):
    """The answer is not the kind of thing that was asked for."""


class OutOfTime(BaseException):
    """Not an Exception, so that the student's own `except Exception` lets it by."""


def observe(answer: Any, job: Job) -> dict[str, Any]:
    """Try `answer` on each case. The result survives a round trip through JSON.

    It has "outputs", one for each case: a "value" and the arguments "after" the call,
    or an "error". In their place it may have "unattempted", "unusable" or "timeout".
    """
    if answer is ... or answer is NotImplemented:
        return {"unattempted": True}
    used: list[str] = []
    try:
        with _quiet(), _time_limit(job.seconds):
            outputs = [_try(answer, job, case, used) for case in job.cases]
    except NotImplementedError:
        return {"unattempted": True}
    except Unusable as error:
        return {"unusable": str(error)}
    except OutOfTime as error:
        return {"timeout": students_line(error)}
    except Exception as error:  # from a value or a formula: `_try` catches a call's
        return {"unusable": f"It could not be evaluated: {describe(error)}"}
    return {"outputs": outputs, "library": used[0] if used else None}


def _try(
    answer: Any, job: Job, case: dict[str, Any], used: list[str]
) -> dict[str, Any]:
    if job.form == "value":
        return {"value": plain(answer)}
    if job.form == "formula":
        return {"value": plain(evaluate(answer, case, job.symbols))}
    if not callable(answer):
        raise Unusable("Give `check` the function itself: its name, with no brackets.")
    arguments = copy.deepcopy(case)
    try:
        with _watch(job.library, used):
            value = answer(*arguments.values())
        if job.repeat:
            value = [value] + [
                answer(*arguments.values()) for _ in range(job.repeat - 1)
            ]
        value = plain(value)
    except (NotImplementedError, Unusable):
        raise
    except (Exception, SystemExit) as error:
        return {"error": describe(error), "line": students_line(error)}
    after = {
        name: plain(thing.log if isinstance(thing, Recorder) else thing)
        for name, thing in arguments.items()
        if isinstance(thing, Recorder | np.ndarray | list)
    }
    return {"value": value, "after": after}


def evaluate(formula: Any, values: dict[str, Any], allowed: tuple[str, ...]) -> Any:
    """A SymPy expression, or a list or matrix of them, at the named values."""
    import sympy

    if isinstance(formula, np.ndarray):
        formula = formula.tolist()  # one with no axes cannot be iterated over
    if isinstance(formula, list | tuple | sympy.MatrixBase):
        return [evaluate(part, values, allowed) for part in formula]
    if formula is None or formula is ... or isinstance(formula, numbers.Real):
        return formula
    if not isinstance(formula, sympy.Expr):
        kind = type(formula).__name__
        raise Unusable(f"The answer should be a SymPy expression, but it is a {kind}.")
    formula = formula.doit()
    found = {symbol: str(symbol) for symbol in formula.free_symbols}
    unknown = set(found.values()) - set(allowed)
    unknown |= {str(f) for f in formula.atoms(sympy.core.function.AppliedUndef)}
    if unknown:
        raise Unusable(
            f"Your expression has {', '.join(sorted(unknown))} in it. "
            f"Write it with {', '.join(allowed)} only."
        )
    value = formula.subs({s: values[name] for s, name in found.items()}).evalf(20)
    return float(value) if value.is_extended_real else float("nan")


def plain(value: Any) -> Any:
    """`value` as None, a string, a float, or nested lists of those."""
    left = MAX_NUMBERS

    def convert(thing: Any, depth: int) -> Any:
        nonlocal left
        left -= 1
        if left < 0 or depth > 8:
            raise Unusable(TOO_LARGE)
        if thing is ...:
            raise NotImplementedError
        if thing is None or isinstance(thing, str):
            return thing and thing[:200]
        if isinstance(thing, np.ndarray) and thing.size > left:
            raise Unusable(TOO_LARGE)
        if hasattr(thing, "tolist"):  # an array, a SymPy matrix, a tensor, a series
            thing = thing.tolist()
        if not isinstance(thing, dict | bytes) and hasattr(thing, "__iter__"):
            return [convert(part, depth + 1) for part in thing]
        try:
            return float(thing)
        except (TypeError, ValueError, OverflowError):
            kind = type(thing).__name__
            raise Unusable(f"The result should be numbers, but has a {kind}.") from None

    return convert(value, 0)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]


def students_line(error: BaseException) -> str:
    """The last line of the student's own that was running."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame
        for frame in frames
        if not frame.filename.startswith(NOT_THE_STUDENTS)
        and not frame.filename.endswith(".pyx")  # compiled parts of NumPy
    ]
    if not own:
        return ""
    return f"line {own[-1].lineno}, in {own[-1].name}: {own[-1].line}"[:300]


@contextlib.contextmanager
def _watch(library: tuple[str, ...], used: list[str]) -> Iterator[None]:
    """Note any call to a function whose dotted name starts with one in `library`."""

    def notice(frame: Any, event: str, argument: Any) -> None:
        if event == "call":
            name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"
            if name.startswith(library):
                used.append(name)

    before = sys.getprofile()
    sys.setprofile(notice if library and not used else before)
    try:
        yield
    finally:
        sys.setprofile(before)


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        contextlib.redirect_stdout(_Sink()),
        contextlib.redirect_stderr(_Sink()),
    ):
        yield


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Raise OutOfTime in this thread. Unlike an alarm signal, it works on Windows."""
    thread, done = ctypes.c_ulong(threading.get_ident()), threading.Event()
    cpu, wall = time.process_time() + seconds, time.monotonic() + 20 * seconds

    def watch() -> None:
        while not done.wait(0.05):  # again and again, in case a bare except eats it
            if time.process_time() > cpu or time.monotonic() > wall:
                error = ctypes.py_object(OutOfTime)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
