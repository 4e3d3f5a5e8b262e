"""Chapter 2: the online rule, its noise, and multiplying by one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from .kit import (
    Array,
    Formula,
    Function,
    Mistake,
    Number,
    Rng,
    applied,
    derivative,
    exercise,
    uniform,
)

LIBRARY = ["pgutils.rules.", "pgutils.policies.", "pgutils.gains.Gain.log_slope"]
Factor = Callable[[int, float, float], float]  # from y, g and g′: what multiplies R·x


def _factor(y: int, g: float, slope: float) -> float:
    """The slope in z of the chosen output's log-probability, by finite differences."""

    def log_chance(step: float) -> float:
        land = g + slope * step
        return np.log(land if y else 1 - land)

    return derivative(log_chance, 0.0, 1e-5)


WRONG_FACTORS = [
    Mistake(
        "logistic rule",
        lambda y, g, slope: y - g,
        "This is reward × surprise × input, which holds for the logistic gain only. "
        "With this gain, the slope does not cancel.",
    ),
    Mistake(
        "chapter 1's shortcut",
        lambda y, g, slope: (2 * y - 1) * slope,
        "This is the shortcut that failed in chapter 1. It makes no allowance for "
        "how often the output is chosen.",
    ),
    Mistake(
        "slope left out",
        lambda y, g, slope: _factor(y, g, slope) / slope,
        "The bracket is right, but the slope of the gain is missing.",
    ),
    Mistake(
        "other output's probability",
        lambda y, g, slope: _factor(y, 1 - g, slope),
        "This divides by the probability of the output that was not chosen.",
    ),
    Mistake(
        "minus sign lost",
        lambda y, g, slope: abs(_factor(y, g, slope)),
        "In your update, a reward for flying on makes landing more likely. Check that "
        "term's sign.",
    ),
]


@exercise(
    "ch2-by-hand",
    book={"flower": [2, -1], "chance_to_land": 0.8, "gain_slope": 0.28, "payoff": 3},
    vary=lambda rng: {
        "flower": [int(rng.integers(1, 5)), -int(rng.integers(1, 5))],
        "chance_to_land": uniform(rng, 0.6, 0.9),
        "gain_slope": uniform(rng, 0.26, 0.38),
        "payoff": rng.integers(2, 9),
    },
)
def by_hand(
    flower: list[int], chance_to_land: float, gain_slope: float, payoff: int
) -> Number:
    def update(factor: Factor, y: int = 0) -> Array:
        return 0.1 * payoff * factor(y, chance_to_land, gain_slope) * np.array(flower)

    return Number(
        update(_factor),
        equation="eq-online-rule",
        praise="She made her rarer choice, so this one trial has to speak for many.",
        mistakes=[
            *applied(update, WRONG_FACTORS),
            Mistake(
                "landed",
                update(_factor, y=1),
                "This is the update after a landing, but she flew on.",
            ),
            Mistake(
                "reward left out",
                update(_factor) / payoff,
                "The direction is right, but the reward has no effect on the size of "
                "the step.",
            ),
            Mistake(
                "step size left out",
                10 * update(_factor),
                "The direction is right, but the step size is missing.",
            ),
        ],
    )


@exercise("ch2-how-many")
def how_many() -> Formula:
    def right(g: float, r: float, eps: float) -> Array:
        chances, updates = [1 - g, g], [0, r * _factor(1, g, g * (1 - g))]
        variance = np.cov(updates, aweights=chances, bias=True)
        return variance / (eps * np.dot(chances, updates)) ** 2

    return Formula(
        right,
        symbols="g r eps",
        cases=lambda rng: [
            {
                "g": uniform(rng, 0.1, 0.45),
                "r": uniform(rng, 1.5, 4),
                "eps": uniform(rng, 0.05, 0.4),
            }
            for _ in range(5)
        ],
        equation="eq-online-error",
        praise="The size of the reward cancels: what makes learning slow is how "
        "seldom she tries landing.",
        mistakes=[
            Mistake(
                "mean square for variance",
                "1/(g*eps**2)",
                "This uses the update's mean square for V. A variance also takes "
                "away the square of the mean.",
            ),
            Mistake(
                "absolute error",
                "r**2*g*(1 - g)**3/eps**2",
                "This makes the error equal to ε itself. It should be ε times the "
                "gradient.",
            ),
            Mistake(
                "square root kept",
                "sqrt((1 - g)/g)/eps",
                "This is √n. The error falls only as the square root of the number "
                "of trials.",
            ),
            Mistake(
                "ε not squared",
                "(1 - g)/(g*eps)",
                "Here, halving ε only doubles the trials. Square both sides in full.",
            ),
            Mistake(
                "variance of the reward",
                "1/(g*(1 - g)*eps**2)",
                "This uses the variance of the reward. V is the variance of the "
                "update, which has another factor.",
                "eq-logistic-online-rule",
            ),
        ],
    )


