"""What a chapter's definitions import: the kinds of task, and shared helpers.

The helpers use nothing from pgutils, so that an oracle does not repeat its faults.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..checking.learner import Learner
from ..checking.sampler import Sampler
from ..checking.tasks import Choice, Edge, Formula, Function, Mistake, Number
from . import Code, exercise

__all__ = [
    "Array", "Choice", "Code", "Edge", "Formula", "Function", "Learner", "Mistake",
    "Number", "Rng", "Sampler", "applied", "derivative", "discounts", "exercise",
    "gaussian_scores", "returns_to_go", "uniform",
]  # fmt: skip

Array = Any
Rng = np.random.Generator


def derivative(f: Callable[[Any], Any], at: Any, h: float = 1e-4) -> Any:
    """The derivative or gradient of f by finite differences, good to about 1e-10."""
    at = np.asarray(at, dtype=float)
    slopes = [
        (8 * (f(at + e) - f(at - e)) - (f(at + 2 * e) - f(at - 2 * e))) / (12 * h)
        for e in h * np.eye(at.size).reshape(at.size, *at.shape)
    ]
    return np.reshape(slopes, at.shape)


def discounts(r: Array, gamma: float) -> Array:
    """γ^t for each reward in `r`."""
    return gamma ** np.arange(len(r))


def returns_to_go(r: Array, gamma: float) -> Array:
    """Each G_t from its definition, with no recursion."""
    return np.array([discounts(r[t:], gamma) @ r[t:] for t in range(len(r))])


def gaussian_scores(actions: Array, mu: float, sigma: float) -> Array:
    """A row for each action: the slopes of its log-density in μ and in ln σ."""

    def log_density(a: float, theta: Array) -> Array:
        return -((a - theta[0]) ** 2) / (2 * np.exp(2 * theta[1])) - theta[1]

    at = [mu, np.log(sigma)]
    return np.array([derivative(partial(log_density, a), at) for a in actions])


def uniform(rng: Rng, low: float, high: float, size: Any = None) -> Any:
    """Random inputs with two decimals, so that a failing case is easy to redo."""
    if size is None:
        return round(rng.uniform(low, high), 2)
    return np.round(rng.uniform(low, high, size), 2)


def applied(
    use: Callable[[Any], Any], mistakes: Iterable[Mistake], remark: str = ""
) -> list[Mistake]:
    """Mistakes in a part that several exercises share, as mistakes in one of them.

    `use` makes a whole answer from the part. `remark` ends each message.
    """
    return [
        replace(mistake, wrong=use(mistake.wrong), message=mistake.message + remark)
        for mistake in mistakes
    ]
