"""The vector operations that linear policies and critics are made of."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rng = np.random.Generator


def dot(theta: Array, x: Any, start: int) -> float:
    """The dot product of x with the block of θ that begins at `start`."""
    return float(theta[start : start + len(x)].dot(x))


def add(theta: Array, c: float, x: Array) -> None:
    """θ ← θ + c·x, in place."""
    theta += c * np.asarray(x)


def put(out: Array, c: float, x: Any, start: int) -> None:
    """Set the block of `out` that begins at `start` to c·x."""
    out[start : start + len(x)] = c * x


def blank(owner: Any) -> Array:
    """Room for `owner.size` numbers, for one of its methods to fill in and return.

    Compiled code reuses one vector for each owner, so a rule uses a result at once.
    """
    return np.empty(owner.size)


def blank_list(owner: Any) -> Any:
    """The same as a list, which plain Python fills faster, one number at a time."""
    return [0.0] * owner.size


def zeros(owner: Any) -> Array:
    """The same, already filled with zeros."""
    return np.zeros(owner.size)