def _trial(rng: Rng, d: int) -> dict[str, Array]:
    return {"theta": uniform(rng, 0.2, 0.6, d), "x": uniform(rng, 0.4, 1.2, d)}


@exercise("ch2-always-lands")
def always_lands() -> Function:
    def update(factor: Factor) -> Any:
        def trial(theta: Array, x: Array, y: int, reward: float) -> Array:
            z = theta @ x
            return reward * factor(y, ndtr(z), derivative(ndtr, z)) * x

        return trial

    return Function(
        update(_factor),
        planted=update(lambda y, g, slope: y * slope / g),
        cases=lambda rng: [
            _trial(rng, d) | {"y": y, "reward": sign * uniform(rng, 0.5, 3)}
            for d, y, sign in [(1, 0, 1), (2, 1, 1), (3, 0, -1), (2, 1, -1)]
        ],
        library=[*LIBRARY, "pgutils.gains.Probit.log_slope"],
        equation="eq-online-rule",
        praise="Flying on is a choice too, and its reward is what landing has to beat.",
        mistakes=[
            *applied(update, WRONG_FACTORS),
            Mistake(
                "divides by g for both outputs",
                update(lambda y, g, slope: (2 * y - 1) * slope / g),
                "Flying on now counts, with the right sign, but it is divided by the "
                "chance of landing.",
            ),
            Mistake(
                "surprise for the bracket",
                update(lambda y, g, slope: slope * (y - g)),
                "The signs are right now, but y − g is only the bracket's numerator.",
                "eq-online-bracket",
            ),
            Mistake(
                "switch ignored",
                update(lambda y, g, slope: slope / g),
                "The update is now the same whichever output was chosen.",
            ),
        ],
    )


@exercise("ch2-distracted")
def distracted() -> Function:
    def gain(z: float) -> float:
        return 0.1 + 0.8 * expit(z)

    def step(factor: Factor, choose: Any = np.less) -> Any:
        def trial(theta: Array, x: Array, pays: Array, u: float, alpha: float) -> Array:
            z = theta @ x
            y = int(choose(u, gain(z)))
            return theta + alpha * pays[y] * factor(y, gain(z), derivative(gain, z)) * x

        return trial

    def cases(rng: Rng) -> Any:
        # The gain lies between 0.5 and 0.9, so these draws give both outputs.
        for d, u in [(1, 0.3), (2, 0.93), (3, 0.05), (2, 0.97), (4, 0.6)]:
            pays = rng.permutation([uniform(rng, -2, -0.5), uniform(rng, 1, 3)])
            alpha = uniform(rng, 0.2, 0.6)
            yield _trial(rng, d) | {"pays": pays, "u": u, "alpha": alpha}
        # Here u falls between the logistic and the gain, so a lapse decides.
        for sign, u in [(1, 0.87), (-1, 0.13)]:
            yield {
                "theta": sign * uniform(rng, 1, 1.5, 2),
                "x": np.ones(2),
                "pays": uniform(rng, 1, 3, 2),
                "u": u,
                "alpha": uniform(rng, 0.2, 0.6),
            }

    return Function(
        step(_factor),
        cases=cases,
        library=LIBRARY,
        equation="eq-online-rule",
        praise="Her lapses keep both choices alive, but the slope still vanishes "
        "when the drive is large.",
        mistakes=[
            *applied(step, WRONG_FACTORS),
            Mistake(
                "0.8 left out of the slope",
                step(lambda y, g, slope: _factor(y, g, slope) / 0.8),
                "Every step is a quarter too long. This gain is less steep than the "
                "logistic.",
            ),
            Mistake(
                "slope from the whole gain",
                step(lambda y, g, slope: 0.8 * (y - g)),
                "This takes 0.8·g(1 − g) for the slope. That identity belongs to the "
                "logistic part of the gain, not to all of it.",
                "eq-logistic-gain-slope",
            ),
            Mistake(
                "no lapses in the bracket",
                step(lambda y, g, slope: _factor(y, (g - 0.1) / 0.8, slope)),
                "The bracket uses the logistic part alone. It needs the probability "
                "with which she really made her choice.",
            ),
            Mistake(
                "no lapses in the choice",
                step(_factor, lambda u, g: u < (g - 0.1) / 0.8),
                "The update is right, but she chooses as if she were never "
                "distracted. Look at what `u` is compared with.",
                "def-binary-neuron",
            ),
            Mistake(
                "step size left out",
                lambda theta, x, pays, u, alpha: step(_factor)(theta, x, pays, u, 1),
                "The direction is right, but `alpha` has no effect.",
            ),
            Mistake(
                "choice reversed",
                step(_factor, np.greater),
                "She lands when `u` is above g, and so with the wrong probability.",
                "def-binary-neuron",
            ),
            Mistake(
                "no randomness",
                step(_factor, lambda u, g: g > 0.5),
                "She always makes her likelier choice: `u` has no effect.",
                "def-binary-neuron",
            ),
            Mistake(
                "change only",
                lambda theta, *rest: step(_factor)(theta, *rest) - theta,
                "This is the right change. Return the weights after it.",
            ),
        ],
    )


