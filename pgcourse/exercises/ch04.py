"""Chapter 4: values, occupancies and the multi-step gradient."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .kit import (
    Array,
    Choice,
    Edge,
    Formula,
    Function,
    Mistake,
    Number,
    Rng,
    derivative,
    discounts,
    exercise,
    returns_to_go,
    uniform,
)


@exercise("ch4-bonus")
def bonus() -> Choice:
    return Choice(
        "c",
        praise="A bonus for each step is a reward for lasting longer, which matters "
        "only if the policy can change how long it lasts.",
        mistakes=[
            Mistake(
                "as in one step",
                "a",
                "That holds when every episode is one step. Here the bonus is paid "
                "once for each step. Do all paths collect the same amount?",
            ),
            Mistake(
                "discounting protects",
                "b",
                "A discount makes late bonuses smaller, but it does not remove them. "
                "Compare what a path of one step and a path of two steps collect.",
            ),
            Mistake(
                "no discount protects",
                "d",
                "With no discount a path of T steps gains exactly T. Ask whether the "
                "policy has any say in that number.",
            ),
            Mistake(
                "determinism protects",
                "e",
                "Even where the environment has no randomness, the policy still "
                "chooses between paths, and one may collect more bonuses than another.",
            ),
        ],
    )


def _random_mdp(rng: Rng) -> dict[str, Any]:
    """Probabilities are in tenths, and each action has a chance of ending."""
    P = (rng.multinomial(9, rng.dirichlet(np.ones(3), (2, 2))) + [0, 0, 1]) / 10
    return {
        "from_0": P[0],
        "from_1": P[1],
        "pays": rng.integers(-5, 10, (2, 2)),
        "chance_of_1": rng.choice([0.2, 0.3, 0.4, 0.6, 0.7, 0.8], 2),
        "discount": rng.choice([0.5, 0.6, 0.8, 0.9]),
    }


@exercise(
    "ch4-values",
    book={
        "from_0": [[0.5, 0.0, 0.5], [0.0, 1.0, 0.0]],
        "from_1": [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
        "pays": [[1, -1], [0, 8]],
        "chance_of_1": [0.6, 0.75],
        "discount": 0.8,
    },
    vary=_random_mdp,
)
def values(
    from_0: Array, from_1: Array, pays: Array, chance_of_1: Array, discount: float
) -> Number:
    P, chance = np.array([from_0, from_1])[..., :2], np.array(chance_of_1)
    policy = np.c_[1 - chance, chance]

    def total(pi: Array = policy, gamma: float = discount, steps: int = 400) -> Array:
        """Add up each step's expected reward, from both starts at once."""
        where, v = np.eye(2), np.zeros(2)
        for t in range(steps):
            v += gamma**t * where @ (pi * pays).sum(axis=1)
            where = where @ np.einsum("sa,san->sn", pi, P)
        return v

    return Number(
        total(),
        equation="eq-bellman",
        praise="Infinitely many paths, and two linear equations sum them all.",
        mistakes=[
            Mistake(
                "no discount",
                total(gamma=1),
                "These are the values with no discount. The next state's value "
                "arrives one step late.",
            ),
            Mistake(
                "first reward only",
                total(steps=1),
                "These are the expected first rewards. A value also counts what "
                "follows from the next state.",
            ),
            Mistake(
                "terminal state included",
                [*total(), 0],
                "The values are right. Leave out the terminal state, whose value is "
                "always 0.",
            ),
            Mistake(
                "two rewards only",
                total(steps=2),
                "These count the first two rewards and then stop. The next state's "
                "value is itself an unknown, not just its expected reward.",
            ),
            Mistake(
                "first reward discounted",
                discount * total(),
                "Every reward has been discounted once too often. The first one "
                "counts in full.",
            ),
            Mistake(
                "actions swapped",
                total(policy[:, ::-1]),
                "The two actions have each other's probabilities. `chance_of_1` "
                "belongs to the second row or entry.",
            ),
            Mistake(
                "actions weighted equally",
                total(np.full((2, 2), 0.5)),
                "These are the values for a policy that tosses a coin. Each action "
                "needs its own statistical weight.",
            ),
        ],
    )


