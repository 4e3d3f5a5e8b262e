"""Environments small enough to write down as tables, and so to solve exactly."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from .. import validate
from ..compiling import compilable
from ..features import Table
from ..vectors import Array, Rng
from .base import Environment, checked_step


class TabularMDP(Environment):
    """States 0, …, n − 1, with transition probabilities P[s, a, s′].

    R[s, a, s′] (or R[s, a]) is the reward, `start` the distribution of the first
    state, and `terminal` lists the states that end an episode. Their rows of P are
    ignored. Sampled episodes are cut off after `max_steps`.
    """

    fields: ClassVar[Any] = ("table", "max_steps")
    n_actions: int

    def __init__(
        self, P: Any, R: Any, start: Any, terminal: Any, max_steps: int = 1000
    ) -> None:
        self.P = P = validate.array("P", P)
        if P.ndim != 3 or P.shape[0] != P.shape[2] or P.size == 0:
            raise ValueError(f"P must be (states, actions, states), not {P.shape}")
        self.n_states, self.n_actions = P.shape[:2]
        R = validate.array("R", R)
        if R.shape not in (P.shape, P.shape[:2]):
            raise ValueError(f"R must be {P.shape} or {P.shape[:2]}, not {R.shape}")
        self.R = np.broadcast_to(np.atleast_3d(R), P.shape)
        self.start = validate.array("start", start, (self.n_states,))
        self.max_steps = validate.count("max_steps", max_steps, most=validate.MAX_STEPS)
        terminal = list(terminal) if isinstance(terminal, Iterable) else terminal
        if np.ndim(terminal) != 1 or np.array(terminal).dtype == bool:
            raise ValueError("terminal must be a list of state numbers")
        self.terminal = tuple(
            validate.index("a terminal state", s, self.n_states) for s in terminal
        )
        self.ends = np.isin(np.arange(self.n_states), self.terminal)
        validate.probabilities("start", self.start)
        validate.probabilities("P", np.where(self.ends[:, None, None], 1 / len(P), P))
        if self.start[self.ends].any():
            raise ValueError("start gives probability to a terminal state")
        self.table = self._outcomes()

    def _outcomes(self) -> Array:
        """Rows (s′, r, terminated, cumulative probability) for each state and action.

        Only possible outcomes are listed, so a step costs the same in a large MDP.
        One extra state, the last, leads to the start.
        """
        P = np.concatenate([self.P, np.broadcast_to(self.start, self.P[:1].shape)])
        R = np.concatenate([self.R, np.zeros_like(self.R[:1])])
        order = np.argsort(P == 0, kind="stable")[..., : (P > 0).sum(-1).max()]
        total = np.take_along_axis(P, order, -1).cumsum(-1)
        total /= np.maximum(total[..., -1:], 1e-300)
        rewards = np.take_along_axis(R, order, -1)
        return np.stack([order, rewards, self.ends[order], total], axis=-1)

    def reset(self, rng: Rng) -> int:
        return draw_outcome(self.table, len(self.table) - 1, 0, rng)[0]

    @checked_step
    def step(self, s: int, a: int, rng: Rng) -> tuple[int, float, bool]:
        return draw_outcome(self.table, s, a, rng)

    def check(self, s: Any, a: Any) -> tuple[Any, Any]:
        if self.ends[validate.index("the state", s, self.n_states)]:
            raise ValueError(f"state {s} is terminal: the episode is over")
        return s, validate.action(a, self.n_actions)


@compilable
def draw_outcome(table: Array, s: int, a: int, rng: Rng) -> tuple[int, float, bool]:
    k = 0
    if table[s, a, 0, 3] < 1:  # a certain outcome needs no random number
        u = rng.random()
        while u >= table[s, a, k, 3]:
            k += 1
    return math.trunc(table[s, a, k, 0]), table[s, a, k, 1], table[s, a, k, 2] > 0


class ContextualBandit(TabularMDP):
    """One step: input i is shown with probability p[i], and a earns rewards[i, a].

    State i stands for the vector inputs[i]. Give `bandit.features` to the policy.
    """

    fields = ("table", "max_steps", "p", "rewards")

    def __init__(self, inputs: Any, rewards: Any, p: Any = None) -> None:
        self.features = Table(inputs)
        self.inputs, n = self.features.X, len(self.features.X)
        validate.count("the number of inputs", n, most=validate.MAX_STATES)
        self.rewards = validate.array("rewards", rewards)
        if self.rewards.ndim != 2 or len(self.rewards) != n:
            raise ValueError(
                f"rewards must be ({n}, actions), not {self.rewards.shape}"
            )
        self.p = validate.array("p", np.full(n, 1 / n) if p is None else p, (n,))
        validate.probabilities("p", self.p)
        P = np.zeros((n + 1, self.rewards.shape[1], n + 1))
        P[:, :, n] = 1
        R = np.pad(self.rewards, [(0, 1), (0, 0)])
        super().__init__(P, R, np.append(self.p, 0), [n])


class ShortCorridor(TabularMDP):
    """Sutton and Barto's Example 13.1: three states, then the goal, at −1 a step.

    Action 1 is "right" and action 0 is "left", but the second state reverses them.
    """

    def __init__(self, max_steps: int = 1000) -> None:
        next_state = [[0, 1], [2, 0], [1, 3], [3, 3]]
        P = np.eye(4)[next_state]
        super().__init__(P, np.full((4, 2), -1), [1, 0, 0, 0], [3], max_steps)


class Gridworld(TabularMDP):
    """A maze drawn as text: S start, G goal, X pit, # wall, and . floor.

    Actions 0 to 3 move up, right, down and left; with probability `slip` the move is
    a random one instead. Entering G pays `goal`, entering X pays `pit`, and both end
    the episode. Any other step pays `step`. `cells[s]` is state s's (row, column).
    """

    MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))

    def __init__(
        self,
        layout: str | Sequence[str] = ("...G", ".#.X", "S..."),
        *,
        slip: float = 0.0,
        goal: float = 1.0,
        pit: float = -1.0,
        step: float = -0.04,
        max_steps: int = 1000,
    ) -> None:
        lines = layout.split() if isinstance(layout, str) else np.atleast_1d(layout)
        self.layout = rows = tuple(map(str, lines))
        text = "".join(rows)
        if len(set(map(len, rows))) != 1 or set(text) - set("SGX#.") or "S" not in text:
            raise ValueError("layout needs equal rows of S, G, X, # and ., with an S")
        slip = validate.number("slip", slip, 0, 1)
        self.cells = [divmod(i, len(rows[0])) for i, c in enumerate(text) if c != "#"]
        validate.count("the number of cells", len(self.cells), most=validate.MAX_STATES)
        state = {cell: s for s, cell in enumerate(self.cells)}
        next_state = [
            [state.get((row + down, column + right), s) for down, right in self.MOVES]
            for (row, column), s in state.items()
        ]
        P = np.eye(len(state))[next_state]
        P = (1 - slip) * P + slip * P.mean(axis=1, keepdims=True)
        kind = np.array(list(text.replace("#", "")))
        R = np.select([kind == "G", kind == "X"], [goal, pit], step) + 0 * P
        start = (kind == "S") / text.count("S")
        terminal = np.flatnonzero((kind == "G") | (kind == "X"))
        super().__init__(P, R, start, terminal, max_steps)
