"""Exact answers for a tabular MDP and any discrete policy, by linear algebra.

Nothing is sampled, and episodes are never cut off: `max_steps` plays no part.
Terminal states have value 0 and are not counted as visited.
"""

from typing import Any, NamedTuple

import numpy as np

from . import contracts, validate
from .contracts import score_of
from .environments.tabular import TabularMDP
from .estimators import Estimator, Recursion, Steps, TotalReturn
from .vectors import Array


def probabilities(mdp: TabularMDP, policy: Any, theta: Any) -> Array:
    """π[s, a], with rows of zeros for the terminal states."""
    contracts.need_tabular(mdp)
    theta = contracts.first_parameters("theta", theta, policy)
    contracts.check_actions(mdp, policy)
    pi = np.full((mdp.n_states, mdp.n_actions), 1 / mdp.n_actions)
    for s in np.flatnonzero(~mdp.ends).tolist():
        pi[s] = np.exp([policy.log_prob(theta, s, a) for a in range(mdp.n_actions)])
    validate.probabilities("the policy's π", pi)
    return pi * ~mdp.ends[:, None]


def values(mdp: TabularMDP, policy: Any, theta: Any, gamma: float = 1.0) -> Array:
    """v[s], the expected return from each state."""
    return _Chain(mdp, policy, theta, gamma).values()


def action_values(
    mdp: TabularMDP, policy: Any, theta: Any, gamma: float = 1.0
) -> Array:
    """q[s, a], the expected return from taking a in s and then following the policy."""
    return _Chain(mdp, policy, theta, gamma).action_values()


def objective(mdp: TabularMDP, policy: Any, theta: Any, gamma: float = 1.0) -> float:
    """J(θ), the expected return from the start."""
    v = _Chain(mdp, policy, theta, gamma, from_start=True).values()
    return float(mdp.start @ v)


def occupancy(mdp: TabularMDP, policy: Any, theta: Any, gamma: float = 1.0) -> Array:
    """η[s] = Σ_t γ^t·Pr(S_t = s), the discounted number of visits. Not normalised."""
    return _Chain(mdp, policy, theta, gamma, from_start=True).occupancy()


def gradient(mdp: TabularMDP, policy: Any, theta: Any, gamma: float = 1.0) -> Array:
    """∇J = Σ_s η(s) Σ_a π(a|s)·q(s, a)·∇ ln π(a|s): the policy gradient theorem."""
    chain = _Chain(mdp, policy, theta, gamma, from_start=True)
    weight = chain.occupancy()[:, None] * chain.pi * chain.action_values()
    total = np.zeros(len(chain.theta))
    for s, a in np.argwhere(weight).tolist():
        total += weight[s, a] * score_of(policy, chain.theta, s, a)
    return total


class Moments(NamedTuple):
    """The mean and the variance of each component of a gradient estimate."""

    mean: Array
    variance: Array


