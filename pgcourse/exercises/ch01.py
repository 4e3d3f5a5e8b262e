"""Chapter 1: the expected reward of a binary neuron, and its exact gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp
from scipy.special import expit, ndtr

from .kit import (
    Array,
    Choice,
    Code,
    Formula,
    Function,
    Mistake,
    Number,
    Rng,
    derivative,
    exercise,
    uniform,
)

LIBRARY = ["pgutils.exact.", "pgutils.rules.", "pgutils.learners.", "pgutils.training."]


def _expected(P: Array, R: Array, land: Array) -> Array:
    """Every pair of an input and an output, times its statistical weight."""
    return np.einsum("i,yi,iy", P, [1 - land, land], R)


def _two_flowers(rng: Rng) -> dict[str, Any]:
    share = rng.choice([1, 2, 3, 4, 6, 7, 8, 9])
    return {
        "colours": rng.permutation([-1, int(rng.integers(2, 4))]),
        "shares": np.array([share, 10 - share]) / 10,
        "flying_pays": rng.integers(1, 4, 2),
        "landing_pays": rng.permutation([0, int(rng.integers(4, 10))]),
        "weight": uniform(rng, 0.2, 0.9),
    }


@exercise(
    "ch1-by-hand",
    book={
        "colours": [-1, 2],
        "shares": [0.7, 0.3],
        "flying_pays": [1, 2],
        "landing_pays": [0, 5],
        "weight": 0.5,
    },
    vary=_two_flowers,
)
def by_hand(
    colours: Array,
    shares: Array,
    flying_pays: Array,
    landing_pays: Array,
    weight: float,
) -> Number:
    R = np.transpose([flying_pays, landing_pays])
    land = expit(weight * np.array(colours))
    return Number(
        _expected(shares, R, land),
        equation="eq-neuron-expected-reward",
        praise="The weight θ changed none of the four rewards, only how often each "
        "is collected.",
        mistakes=[
            Mistake(
                "P(x) left out",
                _expected([1, 1], R, land),
                "The two flowers' average rewards are added in full, as if every "
                "trial showed both.",
            ),
            Mistake(
                "flowers equally likely",
                _expected([0.5, 0.5], R, land),
                "The two flowers count equally here, but one is commoner.",
            ),
            Mistake(
                "outputs swapped",
                _expected(shares, R, 1 - land),
                "The chances of landing and of flying on have changed places. Check "
                "the sign in the exponent too.",
                "def-binary-neuron",
            ),
            Mistake(
                "landing only",
                _expected(shares, R * [0, 1], land),
                "This counts the landings only. Flying on pays something too.",
            ),
            Mistake(
                "no randomness",
                _expected(shares, R, land.round()),
                "This bee always makes her likelier choice. The drive sets only the "
                "probability of landing.",
                "def-binary-neuron",
            ),
            Mistake(
                "weight left out",
                _expected(shares, R, expit(colours)),
                "The chances of landing are those of a bee with θ = 1. The drive is "
                "the weight times the colour.",
                "def-binary-neuron",
            ),
            Mistake(
                "difference of rewards",
                _expected(shares, R - R[:, :1], land),
                "This is what she gains over always flying on. Only the gradient can "
                "do with differences: J counts the rewards in full.",
            ),
            Mistake(
                "input left out",
                _expected(shares, R, expit([weight, weight])),
                "The bee has the same chance of landing on both flowers here. Her "
                "drive depends on the colour.",
                "def-binary-neuron",
            ),
        ],
    )


@exercise("ch1-same-update")
def same_update() -> Choice:
    return Choice(
        "c",
        equation="eq-batch-rule",
        praise="Each input votes with a difference of rewards, so a bonus that the "
        "bee cannot influence drops out.",
        mistakes=[
            Mistake(
                "rewards doubled",
                "a",
                "The summit stays where it is, but every difference of rewards "
                "doubles, and the update with it.",
            ),
            Mistake(
                "bonus for landing",
                "b",
                "Every flower gets the same bonus, but only one of the two outputs "
                "does. Landing has become more attractive.",
            ),
            Mistake(
                "indifferent flower",
                "d",
                "The new flower casts no vote, but it makes all the others rarer, so "
                "the update halves.",
            ),
        ],
    )


def _another_gain(rng: Rng) -> dict[str, Code]:
    shape = rng.choice(
        [
            "0.5 + sp.atan({} * z) / sp.pi",
            "0.5 + 0.4 * sp.tanh({} * z)",
            "0.5 + 0.5 * z / sp.sqrt({} + z**2)",
            "sp.exp(-sp.exp(-{} * z))",
            "1 - sp.exp(-sp.exp({} * z))",
        ]
    )
    return {"new_gain": Code(shape.format(uniform(rng, 1.1, 1.9)))}


@exercise(
    "ch1-new-gain",
    book={"new_gain": Code("0.5 + sp.atan(z) / sp.pi")},
    vary=_another_gain,
)
def new_gain(new_gain: Code) -> Formula:
    z, drive = sp.Symbol("z"), sp.sympify("theta * x")
    gain = sp.sympify(new_gain.replace("sp.", ""))
    chance = sp.lambdify(z, gain, "math")
    g, slope = (f"({f.subs(z, drive)})" for f in (gain, gain.diff(z)))

    def right(theta: float, x: float, r0: float, r1: float) -> Array:
        def objective(t: float) -> Array:
            return _expected([1], [[r0, r1]], np.array([chance(t * x)]))

        return derivative(objective, theta)

    return Formula(
        right,
        symbols="theta x r0 r1",
        cases=lambda rng: [
            {
                "theta": sign * uniform(rng, 0.15, 0.4),
                "x": uniform(rng, 1.3, 2.2),
                "r0": uniform(rng, 0.5, 1.5),
                "r1": uniform(rng, 2, 4),
            }
            for sign in (1, -1, 1, -1)
        ],
        equation="eq-batch-rule",
        praise="A new gain changes one factor of the batch rule, and leaves the "
        "others as they were.",
        mistakes=[
            Mistake(
                "the objective",
                f"r1*{g} + r0*(1 - {g})",
                "This is the expected reward, and it is right. Now differentiate it.",
            ),
            Mistake(
                "inner derivative missing",
                f"{slope}*(r1 - r0)",
                "This is the slope in the drive z. One more link of the chain rule "
                "leads from z to θ.",
            ),
            Mistake(
                "logistic slope",
                f"{g}*(1 - {g})*(r1 - r0)*x",
                "This takes g(1 − g) for the slope, which is true of the logistic "
                "gain but not of this one.",
            ),
            Mistake(
                "θ for x",
                f"{slope}*(r1 - r0)*theta",
                "This is the slope in x. The variable that the bee can change is θ.",
            ),
            Mistake(
                "slope at the input",
                f"({gain.diff(z).subs(z, sp.Symbol('x'))})*(r1 - r0)*x",
                "The slope of the gain is taken at x. The gain is a function of the "
                "whole drive.",
            ),
            Mistake(
                "g for g′",
                f"{g}*(r1 - r0)*x",
                "The gain itself stands where its slope should.",
            ),
            Mistake(
                "landing only",
                f"{slope}*r1*x",
                "The reward for flying on is missing. Its probability depends on θ "
                "as well.",
            ),
            Mistake(
                "rewards added",
                f"{slope}*(r1 + r0)*x",
                "Both rewards pull the same way here. What happens to the chance of "
                "flying on when the chance of landing rises?",
            ),
            Mistake(
                "flipped sign",
                f"{slope}*(r0 - r1)*x",
                "The sign is reversed. `r1` is the reward for landing.",
            ),
        ],
    )


def _meadow(rng: Rng, n: int, d: int) -> dict[str, Array]:
    return {
        "X": uniform(rng, -1.5, 1.5, (n, d)),
        "P": (1 + rng.multinomial(20 - n, np.arange(1, n + 1) * 2 / (n * n + n))) / 20,
        "R": uniform(rng, -3, 3, (n, 2)),
        "theta": uniform(rng, -1, 1, d),
    }


SIZES = [(2, 1), (3, 2), (2, 3), (6, 4)]  # inputs, and components of each


@exercise("ch1-overshoot")
def overshoot() -> Function:
    def bell(z: Array) -> Array:
        return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)

    def with_slope(slope: Callable[[Array], Array]) -> Any:
        return lambda X, P, R, theta: (P * slope(X @ theta) * (R @ [-1, 1])) @ X

    return Function(
        lambda X, P, R, theta: derivative(
            lambda t: _expected(P, R, ndtr(X @ t)), theta
        ),
        planted=with_slope(lambda z: bell(ndtr(z))),
        cases=lambda rng: [_meadow(rng, *size) for size in SIZES],
        library=LIBRARY,
        equation="eq-batch-rule",
        praise="Saturation is what quietens the open flowers, so that the buds can "
        "stop the climb at the summit.",
        mistakes=[
            Mistake(
                "logistic slope",
                with_slope(lambda z: ndtr(z) * ndtr(-z)),
                "You have found the right line, but g(1 − g) is the slope of the "
                "logistic gain only. This neuron's gain is the probit.",
            ),
            Mistake(
                "g for g′",
                with_slope(ndtr),
                "Each vote is now weighted by the chance of landing, and not by how "
                "fast that chance changes.",
            ),
            Mistake(
                "no slope",
                with_slope(np.ones_like),
                "Each input now has its full vote, however saturated the neuron is.",
            ),
            Mistake(
                "sign changed",
                with_slope(lambda z: -bell(ndtr(z))),
                "This is the faulty result with its sign reversed. The sign was not "
                "the trouble.",
            ),
            Mistake(
                "extra factor g",
                with_slope(lambda z: ndtr(z) * bell(z)),
                "The slope is right now, but each vote is also multiplied by the "
                "chance of landing.",
            ),
        ],
    )


@exercise("ch1-threshold")
def threshold() -> Function:
    def right(X: Array, P: Array, R: Array, theta: Array, b: float) -> Array:
        return derivative(
            lambda t: _expected(P, R, expit(X @ t[:-1] - t[-1])), [*theta, b]
        )

    def last_times(factor: float) -> Any:
        return lambda *given: right(*given) * [*np.ones(len(given[3])), factor]

    return Function(
        right,
        cases=lambda rng: [
            _meadow(rng, *size) | {"b": uniform(rng, 0.3, 1.5)} for size in SIZES
        ],
        library=LIBRARY,
        equation="eq-batch-rule",
        praise="A threshold is one more weight, on an input that is always −1.",
        mistakes=[
            Mistake(
                "threshold's sign",
                last_times(-1),
                "The weights' entries are right, but the last has the wrong sign. "
                "Does raising b make landing more likely, or less?",
            ),
            Mistake(
                "threshold added",
                lambda X, P, R, theta, b: right(X, P, R, theta, -b),
                "The slopes are taken at the drive θ·x + b. The threshold is "
                "subtracted.",
            ),
            Mistake(
                "constant input of +1",
                lambda X, P, R, theta, b: last_times(-1)(X, P, R, theta, -b),
                "This is the gradient for the drive θ·x + b, where b encourages "
                "landing. Here it is a hurdle.",
            ),
            Mistake(
                "threshold not in the drive",
                lambda X, P, R, theta, b: right(X, P, R, theta, 0.0),
                "The value of `b` has no effect on your result. It is part of the "
                "drive.",
            ),
            Mistake(
                "threshold first",
                lambda *given: np.roll(right(*given), 1),
                "The numbers are right, but the one for b should come last.",
            ),
            Mistake(
                "two parts",
                lambda *given: (right(*given)[:-1], right(*given)[-1]),
                "The numbers are right, but they come as a pair of an array and a "
                "number. Join them into one flat list or array.",
            ),
            Mistake(
                "weights only",
                lambda *given: right(*given)[:-1],
                "These entries are right, but the one for b is missing at the end.",
            ),
            Mistake(
                "P(x) left out",
                lambda X, P, R, theta, b: right(X, P**0, R, theta, b),
                "Rare inputs get as large a vote as common ones.",
            ),
            Mistake(
                "flipped sign",
                lambda *given: -right(*given),
                "Every sign is reversed. Column 1 of `R` is the reward for landing.",
            ),
        ],
    )
