"""Estimates of ∇J from one episode at a fixed θ: Σ_t γ^t · Ψ_t · ∇ ln π(A_t|S_t, θ).

Estimators differ in the weight Ψ_t. Each states it twice over. `weights` is the
definition, applied to sampled episodes. `recursion` says how Ψ_t follows from the
next step's quantities, which lets `exact.moments` find its mean and variance.

In a recursion, `{"G": {"1": r, "G": gamma}}` reads G_t = r·1 + γ·G_{t+1}. A quantity
may use itself and those listed before it, and is 0 once the episode has terminated.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import validate
from .advantages import discounted_sums, gae, n_step
from .vectors import Array

Recursion = dict[str, dict[str, Any]]


class Steps(NamedTuple):
    """Transitions of a tabular MDP, as parallel arrays."""

    s: Array
    a: Array
    r: Array
    s_next: Array
    terminated: Array
    last: Array  # is this its episode's last step, terminated or cut off?


@dataclass(eq=False)
class Estimator:
    def weights(self, steps: Steps, gamma: float) -> Array:
        """Ψ_t for each step of some episodes, laid end to end."""
        raise NotImplementedError

    def recursion(self, steps: Steps, gamma: float) -> Recursion:
        """The quantities that Ψ depends on, with Ψ itself as the last."""
        raise NotImplementedError

    def check(self, mdp: Any) -> None:
        """Require the tables to have one entry a state, or a state and action."""
        tables = {"v": (mdp.n_states,), "q": (mdp.n_states, mdp.n_actions)}
        if np.ndim(getattr(self, "baseline", 0)):
            tables["baseline"] = tables["v"]
        for name, shape in tables.items():
            if hasattr(self, name):
                validate.array(name, getattr(self, name), shape)


@dataclass(eq=False)
class RewardToGo(Estimator):
    """REINFORCE: Ψ_t = G_t − b(S_t). The baseline is a number, or one a state."""

    baseline: Any = 0.0

    def b(self, s: Array) -> Any:
        b = validate.array("baseline", self.baseline)
        return b[s] if b.ndim else b

    def weights(self, steps: Steps, gamma: float) -> Array:
        return discounted_sums(steps.r, gamma, steps.last) - self.b(steps.s)

    def recursion(self, steps: Steps, gamma: float) -> Recursion:
        return {
            "G": {"1": steps.r, "G": gamma},
            "Ψ": {"1": steps.r - self.b(steps.s), "G": gamma},
        }


@dataclass(eq=False)
class TotalReturn(RewardToGo):
    """Every score is weighted by the whole episode's G_0, in place of γ^t·G_t."""

    def __post_init__(self) -> None:
        if np.any(self.baseline):
            raise ValueError("TotalReturn takes no baseline: use RewardToGo")

    def weights(self, steps: Steps, gamma: float) -> Array:
        starts = np.flatnonzero(np.roll(steps.last, 1))
        G = super().weights(steps, gamma)
        return np.repeat(G[starts], np.diff(starts, append=len(G)))


@dataclass(eq=False)
class ActionValue(Estimator):
    """The actor with a Q critic: Ψ_t = q[S_t, A_t]."""

    q: Any

    def weights(self, steps: Steps, gamma: float) -> Array:
        return np.asarray(self.q)[steps.s, steps.a]

    def recursion(self, steps: Steps, gamma: float) -> Recursion:
        return {"Ψ": {"1": self.weights(steps, gamma)}}


@dataclass(eq=False)
class TDError(Estimator):
    """The actor with a V critic: Ψ_t = R_{t+1} + γ·v[S_{t+1}] − v[S_t]."""

    v: Any

    def delta(self, steps: Steps, gamma: float) -> Array:
        v = np.asarray(self.v)
        v_next = np.where(steps.terminated, 0, v[steps.s_next])
        return steps.r + gamma * v_next - v[steps.s]

    def weights(self, steps: Steps, gamma: float) -> Array:
        return self.delta(steps, gamma)

    def recursion(self, steps: Steps, gamma: float) -> Recursion:
        return {"Ψ": {"1": self.delta(steps, gamma)}}

    def record(self, steps: Steps) -> tuple[Array, Array, Array, Array, Array]:
        """The steps and their values, as `advantages.py` takes them."""
        v = np.asarray(self.v)
        return steps.r, v[steps.s], v[steps.s_next], steps.terminated, steps.last


@dataclass(eq=False)
class GAE(TDError):
    """The generalised advantage estimate: Ψ_t = δ_t + γλ·Ψ_{t+1}."""

    lam: float

    def weights(self, steps: Steps, gamma: float) -> Array:
        return gae(*self.record(steps), gamma, self.lam)

    def recursion(self, steps: Steps, gamma: float) -> Recursion:
        lam = validate.number("lam", self.lam, 0, 1)
        A = {"1": self.delta(steps, gamma), "A": gamma * lam}
        return {"A": A, "Ψ": A}


@dataclass(eq=False)
class NStep(TDError):
    """The n-step advantage estimate: Ψ_t = δ_t + γ·δ_{t+1} + … + γ^{n−1}·δ_{t+n−1}."""

    n: int

    def weights(self, steps: Steps, gamma: float) -> Array:
        return n_step(*self.record(steps), gamma, self.n)

    def recursion(self, steps: Steps, gamma: float) -> Recursion:
        n = validate.count("n, for exact moments,", self.n, most=100)  # the work is n²
        first = {"1": self.delta(steps, gamma)}
        sums: Recursion = {"A1": first}
        sums |= {f"A{k + 1}": first | {f"A{k}": gamma} for k in range(1, n)}
        return sums | {"Ψ": sums[f"A{n}"]}


@dataclass(eq=False)
class Handout(Estimator):
    """The handout's faulty actor: Ψ_t = R_{t+1} + γ·q[S_{t+1}, A_{t+1}] − q[S_t, A_t].

    A_{t+1} is the action taken next. (Drawing it afresh leaves the mean unchanged.)
    """

    q: Any

    def weights(self, steps: Steps, gamma: float) -> Array:
        q = np.asarray(self.q)[steps.s, steps.a]
        return steps.r + gamma * np.where(steps.last, 0, np.roll(q, -1)) - q

    def recursion(self, steps: Steps, gamma: float) -> Recursion:
        q = np.asarray(self.q)[steps.s, steps.a]
        return {"q": {"1": q}, "Ψ": {"1": steps.r - q, "q": gamma}}