def moments(
    mdp: TabularMDP,
    policy: Any,
    theta: Any,
    gamma: float = 1.0,
    estimator: Estimator | None = None,
    *,
    gamma_t: bool = True,
) -> Moments:
    """The mean and variance of one episode's estimate of ∇J, at a fixed θ.

    The estimator is REINFORCE's unless given. `gamma_t=False` drops the weight γ^t.
    """
    chain = _Chain(mdp, policy, theta, gamma, from_start=True)
    estimator = contracts.choose_estimator(estimator, mdp)
    s, a, s_next = np.nonzero(chain.pi[:, :, None] * mdp.P)
    ends = mdp.ends[s_next]
    steps = Steps(s, a, mdp.R[s, a, s_next], s_next, ends, ends)
    chance = chain.pi[s, a] * mdp.P[s, a, s_next]
    recursion = estimator.recursion(steps, chain.gamma)
    weight = recursion.pop("Ψ")
    pairs, which = np.unique(np.c_[s, a], axis=0, return_inverse=True)
    scores = np.array([score_of(policy, chain.theta, *p) for p in pairs.tolist()])
    parts = []
    # Components do not interact, so taking a few at a time bounds the memory.
    for block in np.array_split(scores.T, -(-scores.shape[1] * len(s) // 1_000_000)):
        score = block[:, which]
        # X_t = Ψ_t·score_t + γ·X_{t+1} is the estimate summed from step t on.
        X = {name: c * score for name, c in weight.items()}
        X["X"] = chain.gamma if gamma_t else 1.0
        if isinstance(estimator, TotalReturn):  # X_t = G_t·Z_t, with Z_t = Σ scores
            recursion["Z"] = {"1": score, "Z": 1.0}
            X |= {"Z": steps.r, "X": chain.gamma}
        parts.append(_first_two_moments(chain, steps, chance, recursion | {"X": X}))
    mean, square = np.concatenate(parts, axis=1)
    return Moments(mean, np.maximum(square - mean**2, 0))


def _first_two_moments(
    chain: "_Chain", steps: Steps, chance: Array, recursion: Recursion
) -> Array:
    """E[X] and E[X²] at the start.

    Multiplying the recursions of two quantities U and V gives a Bellman equation for
    E[UV | s], in which the other products have been found already.
    """
    from scipy.sparse import csr_array

    n, recursion = len(chain.pi), {"1": {"1": 1.0}} | recursion
    average = csr_array((chance, (np.arange(len(chance)), steps.s)), (len(chance), n))
    found = {("1", "1"): np.ones((1, n))}

    def product(U: str, V: str) -> Array:
        U, V = sorted((U, V))
        if (U, V) not in found:
            known = np.zeros((1, len(chance)))
            for u, c in recursion[U].items():
                for v, d in recursion[V].items():
                    if (u, v) != (U, V):
                        known = known + c * d * product(u, v)[:, steps.s_next]
            decay = recursion[U].get(U, 0.0) * recursion[V].get(V, 0.0)
            found[U, V] = chain.solve(decay, (known @ average).T).T
        return found[U, V]

    return np.array([product("X", "1"), product("X", "X")]) @ chain.mdp.start


class _Chain:
    """The Markov chain that a policy makes of an MDP."""

    def __init__(
        self, mdp: Any, policy: Any, theta: Any, gamma: float, from_start: bool = False
    ) -> None:
        self.mdp, self.gamma = mdp, validate.number("gamma", gamma, 0, 1)
        self.pi = probabilities(mdp, policy, theta)
        self.theta = contracts.first_parameters("theta", theta, policy)
        self.P = np.einsum("sa,sat->st", self.pi, mdp.P)
        self.r = np.einsum("sat,sat->sa", mdp.P, mdp.R)
        if from_start:  # states that are never reached cannot matter
            reached = fresh = mdp.start > 0
            while fresh.any():
                fresh = self.P[fresh].any(axis=0) & ~reached
                reached = reached | fresh
            self.pi[~reached], self.P[~reached] = 0, 0

    def solve(self, decay: float, b: Array, transpose: bool = False) -> Array:
        """The x with x = b + decay·P·x."""
        if decay == 0:
            return b
        leaving = self.P - np.diag(np.diag(self.P))
        # 1 − decay·P[s, s], written so that a tiny chance of leaving s is not lost.
        diagonal = np.where(self.pi.any(axis=1), 1 - decay + decay * leaving.sum(1), 1)
        A = np.diag(diagonal) - decay * leaving
        try:
            x = np.linalg.solve(A.T if transpose else A, np.c_[b, np.ones(len(b))])
        except np.linalg.LinAlgError:
            x = np.full((1, 1), np.nan)
        if not (abs(x[:, -1]) < 1e12).all():  # that column counts steps
            raise ValueError(
                "with no discount every episode must terminate, but this policy's run "
                "for ever (or over 1e12 steps): add a terminal state or use gamma < 1"
            )
        return x[:, :-1].reshape(b.shape)

    def values(self) -> Array:
        return self.solve(self.gamma, (self.pi * self.r).sum(axis=1))

    def action_values(self) -> Array:
        q = self.r + self.gamma * (self.mdp.P @ self.values())
        return np.where(self.mdp.ends[:, None], 0.0, q)

    def occupancy(self) -> Array:
        return self.solve(self.gamma, self.mdp.start, transpose=True) * ~self.mdp.ends
