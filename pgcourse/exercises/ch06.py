"""Chapter 6: baselines."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, logit

import pgutils as pg

from .kit import (
    Array,
    Choice,
    Edge,
    Formula,
    Function,
    Learner,
    Mistake,
    Number,
    Rng,
    derivative,
    discounts,
    exercise,
    returns_to_go,
    uniform,
)


@exercise("ch6-allowed")
def allowed() -> Choice:
    return Choice(
        "c",
        equation="eq-baseline-term-vanishes",
        praise="What counts is when a baseline is settled, not how accurate it is.",
        mistakes=[
            Mistake(
                "past rewards thought to bias",
                "a",
                "The rewards so far depend on earlier actions, but not on this one. "
                "They are settled before it is drawn, so they come out of the average.",
            ),
            Mistake(
                "a silly baseline thought to bias",
                "b",
                "This is a dreadful guess at the return, and it will add a lot of "
                "variance. But it is the same whichever action is drawn: no bias.",
            ),
            Mistake(
                "a random baseline thought to bias",
                "d",
                "The previous return is random, but it is known before this episode "
                "begins. Whatever its value, it multiplies a score of mean zero.",
            ),
        ],
    )


def _three_arms(rng: Rng) -> dict[str, Any]:
    percent = rng.permutation([*(ends := rng.integers(5, 31, 2)), 100 - ends.sum()])
    return {"chances": percent / 100, "payouts": rng.permutation(20)[:3] + 1}


@exercise(
    "ch6-best-baseline",
    book={"chances": [0.6, 0.3, 0.1], "payouts": [1, 4, 10]},
    vary=_three_arms,
)
def best_baseline(chances: list[float], payouts: list[float]) -> Number:
    pi, R, arms = np.array(chances), np.array(payouts), np.arange(3)

    def log_prob(a: Any, theta: float) -> Array:
        return log_softmax(np.log(pi) + theta * arms)[a]

    u = np.array([derivative(partial(log_prob, a), 0) for a in arms])
    return Number(
        minimize_scalar(lambda b: np.cov((R - b) * u, aweights=pi, ddof=0)).x,
        equation="eq-best-one-step-baseline",
        praise="The best baseline leans towards the arms with the largest scores.",
        mistakes=[
            Mistake(
                "the state value",
                pi @ R,
                "This is the mean reward. It treats all updates as equally large, "
                "but the arms' scores differ.",
            ),
            Mistake(
                "probabilities left out",
                np.average(R, weights=u**2),
                "You weighted the arms by their squared scores alone. An arm that is "
                "seldom pulled seldom adds to the noise.",
            ),
            Mistake(
                "scores not squared",
                np.average(R, weights=pi * abs(u)),
                "Your weights hold an unsquared score. A variance is made of squares.",
            ),
            Mistake(
                "weights not normalised",
                pi * u**2 @ R,
                "Your weights do not add up to 1, so this is not yet an average.",
            ),
            Mistake(
                "the gradient",
                pi * u @ R,
                "This is the mean of the estimate, which is the same for every "
                "baseline. The task is about its variance.",
            ),
            Mistake(
                "mean arm taken as 1",
                np.average(R, weights=pi * (arms - 1) ** 2),
                "Your scores take the mean arm to be 1, but the policy does not pull "
                "the arms equally often.",
                "eq-score-mean-zero",
            ),
            Mistake(
                "arm number as the score",
                np.average(R, weights=pi * arms**2),
                "You used the arm's number as its score. A score has mean zero.",
                "eq-score-mean-zero",
            ),
        ],
    )


@exercise("ch6-variance")
def variance() -> Formula:
    def enumerated(P: float, r0: float, r1: float, b: float) -> Array:
        u0 = derivative(lambda x: np.log(expit(-x)), logit(P))
        u1 = derivative(lambda x: np.log(expit(x)), logit(P))
        return np.cov([(r0 - b) * u0, (r1 - b) * u1], aweights=[1 - P, P], ddof=0)

    def case(rng: Rng) -> dict[str, float]:
        rest = {name: uniform(rng, -3, 3) for name in ("r0", "r1", "b")}
        return {"P": uniform(rng, 0.1, 0.9), **rest}

    square = "P*(1-P)**2*(r1-b)**2 + (1-P)*P**2*(r0-b)**2"
    return Formula(
        enumerated,
        symbols="P r0 r1 b",
        cases=lambda rng: [case(rng) for _ in range(6)],
        equation="eq-baseline-variance",
        praise="It factors into a perfect square, so some baseline removes all noise.",
        mistakes=[
            Mistake(
                "mean not subtracted",
                square,
                "This is the mean square of the estimate. Its mean is not zero.",
            ),
            Mistake(
                "mean not squared",
                f"{square} - P*(1-P)*(r1-r0)",
                "You subtracted the mean from the mean square without squaring it.",
            ),
            Mistake(
                "the mean",
                "P*(1-P)*(r1-r0)",
                "This is the mean of the estimate, not its variance.",
            ),
            Mistake(
                "probabilities left out",
                "(1-P)**2*(r1-b)**2 + P**2*(r0-b)**2 - (P*(1-P)*(r1-r0))**2",
                "Your mean square adds the two arms as if both were always pulled.",
            ),
            Mistake(
                "slope in P",
                "((1-P)*r1 + P*r0 - b)**2/(P*(1-P))",
                "Your scores are slopes in P. The parameter is θ, so the chain rule "
                "has one more link.",
                "eq-two-arm-best-baseline",
            ),
            Mistake(
                "baseline added",
                "P*(1-P)*((1-P)*r1 + P*r0 + b)**2",
                "This is the variance when b is added to the reward.",
                "def-baseline-estimate",
            ),
            Mistake(
                "arms swapped",
                "P*(1-P)*(P*r1 + (1-P)*r0 - b)**2",
                "Your variance is least at the mean reward. Check which arm has which "
                "probability and score: the likelier arm has the smaller score.",
                "eq-two-arm-best-baseline",
            ),
            Mistake(
                "score of arm 0 positive",
                "P*(1-P)*((1-P)*(r1-b) - P*(r0-b))**2",
                "Both of your scores have the same sign, so they cannot average to 0.",
                "eq-baseline-term-vanishes",
            ),
            Mistake(
                "variance of the reward",
                "P*(1-P)*(r1-r0)**2",
                "This is the variance of R − b alone, which no baseline can change. "
                "The estimate also holds the score.",
                "def-baseline-estimate",
            ),
        ],
    )


@exercise("ch6-batch-bug")
def batch_bug() -> Function:
    def centring(peer: Callable[..., bool], alone: Any = np.zeros_like) -> Any:
        """Each reward less the mean of its peers', or less `alone(R)` if it has none.

        `peer(i, s, a)` is told if two trials have the same index, state and action.
        """

        def centre(S: Array, A: Array, R: Array) -> Array:
            peers = np.vectorize(peer)(
                *(np.equal.outer(x, x) for x in (np.arange(len(R)), S, A))
            )
            n = peers.sum(axis=1)
            return R - np.where(n, peers @ R / np.maximum(n, 1), alone(R))

        return centre

    def from_earlier(S: Array, A: Array, R: Array) -> Array:
        peers = np.tril(np.equal.outer(S, S), -1)
        return R - peers @ R / np.maximum(peers.sum(axis=1), 1)

    def batch(rng: Rng, states: list[int]) -> dict[str, Array]:
        actions = np.arange(len(states)) // 2 % 2
        rewards = uniform(rng, 1, 9, len(states))
        return {"states": np.array(states), "actions": actions, "rewards": rewards}

    return Function(
        centring(lambda i, s, a: s and not i),
        planted=centring(lambda i, s, a: s and a and not i),
        cases=lambda rng: [
            batch(rng, [0, 0, 0, 0]),
            batch(rng, [0, 1, 0, 1, 1, 0]),
            batch(rng, rng.permutation(np.arange(12) % 3).tolist()),
            Edge(batch(rng, [0, 2, 0])),
        ],
        equation="eq-baseline-term-vanishes",
        praise="Judged against its own kind, every action looks merely average.",
        mistakes=[
            Mistake(
                "own reward in the baseline",
                centring(lambda i, s, a: s),
                "Each trial's own reward is now part of its baseline. That shrinks "
                "the gradient, most of all in states that are seldom visited.",
                "eq-batch-mean-shrinkage",
            ),
            Mistake(
                "states pooled",
                centring(lambda i, s, a: not i),
                "Your baseline averages over all states. It is unbiased, but it "
                "leaves in the noise of which state happened to come up.",
                "def-baseline-estimate",
            ),
            Mistake(
                "grouped by action",
                centring(lambda i, s, a: a and not i),
                "Your baseline ignores the state, and it depends on the action taken.",
            ),
            Mistake(
                "compared with the other actions",
                centring(lambda i, s, a: s and not a),
                "You compare each trial with those that took a different action. "
                "Which trials those are still depends on the action being judged.",
            ),
            Mistake(
                "grouped by state and action, with itself",
                centring(lambda i, s, a: s and a),
                "Leaving a trial out of its own baseline was right. The fault is in "
                "which other trials it is compared with.",
            ),
            Mistake(
                "earlier trials only",
                from_earlier,
                "You use only the earlier trials. That is unbiased, but wasteful: do "
                "the later ones know anything of this trial's action?",
                "eq-batch-mean-shrinkage",
            ),
            Mistake(
                "no baseline",
                centring(lambda i, s, a: False),
                "These are the plain rewards. Repair the baseline, and keep it.",
                "def-baseline-estimate",
            ),
            Mistake(
                "lone trial silenced",
                centring(lambda i, s, a: s and not i, alone=np.copy),
                "A trial that is alone in its state gets weight 0, as if its own "
                "reward were its baseline.",
                "eq-batch-mean-shrinkage",
            ),
        ],
    )


def _rule(fault: str = "") -> Callable[..., Any]:
    """REINFORCE with a baseline, by finite differences, with at most one fault."""

    def rule(
        env: Any, policy: Any, critic: Any, theta: Array, w: Array,
        alpha: float, alpha_w: float, gamma: float, rng: Rng,
    ) -> Any:  # fmt: skip
        steps, _, terminated = pg.generate_episode(env, policy, theta, rng)
        R = np.array([step[2] for step in steps])
        powers, returns = discounts(R, gamma), returns_to_go(R, gamma)
        first_theta, first_w = theta.copy(), w.copy()
        if fault == "step sizes swapped":
            alpha, alpha_w = alpha_w, alpha
        order = -1 if fault == "last step first" else 1
        for t, (S, A, _) in list(enumerate(steps))[::order]:
            G = {
                "G₀ at every step": returns[0],
                "undiscounted return": R[t:].sum(),
                "reward for return": R[t],
            }.get(fault, returns[t])
            frozen = fault in ("w held fixed", "θ and w held fixed")
            delta = G - critic.value(first_w if frozen else w, S)
            error = {
                "w moved by the return": G,
                "γ^t in the baseline's step": powers[t] * delta,
                "sign of δ": -delta,
                "sign of w's step": -delta,
            }.get(fault, delta)
            w += alpha_w * error * critic.gradient(w, S)
            weight = {
                "missing γ^t": delta / powers[t],
                "baseline not subtracted": G,
                "δ recomputed": G - critic.value(w, S),
                "sign of δ": -delta,
            }.get(fault, delta)
            at = first_theta if fault == "θ and w held fixed" else theta
            score = derivative(partial(policy.log_prob, s=S, a=A), at)
            theta += alpha * powers[t] * weight * score
        return R.sum(), len(R), terminated

    return rule


@exercise("ch6-reinforce-baseline")
def reinforce_baseline() -> Learner:
    estimate, regression = "def-baseline-estimate", "eq-baseline-regression"
    faults = {
        "missing γ^t": ("Late steps move θ as much as early ones.", estimate),
        "G₀ at every step": (
            "Every step is judged by the whole episode's return, including rewards "
            "that came before it.",
            "def-return",
        ),
        "undiscounted return": ("Your returns are not discounted.", "def-return"),
        "reward for return": (
            "Each step is judged by its own reward, with none of the later ones.",
            "def-return",
        ),
        "baseline not subtracted": (
            "The baseline is learned, but θ's update never uses it.",
            estimate,
        ),
        "w moved by the return": (
            "w moves by the return itself, so it would never settle.",
            regression,
        ),
        "γ^t in the baseline's step": (
            "The step of w is discounted too. That factor comes from ∇J, and has no "
            "part in fitting the baseline.",
            regression,
        ),
        "δ recomputed": (
            "θ's update uses the baseline after it has been fitted to this very "
            "return, which shrinks the weight.",
            estimate,
        ),
        "sign of δ": (
            "Both updates go backwards: a return above the baseline lowers the "
            "baseline, and discourages the action.",
            regression,
        ),
        "sign of w's step": (
            "The baseline moves away from the return. The direction in the equation "
            "is already downhill.",
            regression,
        ),
        "last step first": (
            "You update from the last step back to the first. That is a sound "
            "method, but here the updates should go forwards in time.",
            estimate,
        ),
        "step sizes swapped": ("θ and w have each other's step size.", regression),
        "w held fixed": (
            "All of your δs use the w from the start of the episode. That is a sound "
            "method, but here each step should see the latest w.",
            regression,
        ),
        "θ and w held fixed": (
            "You sum the terms at the episode's first θ and w. That is a sound "
            "method, but here each step should see the latest of both.",
            estimate,
        ),
    }
    return Learner(
        _rule(),
        equation=estimate,
        critic_equation=regression,
        praise="One error both corrects the baseline and judges the action.",
        mistakes=[Mistake(name, _rule(name), *said) for name, said in faults.items()],
    )
