"""Advantage estimates for recorded steps, from rewards and a critic's values.

The arrays have one shape. Time is axis 0, with episodes laid end to end, and any
further axes are parallel environments. For the step from S_t:

    rewards[t]       R_{t+1}
    values[t]        v̂(S_t)
    next_values[t]   v̂ of the state that the step really led to, before any reset
    terminated[t]    that state is terminal, so it is worth 0 whatever the critic says
    truncated[t]     the episode was cut off there, so the critic stands in for the rest

The end of the arrays is a cut-off too. Add `values` to a result for a critic's targets.
"""

from typing import Any

import numpy as np

from . import validate
from .vectors import Array


def gae(
    rewards: Any, values: Any, next_values: Any, terminated: Any, truncated: Any,
    gamma: float, lam: float,
) -> Array:  # fmt: skip
    """The generalised advantage estimate Σ_k (γλ)^k·δ_{t+k}, within each episode."""
    R, v, v_next, last = _in_a_row(rewards, values, next_values, terminated, truncated)
    gamma = validate.number("gamma", gamma, 0, 1)
    lam = validate.number("lam", lam, 0, 1)
    delta = R + gamma * v_next - v
    advantages = discounted_sums(delta, gamma * lam, last)
    return advantages.reshape(np.shape(rewards), order="F")


def n_step(
    rewards: Any, values: Any, next_values: Any, terminated: Any, truncated: Any,
    gamma: float, n: int,
) -> Array:  # fmt: skip
    """R_{t+1} + … + γ^{n−1}·R_{t+n} + γ^n·v̂(S_{t+n}) − v̂(S_t).

    Fewer than n steps are used where the episode ends sooner.
    """
    R, v, v_next, last = _in_a_row(rewards, values, next_values, terminated, truncated)
    gamma, n = validate.number("gamma", gamma, 0, 1), validate.count("n", n)
    t, ends = np.arange(len(R)), np.flatnonzero(last)
    final = np.minimum(t + min(n, len(R)) - 1, ends[np.searchsorted(ends, t)])
    G = discounted_sums(R, gamma, last)
    # Swap the part of the return that follows the final step for the critic's value.
    swap = v_next - np.where(last, 0, np.roll(G, -1))
    advantages = G + gamma ** (final + 1 - t) * swap[final] - v
    return advantages.reshape(np.shape(rewards), order="F")


def discounted_sums(values: Array, decay: float, last: Array) -> Array:
    """y_t = values_t + decay·y_{t+1}, within each of many episodes laid end to end.

    `last` marks each episode's last step. The recursion is a banded linear system,
    and solving that spares a loop in plain Python over a million steps.
    """
    from scipy.linalg import solve_banded

    above = np.roll(np.where(last, 0.0, -decay), 1)
    return solve_banded((0, 1), [above, np.ones(len(values))], values)


def normalise(values: Any, axis: int = -1) -> Array:
    """Shift and scale `values` to mean 0 and deviation 1. Equal values become 0."""
    values = validate.array("values", values)
    # Dividing by a power of 2 is exact, and keeps the squares from overflowing.
    values = np.ldexp(values, -np.frexp(abs(values).max(axis, keepdims=True))[1])
    # Measured from one of the values, equal ones cancel with no rounding error.
    values = values - values.max(axis, keepdims=True)
    spread = values.std(axis, keepdims=True)
    return (values - values.mean(axis, keepdims=True)) / np.where(spread > 0, spread, 1)


def _in_a_row(*arrays: Any) -> tuple[Array, Array, Array, Array]:
    """R, v̂, the next v̂ and each episode's last step, one environment after another."""
    shape = validate.array("rewards", arrays[0]).shape
    if not shape or 0 in shape:
        raise ValueError("rewards must be an array of at least one step")
    names = ("rewards", "values", "next_values", "terminated", "truncated")
    R, v, v_next, terminated, truncated = (
        validate.array(name, array, shape).ravel("F")
        for name, array in zip(names, arrays, strict=True)
    )
    if any((flags * (1 - flags)).any() for flags in (terminated, truncated)):
        raise ValueError("terminated and truncated must hold only True and False")
    last = terminated + truncated > 0
    last[shape[0] - 1 :: shape[0]] = True
    return R, v, v_next * (1 - terminated), last
