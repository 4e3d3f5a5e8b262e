"""Play one episode, and add up its rewards."""

from typing import Any

import numpy as np

from . import validate
from .compiling import compilable
from .vectors import Array, Rng


@compilable
def generate_episode(
    env: Any, policy: Any, theta: Array, rng: Rng
) -> tuple[list[Any], Any, bool]:
    """The steps (S_t, A_t, R_{t+1}), the last state, and whether it is terminal."""
    steps = []
    S = env.reset(rng)
    while True:
        A = policy.sample(theta, S, rng)
        S_next, R, terminated = env.step(S, A, rng)
        steps.append((S, A, R))
        if terminated or env.truncated(len(steps)):
            return steps, S_next, terminated
        S = S_next


@compilable
def returns_of(steps: list[Any], gamma: float) -> Array:
    """G_t = R_{t+1} + γ·G_{t+1} for each step, from the last to the first."""
    G = np.empty(len(steps))
    later = 0.0
    for t in range(len(steps) - 1, -1, -1):
        later = G[t] = steps[t][2] + gamma * later
    return G


@compilable
def summary(steps: list[Any], terminated: bool) -> tuple[float, int, bool]:
    """What a learner reports of an episode: total reward, length, and how it ended."""
    total = 0.0
    for t in range(len(steps)):
        total += steps[t][2]
    return total, len(steps), terminated


def discounted_returns(rewards: Any, gamma: float) -> Array:
    """The returns G_0, …, G_{T−1} of an episode with rewards R_1, …, R_T."""
    rewards = validate.array("rewards", rewards, (np.size(rewards),))
    gamma = validate.number("gamma", gamma, 0, 1)
    return returns_of([(None, None, R) for R in rewards], gamma)
