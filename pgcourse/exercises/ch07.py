"""Chapter 7: actor-critic."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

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
    exercise,
    uniform,
)

PAST_THE_END = (
    "The next state's value is counted even when the task is over, and no more reward "
    "can come."
)
CUT_AS_END = (
    "A cut-off is treated as the end of the task. We only stopped watching: the next "
    "state is worth as much as ever."
)


@exercise("ch7-td-target")
def td_target() -> Function:
    def target(future: Callable[[bool, bool], bool]) -> Callable[..., Array]:
        return lambda r, v, gamma, *flags: np.polyval([v * future(*flags), r], gamma)

    def case(rng: Rng, terminated: bool, truncated: bool) -> dict[str, Any]:
        return {
            "reward": uniform(rng, 0.5, 3) * float(rng.choice([-1, 1])),
            "v_next": uniform(rng, 4, 12) * float(rng.choice([-1, 1])),
            "gamma": uniform(rng, 0.5, 0.95),
            "terminated": terminated,
            "truncated": truncated,
        }

    endings = [(False, False), (True, False), (False, True)]
    return Function(
        target(lambda ended, cut: not ended),
        cases=lambda rng: [
            *(case(rng, *flags) for flags in 2 * endings),
            Edge(case(rng, True, True)),
        ],
        equation="def-td-error",
        praise="Truncation stops the loop, but it has no say in the target.",
        mistakes=[
            Mistake(
                "bootstraps past termination", target(lambda *_: True), PAST_THE_END
            ),
            Mistake(
                "cut-off treated as the end",
                target(lambda ended, cut: not (ended or cut)),
                CUT_AS_END,
            ),
            Mistake(
                "flags swapped",
                target(lambda ended, cut: not cut),
                "You drop the future at the time limit, and keep it when the task is "
                "over. Which flag means which?",
            ),
            Mistake(
                "truncation overrides termination",
                target(lambda ended, cut: cut or not ended),
                "When the task ends on the very last permitted step, you still count "
                "a future. Is there one?",
            ),
            Mistake(
                "missing γ",
                lambda r, v, gamma, ended, cut: r + v * (not ended),
                "The next state lies a step ahead, but its value is not discounted.",
            ),
            Mistake(
                "~ for not",
                lambda r, v, gamma, ended, cut: r - gamma * v * (1 + ended),
                "The future counts negatively. Did you write `~terminated`? For a "
                "Python bool that is −1 or −2: use `not`.",
            ),
            Mistake(
                "reward discounted",
                lambda r, v, gamma, ended, cut: gamma * (r + v * (not ended)),
                "The reward is discounted too. A return counts its first one in full.",
                "def-return",
            ),
            Mistake(
                "last reward dropped",
                lambda r, v, gamma, ended, cut: (r + gamma * v) * (not ended),
                "At termination your whole target is 0, but the last reward is real.",
            ),
        ],
    )


@exercise("ch7-optimist")
def optimist() -> Choice:
    return Choice(
        "b",
        equation="eq-handout-step-zero",
        praise="This actor follows the critic's surprise, not the arms' rewards.",
        mistakes=[
            Mistake(
                "weighted by the value",
                "a",
                "That is what happens if the score is weighted by the critic's value. "
                "Here it is δ. What is its sign when 3 is expected and 1 comes?",
                "def-q-td-error",
            ),
            Mistake(
                "same stall as from zero",
                "c",
                "That is what happens when the critic starts at 0, so that arm 1 is a "
                "pleasant surprise. Is it one here?",
                "def-q-td-error",
            ),
            Mistake(
                "the push never ends",
                "d",
                "The direction is right, but the critic is learning too. What is left "
                "of δ once it predicts arm 1 correctly?",
            ),
            Mistake(
                "the actor never moves",
                "e",
                "The mean step is zero when the critic is perfect, and this critic "
                "starts out wrong.",
            ),
        ],
    )


@exercise(
    "ch7-wrong-critic",
    book={"chance": 0.8, "discount": 0.9, "pay": [2, 1], "guess": [6, 3], "start": 4},
    vary=lambda rng: {
        "chance": uniform(rng, 0.55, 0.9),
        "discount": uniform(rng, 0.6, 0.9),
        "guess": [int(rng.integers(5, 13)), int(rng.integers(1, 5))],
        "start": rng.integers(2, 8),
    },
)
def wrong_critic(
    chance: float, discount: float, pay: list[float], guess: list[float], start: float
) -> Number:
    def slope(worth: Array) -> Array:
        """The gradient of the mean of `worth` over the first action."""
        return derivative(lambda x: expit([-x, x]) @ worth, logit(chance))

    R, v = np.array(pay), np.array(guess)
    delta = R + discount * v - start
    return Number(
        slope(R + discount * v),
        equation="eq-critic-bias",
        praise="Action 1 is the better one, yet the actor is pushed away from it: it "
        "goes where the critic's guesses lead.",
        mistakes=[
            Mistake(
                "the true gradient",
                slope(R + discount * np.array([0, 5])),
                "This is the true gradient. The actor's first step never sees the "
                "real second reward, only the critic's guess at it.",
            ),
            Mistake(
                "missing γ",
                slope(R + v),
                "The next state's value is not discounted in your TD errors.",
                "def-td-error",
            ),
            Mistake(
                "no bootstrapping",
                slope(R),
                "Only the first rewards count in your answer. The episode goes on, "
                "and the two actions lead to different states.",
                "def-td-error",
            ),
            Mistake(
                "score left out",
                delta @ [1 - chance, chance],
                "This is the mean TD error. The actor multiplies each by its score.",
                "eq-td-actor-gradient",
            ),
            Mistake(
                "probabilities left out",
                delta @ [-chance, 1 - chance],
                "You added the two actions' updates as if both always happened.",
                "eq-td-actor-gradient",
            ),
            Mistake(
                "first rewards left out",
                slope(discount * v),
                "Only the critic's guesses count in your answer. A TD error also "
                "holds the reward for the step.",
                "def-td-error",
            ),
            Mistake(
                "slope in P",
                delta[1] - delta[0],
                "This is the slope in the probability of action 1. The score is a "
                "slope in θ.",
                "eq-td-actor-gradient",
            ),
            Mistake(
                "action 1 only",
                chance * (1 - chance) * delta[1],
                "This is action 1's share of the mean. Action 0 moves θ too.",
                "eq-td-actor-gradient",
            ),
            Mistake(
                "score of action 0 positive",
                chance * (1 - chance) * delta.sum(),
                "Both of your scores are positive, so they cannot average to 0.",
                "eq-score-mean-zero",
            ),
            Mistake(
                "flipped sign",
                -slope(R + discount * v),
                "The sign is reversed. Check the order of the terms in δ, and that θ "
                "raises the probability of action 1.",
                "def-td-error",
            ),
        ],
    )


@exercise("ch7-cut-off")
def cut_off() -> Formula:
    def settled(r: float, gamma: float, n: int) -> float:
        def drift(w: float) -> float:
            return sum(r + gamma * (w if t < n - 1 else 0) - w for t in range(n))

        return float(brentq(drift, 0, 1e4))

    return Formula(
        settled,
        symbols="r gamma n",
        cases=lambda rng: [
            {"r": uniform(rng, 1.5, 4), "gamma": uniform(rng, 0.6, 0.95), "n": n}
            for n in (3, 4, 7, 20)
        ],
        equation="def-td-error",
        praise="The mistake acts like a smaller discount factor, γ(1 − 1/n).",
        mistakes=[
            Mistake(
                "the true value",
                "r/(1 - gamma)",
                "This is the true value, which a critic finds if it bootstraps at the "
                "cut. This critic does not.",
            ),
            Mistake(
                "the return of n steps",
                "r*(1 - gamma**n)/(1 - gamma)",
                "This is the return from an episode's first step. The critic has no "
                "clock: one w has to serve for all n steps.",
            ),
            Mistake(
                "the mean Monte Carlo return",
                "r/(1 - gamma)*(1 - gamma*(1 - gamma**n)/(n*(1 - gamma)))",
                "This is where fitting w to whole returns would settle. A TD target "
                "holds one reward, and then the critic's own guess.",
            ),
            Mistake(
                "one step too many",
                "r/(1 - gamma*n/(n + 1))",
                "You have n steps that bootstrap, and one more that does not. The "
                "step that is cut off is one of the n.",
            ),
            Mistake(
                "last step only",
                "r",
                "This is the last step's target. The other steps pull on w too.",
            ),
            Mistake(
                "shares swapped",
                "r/(1 - gamma/n)",
                "In your answer only one step in n bootstraps. Count again.",
            ),
            Mistake(
                "last reward dropped",
                "r*(n - 1)/(n - gamma*(n - 1))",
                "Your last target is 0, but that step still pays its reward.",
            ),
        ],
    )


def _rule(fault: str = "") -> Callable[..., Any]:
    """One-step actor-critic, by finite differences, with at most one fault."""

    def rule(
        env: Any, policy: Any, critic: Any, theta: Array, w: Array,
        alpha: float, alpha_w: float, gamma: float, rng: Rng,
    ) -> Any:  # fmt: skip
        S, rewards = env.reset(rng), []
        if fault == "step sizes swapped":
            alpha, alpha_w = alpha_w, alpha
        while True:
            A = policy.sample(theta, S, rng)
            S_next, R, ended = env.step(S, A, rng)
            rewards.append(R)
            cut, power = env.truncated(len(rewards)), gamma ** (len(rewards) - 1)
            ahead = {
                "bootstraps past termination": gamma,
                "cut-off treated as the end": gamma * (not (ended or cut)),
                "missing γ": not ended,
            }.get(fault, gamma * (not ended))
            # δ = R + slope·w, since the critic is linear.
            x = critic.gradient(w, S)
            slope = ahead * critic.gradient(w, S_next) - x
            delta = (R + slope @ w) * (-1 if fault == "sign of δ" else 1)
            direction = {
                "γ^t in the critic's step": power * x,
                "next state updated": critic.gradient(w, S_next),
                "target differentiated": -slope,
                "sign of w's step": -x,
            }.get(fault, x)
            w += alpha_w * delta * direction
            weight = {
                "missing γ^t": delta,
                "γ^(t+1)": gamma * power * delta,
                "δ recomputed": power * (R + slope @ w),
            }.get(fault, power * delta)
            score = derivative(partial(policy.log_prob, s=S, a=A), theta)
            theta += alpha * weight * score
            if ended or cut:
                return sum(rewards), len(rewards), ended
            S = S_next

    return rule


@exercise("ch7-actor-critic")
def actor_critic() -> Learner:
    error, actor = "def-td-error", "eq-td-actor-gradient"
    faults = {
        "bootstraps past termination": (PAST_THE_END, error),
        "cut-off treated as the end": (CUT_AS_END, error),
        "missing γ": ("The next state's value is not discounted in δ.", error),
        "missing γ^t": ("Late steps move θ as much as early ones.", actor),
        "γ^(t+1)": (
            "Every step of θ is discounted once too often. The first step has t = 0.",
            actor,
        ),
        "γ^t in the critic's step": (
            "The step of w is discounted too. That factor comes from ∇J, and belongs "
            "to the actor alone.",
            actor,
        ),
        "δ recomputed": (
            "The actor uses a δ worked out after w has moved, when the critic has "
            "already absorbed part of the surprise.",
            error,
        ),
        "next state updated": (
            "The critic corrects its guess for the state that it reached. Which "
            "state's guess does δ measure?",
            error,
        ),
        "target differentiated": (
            "The critic moves the next state's value too. Treat the target as a "
            "fixed number.",
            error,
        ),
        "sign of δ": (
            "Both updates go backwards: a pleasant surprise lowers the value, and "
            "discourages the action.",
            error,
        ),
        "sign of w's step": (
            "The critic moves its guess away from the target, not towards it.",
            error,
        ),
        "step sizes swapped": ("θ and w have each other's step size.", actor),
    }
    return Learner(
        _rule(),
        equation=actor,
        critic_equation=error,
        praise="Your agent learns at every step, and stores nothing of the episode.",
        mistakes=[Mistake(name, _rule(name), *said) for name, said in faults.items()],
    )