@exercise("ch2-guide")
def guide() -> Formula:
    def right(r: float, x: float, y: int, g: float, slope: float, q: float) -> Array:
        def this_outputs_share_of_J(step: float) -> float:
            land = g + slope * x * step
            return r * [1 - land, land][y]

        return derivative(this_outputs_share_of_J, 0.0) / [1 - q, q][y]

    return Formula(
        right,
        symbols="r x y g slope q",
        cases=lambda rng: [
            {
                "r": uniform(rng, 1.5, 4),
                "x": uniform(rng, 1.2, 3),
                "y": y,
                "g": uniform(rng, 0.1, 0.3),
                "slope": uniform(rng, 0.25, 0.4),
                "q": uniform(rng, 0.52, 0.68),
            }
            for y in (1, 0, 1, 0)
        ],
        equation="eq-batch-times-one",
        praise="Divide by the probability with which the output was really drawn, "
        "and you can learn from another's choices.",
        mistakes=[
            Mistake(
                "the bee's own rule",
                "r*slope*(y/g - (1 - y)/(1 - g))*x",
                "This is right when the bee chooses. But the trials now supply the "
                "guide's probabilities as the statistical weight.",
            ),
            Mistake(
                "chapter 1's shortcut",
                "r*slope*(2*y - 1)*x",
                "On average, this counts the guide's favourite output too heavily.",
                "eq-shortcut-mean",
            ),
            Mistake(
                "input left out",
                "r*slope*(y/q - (1 - y)/(1 - q))",
                "This is right on average for the slope in the drive. One more link "
                "of the chain rule leads to θ.",
                "eq-batch-with-switches",
            ),
            Mistake(
                "logistic slope",
                "r*g*(1 - g)*(y/q - (1 - y)/(1 - q))*x",
                "This takes g(1 − g) for the slope, but her gain need not be the "
                "logistic.",
                "eq-batch-with-switches",
            ),
            Mistake(
                "the guide's rule",
                "r*(y - q)*x",
                "This is how a logistic guide would learn. Its mean is the guide's "
                "gradient, and not the young bee's.",
                "eq-batch-with-switches",
            ),
            Mistake(
                "multiplied by q",
                "r*slope*(y*q - (1 - y)*(1 - q))*x",
                "The trials already supply the guide's probabilities once, and this "
                "supplies them again.",
            ),
            Mistake(
                "divides by q for both outputs",
                "r*slope*(2*y - 1)/q*x",
                "This is right after a landing. How often does the guide fly on?",
            ),
            Mistake(
                "minus sign lost",
                "r*slope*(y/q + (1 - y)/(1 - q))*x",
                "This is right after a landing, but has the wrong sign after flying "
                "on.",
                "eq-batch-with-switches",
            ),
            Mistake(
                "slope left out",
                "r*(y/q - (1 - y)/(1 - q))*x",
                "The slope of the bee's gain is missing. It is still her own expected "
                "reward that she differentiates.",
                "eq-batch-with-switches",
            ),
        ],
    )