@exercise("ch4-occupancy")
def occupancy() -> Formula:
    def visits(p: float, gam: float) -> float:
        # In the second room at time t: exactly one of the t actions so far was a 1.
        return sum(gam**t * t * p * (1 - p) ** (t - 1) for t in range(1, 300))

    stay = "(1 - gam*(1 - p))"
    return Formula(
        visits,
        symbols="p gam",
        cases=lambda rng: [
            {"p": uniform(rng, 0.2, 0.8), "gam": uniform(rng, 0.4, 0.9)}
            for _ in range(6)
        ],
        equation="def-occupancy",
        praise="Occupancy obeys a Bellman equation of its own, which looks back at "
        "where the agent came from.",
        mistakes=[
            Mistake(
                "no discount",
                "1/p",
                "This is the plain number of visits. A late visit should count for "
                "less than an early one.",
            ),
            Mistake(
                "clock starts late",
                f"p/{stay}**2",
                "Every visit is counted one step too early. What is the first time "
                "at which the agent can be in the second room?",
            ),
            Mistake(
                "clock starts early",
                f"gam**2*p/{stay}**2",
                "Every visit is discounted once too often. The episode starts at "
                "t = 0.",
            ),
            Mistake(
                "one room's waiting left out",
                f"gam*p/{stay}",
                "This allows for waiting in one of the rooms only. The agent can "
                "linger before it arrives, and again afterwards.",
            ),
            Mistake(
                "moving and staying swapped",
                "gam*(1 - p)/(1 - gam*p)**2",
                "Here the agent stays with probability p. That is its chance of "
                "moving on.",
            ),
            Mistake(
                "visits that end the episode",
                f"gam*p**2/{stay}**2",
                "This counts a visit only if the agent then leaves. Every step spent "
                "in the room is a visit.",
            ),
            Mistake(
                "the first room",
                f"1/{stay}",
                "This is the occupancy of the room where the agent starts. It is a "
                "good first step towards the other.",
            ),
            Mistake(
                "normalised",
                f"(1 - gam)*gam*p/{stay}**2",
                "This has a factor 1 − γ, which some books include. Our occupancy "
                "is a count, and is not normalised.",
            ),
        ],
    )


def _episode(rng: Rng, steps: int, size: int, gamma: float) -> dict[str, Any]:
    return {
        "start_score": uniform(rng, -1, 1, size),
        "scores": uniform(rng, -1, 1, (steps, size)),
        "rewards": uniform(rng, -3, 3, steps),
        "gamma": gamma,
    }


@exercise("ch4-learned-start")
def learned_start() -> Function:
    def by_reward(start: Array, scores: Array, r: Array, gamma: float) -> Array:
        """Each reward times the scores of all the choices that came before it."""
        return (discounts(r, gamma) * r) @ (start + scores.cumsum(axis=0))

    def no_gamma_t(start: Array, scores: Array, r: Array, gamma: float) -> Array:
        G = returns_to_go(r, gamma)
        return G[0] * start + G @ scores

    def start_weighted_by(weight: Callable[[Array], float]) -> Any:
        """The actions' terms are right, and the start's has `weight(rewards)`."""
        return lambda start, scores, r, gamma: (
            weight(r) * start + by_reward(0 * start, scores, r, gamma)
        )

    def whole_return(start: Array, scores: Array, r: Array, gamma: float) -> Array:
        return returns_to_go(r, gamma)[0] * (start + scores.sum(axis=0))

    return Function(
        by_reward,
        cases=lambda rng: [
            *(
                _episode(rng, steps, size, uniform(rng, 0.4, 0.9))
                for steps, size in [(2, 2), (1, 2), (3, 2), (6, 4)]
            ),
            _episode(rng, 4, 3, 1.0),
            Edge(_episode(rng, 3, 2, 0.0)),
        ],
        equation="eq-policy-gradient",
        praise="Any factor of a path's probability that depends on θ brings a score, "
        "weighted by the rewards that it can affect.",
        mistakes=[
            Mistake(
                "start ignored",
                start_weighted_by(lambda r: 0),
                "`start_score` has no effect. Which factors of a path's probability "
                "depend on θ now?",
                "eq-path-probability",
            ),
            Mistake(
                "start only",
                lambda start, scores, *rest: by_reward(start, 0 * scores, *rest),
                "This is the new term, and it is right. The estimate needs the "
                "actions' terms too.",
            ),
            Mistake(
                "start counted at every step",
                lambda start, scores, *rest: by_reward(0, scores + start, *rest),
                "The start's score is added at every step, but the start is chosen "
                "only once.",
                "eq-path-probability",
            ),
            Mistake(
                "start not weighted",
                start_weighted_by(lambda r: 1),
                "`start_score` is added as it stands, so a bad start would be made "
                "more likely just as a good one would.",
                "def-episodic-objective",
            ),
            Mistake(
                "start gets one reward",
                start_weighted_by(lambda r: r[0]),
                "The start is credited with the first reward only, but it affects "
                "the later ones too.",
                "def-episodic-objective",
            ),
            Mistake(
                "start gets the undiscounted total",
                start_weighted_by(np.sum),
                "The start is credited with the plain total of the rewards, which is "
                "not what J averages.",
                "def-episodic-objective",
            ),
            Mistake(
                "start takes a step",
                lambda start, scores, r, gamma: (
                    gamma * by_reward(start, scores, r, gamma)
                ),
                "Everything is discounted once too often. Drawing the start takes "
                "no time: the first action is still at t = 0.",
            ),
            Mistake(
                "missing γ^t",
                no_gamma_t,
                "The start's term is right, but late actions count for too much. "
                "Their returns are discounted only back to their own step.",
            ),
            Mistake(
                "G₀ at every step",
                whole_return,
                "Every score has the whole return. That has the right mean, but the "
                "task asks that no action be credited with rewards from before it.",
            ),
        ],
    )


