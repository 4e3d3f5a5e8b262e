"""Chapter 5: returns, the REINFORCE estimate, and the whole algorithm."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import pgutils as pg

from .kit import (
    Array,
    Edge,
    Formula,
    Function,
    Learner,
    Mistake,
    Number,
    Rng,
    applied,
    derivative,
    discounts,
    exercise,
    returns_to_go,
    uniform,
)

Weights = Callable[[Array, float], Array]  # from rewards and γ, a number for each step


def _weights(r: Array, gamma: float) -> Array:
    return discounts(r, gamma) * returns_to_go(r, gamma)


# Wrong weights on the scores, which a student may choose by hand or in code.
WRONG_WEIGHTS = [
    Mistake(
        "missing γ^t",
        returns_to_go,
        "Late steps count for too much: each return is discounted back to its own "
        "step, but no further.",
    ),
    Mistake(
        "G₀ at every step",
        lambda r, gamma: discounts(r, gamma) * returns_to_go(r, gamma)[0],
        "Every step uses the return of the whole episode, in place of its own.",
    ),
    Mistake(
        "whole-path weights",
        lambda r, gamma: np.full(len(r), returns_to_go(r, gamma)[0]),
        "Every score is weighted by G₀ alone. That has the right mean, but REINFORCE "
        "leaves out the rewards from before each action.",
    ),
    Mistake(
        "undiscounted return",
        lambda r, gamma: discounts(r, gamma) * returns_to_go(r, 1.0),
        "The factor in front is right, but inside each return all the rewards count "
        "in full.",
    ),
    Mistake(
        "next reward only",
        lambda r, gamma: discounts(r, gamma) * r,
        "Each action is credited with the next reward only, and not with those that "
        "follow it.",
    ),
    Mistake(
        "flipped sign",
        lambda r, gamma: -_weights(r, gamma),
        "The sign is reversed, so this points downhill.",
    ),
]


@exercise("ch5-returns")
def returns() -> Function:
    def whole_numbers(r: Array, gamma: float, carried: bool) -> Array:
        G, later = np.zeros_like(r), 0.0
        for t in reversed(range(len(r))):
            G[t] = later = r[t] + gamma * later
            later = G[t] if carried else later
        return G

    return Function(
        returns_to_go,
        cases=lambda rng: [
            *(
                {"rewards": uniform(rng, -3, 3, n), "gamma": uniform(rng, 0.3, 0.9)}
                for n in (2, 3, 1, 7)
            ),
            {"rewards": uniform(rng, -3, 3, 5), "gamma": 1.0},
            Edge(rewards=uniform(rng, -3, 3, 3), gamma=0.0),
            Edge(rewards=np.array([*rng.integers(1, 9, 2), 1, 3]), gamma=0.9),
        ],
        library=["pgutils.episodes.", "pgutils.advantages.discounted_sums"],
        equation="def-return",
        praise="Working backwards, each return costs one multiplication and one "
        "addition, however long the episode.",
        mistakes=[
            Mistake(
                "G₀ at every step",
                lambda r, gamma: np.full(len(r), returns_to_go(r, gamma)[0]),
                "Every step has the first step's return.",
            ),
            Mistake(
                "G₀ only",
                lambda r, gamma: returns_to_go(r, gamma)[0],
                "This is the first step's return alone. Each step needs its own.",
            ),
            Mistake(
                "reversed order",
                lambda r, gamma: returns_to_go(r, gamma)[::-1],
                "The numbers are right, but the last step's return comes first.",
            ),
            Mistake(
                "terminal return included",
                lambda r, gamma: [*returns_to_go(r, gamma), 0.0],
                "The returns are right, but there is one too many. Leave out the 0 "
                "that belongs to the terminal state.",
            ),
            Mistake(
                "past rewards",
                lambda r, gamma: returns_to_go(r[::-1], gamma)[::-1],
                "Each step adds up the rewards before it, not those after it.",
            ),
            Mistake(
                "discounted from time 0",
                _weights,
                "These are discounted back to time 0. In each return, the step's own "
                "next reward counts in full.",
            ),
            Mistake(
                "no discount",
                lambda r, gamma: returns_to_go(r, 1.0),
                "All the later rewards count in full: `gamma` has no effect.",
            ),
            Mistake(
                "first reward discounted",
                lambda r, gamma: gamma * returns_to_go(r, gamma),
                "Every reward is discounted once too often.",
            ),
            Mistake(
                "first reward skipped",
                lambda r, gamma: [*returns_to_go(r, gamma)[1:], 0.0],
                "Each return starts one reward late. `rewards[t]` already is the "
                "reward that follows the action at step t.",
            ),
            Mistake(
                "integer array",
                partial(whole_numbers, carried=False),
                "With integer rewards, the returns lose their fractions. An array "
                "made by `zeros_like` or `copy` has the type of the original.",
            ),
            Mistake(
                "integer array",
                partial(whole_numbers, carried=True),
                "With integer rewards, each return loses its fraction, and hands the "
                "error on. An array made by `zeros_like` or `copy` has the type of "
                "the original.",
            ),
        ],
    )


def _corridor_episode(rng: Rng) -> dict[str, Any]:
    env, policy = pg.ShortCorridor(), pg.Softmax(pg.Constant(), 2)
    pressed: Array = []
    while not 4 <= len(pressed) <= 6:
        pressed = pg.rollout(env, policy, [0, 0], rng)[1]
    return {
        "pressed": pressed,
        "chance_right": uniform(rng, 0.15, 0.85),
        "discount": rng.choice([0.5, 0.6, 0.7, 0.8, 0.9]),
    }


@exercise(
    "ch5-by-hand",
    book={"pressed": [0, 1, 0, 1], "chance_right": 0.3, "discount": 0.5},
    vary=_corridor_episode,
)
def by_hand(pressed: list[int], chance_right: float, discount: float) -> Number:
    rewards = np.full(len(pressed), -1.0)
    theta = np.log([1 - chance_right, chance_right])
    log_pi = [lambda h, a=a: h[a] - np.logaddexp(*h) for a in pressed]
    scores = np.array([derivative(f, theta)[1] for f in log_pi])
    chances = np.exp(theta[pressed])

    def estimate(weights: Weights) -> Array:
        return weights(rewards, discount) @ scores

    return Number(
        estimate(_weights),
        equation="def-reinforce-estimate",
        praise="Every press is punished, so the estimate is the small difference "
        "between two opposing pushes.",
        mistakes=[
            *applied(estimate, WRONG_WEIGHTS),
            Mistake(
                "averaged over steps",
                estimate(_weights) / len(pressed),
                "This is the average of the steps' terms. The estimate is their sum.",
            ),
            Mistake(
                "∇π for ∇ln π",
                _weights(rewards, discount) @ (chances * scores),
                "This uses the slope of each action's probability, where the slope "
                "of its logarithm is wanted.",
                "eq-corridor-score",
            ),
        ],
    )


@exercise("ch5-two-cells")
def two_cells() -> Formula:
    def objective(z: float) -> Array:
        p = 1 / (1 + np.exp(-z))
        moves = np.array([[1 - p, p], [p, 0]])
        return -np.linalg.inv(np.eye(2) - moves)[0].sum()  # minus the visits

    return Formula(
        lambda p: derivative(objective, np.log(p / (1 - p))),
        symbols="p",
        cases=lambda rng: [{"p": uniform(rng, 0.1, 0.9)} for _ in range(6)],
        equation="eq-policy-gradient",
        praise="Because the estimate is unbiased, one derivative gave you an average "
        "over infinitely many episodes.",
        mistakes=[
            Mistake(
                "the objective",
                "-(1 + p)/(p*(1 - p))",
                "This is the expected return, and it is right. But the estimate does "
                "not average to J itself.",
            ),
            Mistake(
                "slope in p",
                "(1 - 2*p - p**2)/(p*(1 - p))**2",
                "This is the slope of J in p. The scores are slopes in θ, so one link "
                "of the chain rule is missing.",
                "def-corridor-policy",
            ),
            Mistake(
                "flipped sign",
                "-(1 - 2*p - p**2)/(p*(1 - p))",
                'The sign is reversed. Each step pays −1, and θ₁ favours "right".',
            ),
            Mistake(
                "both components",
                "2*(1 - 2*p - p**2)/(p*(1 - p))",
                "This is twice too large: it is the mean push on θ₁ − θ₀, to which "
                "both components contribute.",
                "eq-corridor-score",
            ),
            Mistake(
                "the best p",
                "sqrt(2) - 1",
                "This is the best p, and it is right. The answer to check is the mean "
                "estimate, as a function of p.",
            ),
            Mistake(
                "controls not swapped",
                "(1 - p)*(2 + p)/p**2",
                'This is for a corridor where "right" always moves right. In the '
                "second cell the controls are swapped.",
                "eq-bellman",
            ),
            Mistake(
                "three cells",
                "2*(p**2 - 4*p + 2)/(p*(1 - p))",
                "This is for the corridor of three cells. The shorter one has Bellman "
                "equations of its own.",
                "eq-bellman",
            ),
        ],
    )


@exercise("ch5-long-road")
def long_road() -> Function:
    def summed(weights: Weights) -> Any:
        return lambda scores, r, gamma: weights(r, gamma) @ scores

    def averaged(weights: Weights) -> Any:
        return summed(lambda r, gamma: weights(r, gamma) / len(r))

    def by_reward(scores: Array, r: Array, gamma: float) -> Array:
        return (discounts(r, gamma) * r) @ scores.cumsum(axis=0)

    gone = " The planted fault is gone, but this one is new."
    kept = " The planted fault is still there as well."
    return Function(
        by_reward,
        planted=averaged(_weights),
        cases=lambda rng: [
            {
                "scores": uniform(rng, -1, 1, (steps, size)),
                "rewards": uniform(rng, -3, 3, steps),
                "gamma": uniform(rng, 0.4, 0.9),
            }
            for steps, size in [(2, 2), (3, 2), (1, 3), (7, 4)]
        ],
        equation="def-reinforce-estimate",
        praise="Dividing by a constant only changes the step size, but an episode's "
        "length depends on the actions.",
        mistakes=[
            *applied(summed, WRONG_WEIGHTS, gone),
            *applied(averaged, WRONG_WEIGHTS, kept),
            Mistake(
                "components added together",
                lambda scores, r, gamma: by_reward(scores, r, gamma).sum(),
                "The components have been added into one number. The result needs "
                "one for each parameter.",
            ),
        ],
    )


def _rule(weights: Weights, order: str, late: bool = False) -> Any:
    """REINFORCE with these weights. If `late`, it scores the state after each step."""

    def rule(
        env: Any, policy: Any, theta: Array, alpha: float, gamma: float, rng: Rng
    ) -> tuple[float, int, bool]:
        steps, last, terminated = pg.generate_episode(env, policy, theta, rng)
        S, A, R = zip(*steps, strict=True)
        S = (*S[1:], last) if late else S
        terms = list(zip(S, A, weights(np.array(R), gamma), strict=True))
        scored_at = theta.copy() if order == "summed" else theta
        for s, a, weight in terms[::-1] if order == "backwards" else terms:
            theta += alpha * weight * policy.score(scored_at, s, a)
        return sum(R), len(R), terminated

    return rule


@exercise("ch5-reinforce")
def reinforce() -> Learner:
    remarks = {
        "forwards": " Moving θ after each term is fine.",
        "summed": " Taking all the scores at one θ is fine.",
        "backwards": " Going through the steps backwards is fine.",
    }

    def mistakes(order: str, remark: str) -> list[Mistake]:
        return [
            *applied(partial(_rule, order=order), WRONG_WEIGHTS, remark),
            Mistake(
                "averaged over steps",
                _rule(lambda r, gamma: _weights(r, gamma) / len(r), order),
                "The update is divided by the episode's length, which depends on the "
                "actions and so biases it." + remark,
            ),
            Mistake(
                "scored in the next state",
                _rule(_weights, order, late=True),
                "Each action is scored in the state that it led to, not the one in "
                "which it was chosen." + remark,
            ),
        ]

    return Learner(
        _rule(_weights, "forwards"),
        also_right=[_rule(_weights, "summed"), _rule(_weights, "backwards")],
        library=["pgutils.episodes.", "pgutils.sampling."],
        equation="eq-reinforce-update",
        praise="Nothing in your code knows the task or the form of the policy, so it "
        "will run on any of them.",
        mistakes=[mistake for pair in remarks.items() for mistake in mistakes(*pair)],
    )
