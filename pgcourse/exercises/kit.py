"""What a chapter's definitions import."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..checking.learner import Learner
from ..checking.sampler import Sampler
from ..checking.tasks import Choice, Edge, Formula, Function, Mistake, Number
from . import Code, exercise

__all__ = [
    "Array", "Choice", "Code", "Edge", "Formula", "Function", "Learner", "Mistake",
    "Number", "Rng", "Sampler", "derivative", "exercise", "uniform",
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


def uniform(rng: Rng, low: float, high: float, size: Any = None) -> Any:
    """Random inputs with two decimals, so that a failing case is easy to redo."""
    return (
        np.round(rng.uniform(low, high, size), 2)
        if size
        else round(rng.uniform(low, high), 2)
    )