def _looping_mdp(rng: Rng, n: int, m: int, d: int, gamma: float) -> dict[str, Any]:
    """Tables that belong together: q and the scores are those of a real policy."""
    P = rng.multinomial(8, np.full(n + 1, 1 / (n + 1)), (n, m))[..., :n] / 10
    pi = (1 + rng.multinomial(10 - m, np.full(m, 1 / m), n)) / 10
    features = rng.integers(-3, 4, (n, m, d))
    scores = features - np.einsum("sa,sad->sd", pi, features)[:, None]
    q = uniform(rng, -3, 3, (n, m))
    return {"P": P, "pi": pi, "q": q, "scores": scores.round(1), "gamma": gamma}


@exercise("ch4-recursion")
def recursion() -> Function:
    def nudged(P: Array, pi: Array, q: Array, scores: Array, gamma: float) -> Array:
        """Recover the rewards, move the policy, and see how the values change."""
        rewards = q - gamma * P @ (pi * q).sum(axis=1)

        def value(theta: Array, s: int) -> Array:
            moved = pi * np.exp(scores @ theta)
            moved /= moved.sum(axis=1, keepdims=True)
            A = np.eye(len(P)) - gamma * np.einsum("sa,san->sn", moved, P)
            return np.linalg.solve(A, (moved * rewards).sum(axis=1))[s]

        zero = np.zeros(scores.shape[2])
        return [derivative(partial(value, s=s), zero) for s in range(len(P))]

    def unrolled(
        rounds: int = 200,
        weighted: bool = True,
        discounted: bool = True,
        moves: str = "sa,san->sn",
    ) -> Any:
        def wrong(P: Array, pi: Array, q: Array, scores: Array, gamma: float) -> Array:
            total = here = np.einsum("sa,sad->sd", pi * q if weighted else q, scores)
            step = np.einsum(moves, pi, P) * (gamma if discounted else 1)
            for _ in range(rounds):
                total = here + step @ total
            return total

        return wrong

    def solved(sign: int = 1, weighted: bool = True) -> Any:
        def wrong(P: Array, pi: Array, q: Array, scores: Array, gamma: float) -> Array:
            step = np.einsum("sa,san->sn", pi if weighted else pi**0, P)
            here = unrolled(rounds=0)(P, pi, q, scores, gamma)
            return np.linalg.solve(np.eye(len(P)) - sign * gamma * step, here)

        return wrong

    return Function(
        nudged,
        cases=lambda rng: [
            *(
                _looping_mdp(rng, *sizes, uniform(rng, 0.5, 0.9))
                for sizes in [(2, 2, 2), (3, 2, 4), (4, 3, 2), (5, 3, 1)]
            ),
            _looping_mdp(rng, 3, 2, 2, 1.0),
        ],
        library=["pgutils.exact."],
        equation="eq-gradient-recursion",
        praise="The gradient is a value function too, for a task whose reward is "
        "q times the score.",
        mistakes=[
            Mistake(
                "no later term",
                unrolled(rounds=0),
                "This is the gain from choosing better here. The gain from choosing "
                "better in later states is missing.",
            ),
            Mistake(
                "unrolled once",
                unrolled(rounds=1),
                "This looks one step ahead and stops. The next state's gradient has "
                "a later term of its own.",
            ),
            Mistake(
                "missing γ",
                unrolled(discounted=False),
                "Improvements in later states count in full, as if there were no "
                "discount.",
            ),
            Mistake(
                "missing statistical weight",
                unrolled(weighted=False),
                "In the term with q, all actions count alike, however seldom the "
                "policy takes them. A score is ∇ln π, not ∇π.",
            ),
            Mistake(
                "later term not weighted",
                solved(weighted=False),
                "In the later term, the moves of all the actions are added up in "
                "full. The policy weights both terms in the brackets.",
            ),
            Mistake(
                "later term's sign",
                solved(sign=-1),
                "An improvement in a later state counts against this one. Check the "
                "sign when you gather the unknowns on one side.",
            ),
            Mistake(
                "transitions transposed",
                unrolled(moves="sa,san->ns"),
                "Each state collects from the states that lead to it, not from those "
                "that it leads to. Look for a transposed matrix.",
            ),
        ],
    )
