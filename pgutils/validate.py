"""Turn bad input into a one-line error that names the cause."""

import functools
import math
import textwrap
from numbers import Integral, Real
from typing import Any, cast

import numpy as np

from .compiling import Function
from .vectors import Array

MAX_STEPS = 10_000_000  # an episode is held in memory, and cannot be interrupted
MAX_STATES = 2000  # of a bandit or gridworld, whose tables grow as the square


class NotFinite(ValueError):
    """NaN or infinity where a number is needed. During training, that is divergence."""


def count(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """`value` as an int, if it is a whole number from `least` to `most`."""
    whole = isinstance(value, Real) and float(value).is_integer()
    if not whole or isinstance(value, bool) or value < least:
        raise ValueError(f"{name} must be a whole number ≥ {least}, not {brief(value)}")
    if value > most:
        raise ValueError(f"{name} can be at most {most:,}, not {value}")
    return int(value)


def number(name: str, value: Any, low: float = 0.0, high: float = math.inf) -> float:
    """`value` as a float, if it is finite and lies in [low, high]."""
    if not isinstance(value, float | Real):
        raise ValueError(f"{name} must be a number, not a {type(value).__name__}")
    if not math.isfinite(value):
        raise NotFinite(f"{name} must be a finite number, not {value}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must lie in [{low:g}, {high:g}], not {value}")
    return float(value)


def array(name: str, value: Any, shape: tuple[int, ...] | None = None) -> Array:
    """A read-only copy of `value`, if it is finite and has the given shape."""
    try:
        result = np.array(value, dtype=float, order="C")
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a rectangular array of numbers") from None
    if shape is not None and result.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {result.shape}")
    result.flags.writeable = False
    return finite(name, result)


def probabilities(name: str, p: Array) -> None:
    """Require each row of `p`, along its last axis, to be a distribution."""
    if (p < 0).any():
        raise ValueError(f"{name} contains a negative probability")
    for index in np.argwhere(~(abs(np.atleast_1d(p.sum(-1)) - 1) <= 1e-6)):
        row = [int(i) for i in index[: p.ndim - 1]]
        total = p[tuple(row)].sum()
        raise ValueError(f"{name}{row or ''} sums to {total:.7g}, not 1")


def index(name: str, value: Any, n: int) -> int:
    """`value` as an int, if it is one of 0, …, n − 1."""
    if not isinstance(value, (int, Integral, np.bool_)) or not 0 <= int(value) < n:
        shown = brief(value)
        raise ValueError(f"{name} must be an integer from 0 to {n - 1}, not {shown}")
    return int(value)


def brief(value: Any) -> str:
    return textwrap.shorten(repr(value) if isinstance(value, str) else str(value), 70)


def instance(name: str, value: Any, *methods: str) -> None:
    """Require an object, and not its class, that has these methods."""
    if isinstance(value, type):
        raise ValueError(f"{value.__name__} is a class: pass {value.__name__}(…)")
    for method in methods:
        if not hasattr(value, method):
            raise ValueError(f"{name} ({type(value).__name__}) has no method {method}")


def parameters(name: str, value: Any, owner: Any) -> Array:
    """`value` as a flat array of the length that the policy or critic needs."""
    vector = np.asarray(value, dtype=float)
    size = getattr(owner, "size", vector.size)
    if vector.size != size or vector.ndim != 1:
        found = f"length {vector.size}" if vector.ndim == 1 else f"shape {vector.shape}"
        kind = type(owner).__name__
        raise ValueError(f"{name} has {found}, but {kind} needs a flat array of {size}")
    return finite(name, vector)


def finite(name: str, vector: Array) -> Array:
    """`vector` itself, if it holds no NaN or infinity."""
    if 0 in np.isfinite(vector).tobytes():  # on a short vector, quicker than .all()
        raise NotFinite(f"{name} contains NaN or infinity")
    return vector


def checked(method: Function) -> Function:
    """Check the parameters and action given to a method of a policy or critic.

    Compiled code skips this: the learners check once, before they start.
    """
    names = method.__code__.co_varnames[1 : method.__code__.co_argcount]
    takes_action = "a" in names

    @functools.wraps(method)
    def wrapper(self: Any, *args: Any, **named: Any) -> Any:
        if named:
            args += tuple(named.pop(n) for n in names[len(args) :] if n in named)
        if len(args) != len(names) or named:
            raise TypeError(f"{method.__name__} takes ({', '.join(names)})")
        theta = parameters(names[0], args[0], self)
        if takes_action:
            return method(self, theta, args[1], action(args[2], self.n_actions))
        return method(self, theta, *args[1:])

    return cast(Function, wrapper)


def action(a: Any, n_actions: int | None) -> Any:
    """`a` as an index below `n_actions`, or as a real number if that is None."""
    if n_actions is not None:
        return index("the action", a, n_actions)
    value = a if isinstance(a, float) or np.size(a) != 1 else np.ravel(a)[0]
    return number("the action", value, -math.inf)
