"""The results of training: one row for each seed."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import plots
from .actor import Actor
from .environments.adapter import to_space
from .network import Network
from .vectors import Array


class DivergenceWarning(RuntimeWarning):
    """Some seed's parameters or rewards overflowed."""


@dataclass(repr=False, eq=False)
class Run:
    """What happened on each seed. A seed's records are NaN from where it diverged."""

    env: Any
    policy: Any
    seeds: list[int]
    returns: Array  # (seeds, episodes), undiscounted
    lengths: Array  # (seeds, episodes), in steps
    truncated: Array  # (seeds, episodes): was the episode cut off?
    checkpoints: Array  # up to 101 episode counts, from 0 to the last
    theta_history: Array  # (seeds, checkpoints, d)
    w_history: Array  # (seeds, checkpoints, size of w)

    @property
    def theta(self) -> Array:
        """The final θ, (seeds, d)."""
        return self.theta_history[:, -1]

    @property
    def w(self) -> Array:
        """The final weights of the baseline or critic, (seeds, size of w)."""
        return self.w_history[:, -1]

    @property
    def diverged(self) -> Array:
        """For each seed: did its parameters or rewards overflow?"""
        return np.isnan(self.returns[:, -1])

    @cached_property
    def collapsed(self) -> Array:
        """For each seed: has it ended up nearly deterministic, and failing?

        Failing means that its latest episodes earned clearly less than the run's first
        ten, or that most of its last ten were cut off with nothing earned. Nearly
        deterministic means that it gives its own choices probability above 0.99.
        """
        n = np.clip(self.returns.shape[1] // 10, 10, 100)
        late, early = self.returns[:, -n:], self.returns[~self.diverged, :10]
        if not early.size or getattr(self.env, "n_actions", 1) is None:
            return np.zeros(len(self.seeds), bool)
        stuck = (self.truncated[:, -10:] & (late[:, -10:] <= 0)).mean(axis=1) > 0.5
        # Rewards are noisy even under the best policy, so allow three standard errors.
        # The second term covers a rare reward that n episodes happened to miss.
        noise = late.var(axis=1) / n + early.var() * (3 / n**2 + 1 / early.size)
        worse = late.mean(axis=1) + 3 * np.sqrt(noise) < early.mean()
        failing = (stuck | worse) & ~self.diverged
        return np.array([bad and self._is_certain(i) for i, bad in enumerate(failing)])

    def _is_certain(self, i: int) -> bool:
        rng, theta, doubts = np.random.default_rng(self.seeds[i]), self.theta[i], []
        s = self.env.reset(rng)
        for t in range(1, 21):
            a = self.policy.sample(theta, s, rng)
            if not isinstance(a, int | np.integer):
                return False  # a density is not a probability
            doubts.append(-np.expm1(self.policy.log_prob(theta, s, a)))
            s, _, terminated = self.env.step(s, a, rng)
            if terminated or self.env.truncated(t):
                break
        return bool(np.median(doubts) < 0.01)

    def actor(self, i: int = 0) -> Callable[[Any], Any]:
        """The policy that row i learned, as a function from observation to action."""
        if self.diverged[i]:
            raise ValueError(f"seed {self.seeds[i]} diverged, so it has no policy")
        rng = np.random.default_rng(self.seeds[i])
        space = getattr(self.env, "space", None)
        return lambda s: to_space(self.policy.sample(self.theta[i], s, rng), space)

    def plot(self, ax: Any = None, label: str | None = None, **options: Any) -> Any:
        """Draw the learning curve. See `plots.curve` for the options."""
        note = f"{self.collapsed.sum()} of {len(self.seeds)} seeds collapsed"
        ax = _draw(self, ax, label, note, **options)
        ax.set(xlabel="Episode", ylabel="Total reward in the episode")
        return ax

    def __repr__(self) -> str:
        seeds, episodes = self.returns.shape
        return (
            f"Run({seeds} seed{'s' * (seeds > 1)} × {episodes} episodes, "
            f"{self.collapsed.sum()} collapsed, {self.diverged.sum()} diverged)"
        )


@dataclass(repr=False, eq=False)
class PPORun:
    """A row for each seed and a column for each batch; NaN from where it diverged.

    A batch's return is the mean total reward of the episodes that ended in it. If none
    did, the last figure stands, which is NaN before the first episode ends.
    """

    seeds: list[int]
    steps: Array  # (batches,): steps played by the end of each batch
    returns: Array
    kl: Array  # an estimate of how far each batch's update moved the policy
    entropy: Array  # of the policy that played the batch
    agents: list[tuple[Actor, Network] | None]

    @property
    def diverged(self) -> Array:
        """For each seed: did a parameter, observation or reward overflow?"""
        return np.array([agent is None for agent in self.agents])

    def _agent(self, i: int) -> tuple[Actor, Network]:
        if (agent := self.agents[i]) is None:
            raise ValueError(f"seed {self.seeds[i]} diverged, so it has no policy")
        return agent

    def actor(self, i: int = 0) -> Actor:
        """The policy that row i learned, as a function from observation to action."""
        actor = self._agent(i)[0]
        hidden = actor.network.sizes[1:-1]
        fresh = Actor(actor.observations, actor.actions, hidden, self.seeds[i])
        fresh.network.parameters[:] = actor.network.parameters
        return fresh

    def critic(self, i: int = 0) -> Callable[[Any], float]:
        """The critic that row i learned, as a function from observation to value."""
        actor, critic = self._agent(i)
        return lambda s: critic.forward(actor.features(s))[-1].item()

    def plot(self, ax: Any = None, label: str | None = None, **options: Any) -> Any:
        """Draw the learning curve. See `plots.curve` for the options."""
        ax = _draw(self, ax, label, f"{len(self.seeds)} seeds", x=self.steps, **options)
        ax.set(xlabel="Steps", ylabel="Total reward in an episode")
        return ax

    def __repr__(self) -> str:
        seeds, diverged = len(self.seeds), self.diverged.sum()
        return f"PPORun({seeds} seeds × {self.steps[-1]} steps, {diverged} diverged)"


def warn_of_divergence(run: Run | PPORun, cause: str, stacklevel: int) -> None:
    if lost := run.diverged.sum():
        message = f"{lost} of {len(run.seeds)} seeds diverged (see run.diverged)"
        warnings.warn(f"{message}: {cause}", DivergenceWarning, stacklevel=stacklevel)


def _draw(
    run: Run | PPORun, ax: Any, label: str | None, note: str, **options: Any
) -> Any:
    if run.diverged.any():
        note += f", {run.diverged.sum()} diverged and not drawn"
    label = f"{label}: {note}" if label else note
    return plots.curve(run.returns[~run.diverged], ax, label, **options)
