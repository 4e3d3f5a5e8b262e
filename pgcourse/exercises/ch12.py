"""Chapter 12: from the natural gradient to PPO."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import log_softmax, softmax

from .kit import (
    Array,
    Formula,
    Function,
    Mistake,
    Number,
    Rng,
    derivative,
    exercise,
    gaussian_scores,
    uniform,
)


def _clipped(ratio: Array, advantage: Array, eps: float) -> Array:
    return np.minimum(ratio * advantage, np.clip(ratio, 1 - eps, 1 + eps) * advantage)


@exercise("ch12-gaussian-fisher")
def gaussian_fisher() -> Formula:
    def right(mu: float, sigma: float) -> Array:
        z, weight = np.polynomial.hermite_e.hermegauss(5)
        scores = gaussian_scores(mu + sigma * z, mu, sigma)
        return np.average(np.square(scores), axis=0, weights=weight)

    return Formula(
        right,
        symbols="mu sigma",
        cases=lambda rng: [
            {"mu": uniform(rng, -2, 2), "sigma": uniform(rng, low, low + 0.4)}
            for low in (0.3, 1.2, 2.5)
        ],
        equation="def-fisher-matrix",
        praise="The natural gradient multiplies the mean's step by σ², so a narrow "
        "policy moves its mean cautiously.",
        mistakes=[
            Mistake(
                "σ for ln σ",
                "[1/sigma**2, 2/sigma**2]",
                "Your second entry belongs to the parameter σ. Here it is ln σ.",
                "eq-gaussian-sigma-score",
            ),
            Mistake(
                "σ for σ²",
                "[1/sigma, 2]",
                "Check the power of σ in the first entry. The score is squared.",
                "eq-gaussian-mean-score",
            ),
            Mistake(
                "variance left out",
                "[1/sigma**4, 2]",
                "In the first entry, what is the average of (a − μ)²?",
            ),
            Mistake(
                "square not expanded",
                "[1/sigma**2, 3]",
                "Your second entry is the mean of z⁴. The square has more terms.",
                "eq-gaussian-sigma-score",
            ),
            Mistake(
                "cross term lost",
                "[1/sigma**2, 4]",
                "In the second entry, squaring a difference also gives a cross term.",
                "eq-gaussian-sigma-score",
            ),
            Mistake(
                "z for the score",
                "[1, 2]",
                "Your first entry is the mean of z². Is z the whole score for μ?",
                "eq-gaussian-mean-score",
            ),
            Mistake(
                "entries swapped", "[2, 1/sigma**2]", "The entry for μ comes first."
            ),
            Mistake(
                "flipped sign",
                "[-1/sigma**2, -2]",
                "These are means of squares, so they cannot be negative.",
            ),
            Mistake(
                "squared after averaging",
                "[0, 0]",
                "The score does average to zero. Square it before you average.",
            ),
            Mistake(
                "inverse",
                "[sigma**2, 1/2]",
                "These are the entries of the inverse of F.",
            ),
        ],
    )


def _region(rng: Rng) -> dict[str, Array]:
    return {
        "slope": [int(rng.integers(1, 4)), int(rng.integers(4, 9))],
        "diagonal": [uniform(rng, 0.1, 0.6), int(rng.integers(3, 10))],
        "kappa": uniform(rng, 0.02, 0.2),
    }


@exercise(
    "ch12-region",
    book={"slope": [1, 4], "diagonal": [0.25, 4], "kappa": 0.04},
    vary=_region,
)
def region(slope: list[int], diagonal: list[float], kappa: float) -> Number:
    g, F = np.array(slope), np.array(diagonal)
    angle = np.linspace(0, np.pi / 2, 100_001)
    edge = np.c_[np.cos(angle), np.sin(angle)] * np.sqrt(2 * kappa / F)
    best, u = edge[np.argmax(edge @ g)], g / F

    def to_edge(direction: Array) -> Array:
        return direction * np.sqrt(2 * kappa / (F @ direction**2))

    return Number(
        best,
        equation="eq-trust-region-step",
        praise="The parameter with the smaller slope moves further, because moving "
        "it changes the policy so little.",
        mistakes=[
            Mistake(
                "plain gradient",
                to_edge(g),
                "Your step reaches the edge, but along the plain gradient. Another "
                "point of the edge gains more.",
                "eq-natural-direction",
            ),
            Mistake(
                "F for its inverse",
                to_edge(g * F),
                "Your step favours the parameter that is expensive to move.",
                "eq-natural-direction",
            ),
            Mistake("not scaled", u, "The direction is right. Now use κ."),
            Mistake(
                "κ as a step size",
                kappa * u,
                "The direction is right, but κ is not a step size. It limits the KL.",
            ),
            Mistake(
                "length from the plain gradient",
                u * np.sqrt(2 * kappa / (F @ g**2)),
                "The direction is right, but you measured the cost of the plain "
                "gradient, not of your own direction.",
            ),
            Mistake(
                "flipped sign", -best, "Of all the steps allowed, this loses most."
            ),
            Mistake(
                "missing ½",
                best / np.sqrt(2),
                "The direction is right, but the step uses only half of the allowance.",
                "eq-kl-quadratic",
            ),
            Mistake(
                "no square root",
                u * 2 * kappa / (u @ g),
                "The direction is right. Doubling a step multiplies its KL by four.",
                "eq-kl-quadratic",
            ),
            Mistake(
                "ordinary length",
                u * np.sqrt(2 * kappa / (u @ u)),
                "The direction is right, but you measured its length without F.",
                "eq-kl-quadratic",
            ),
        ],
    )


@exercise("ch12-hidden-score")
def hidden_score() -> Function:
    def of(f: Callable[[Array], Array]) -> Callable[..., Array]:
        return lambda x, W, V, a: derivative(lambda M: f(np.tanh(x @ M) @ V)[a], W)

    right = of(log_softmax)

    def with_slope(slope: Callable[[Array], Array]) -> Callable[..., Array]:
        return lambda x, W, V, a: right(x, W, V, a) * np.cosh(x @ W) ** 2 * slope(x @ W)

    return Function(
        right,
        cases=lambda rng: [
            {
                "x": uniform(rng, -1.5, 1.5, d),
                "W": uniform(rng, -1, 1, (d, m)),
                "V": uniform(rng, -1, 1, (m, n)),
                "a": a,
            }
            for d, m, n, a in [(2, 3, 2, 0), (2, 2, 2, 1), (4, 2, 3, 2), (3, 5, 4, 1)]
        ],
        library=["pgutils.network.", "pgutils.actor."],
        equation="eq-softmax-score",
        praise="Each weight's score is its input times the slope that arrives at its "
        "output, in every layer of any depth of network.",
        mistakes=[
            Mistake(
                "tanh skipped",
                with_slope(np.ones_like),
                "The slope goes back through `V` correctly, but not through the tanh.",
            ),
            Mistake(
                "slope from the input of tanh",
                with_slope(lambda z: 1 - z**2),
                "In the slope of tanh you squared what goes into it. Square what "
                "comes out.",
            ),
            Mistake(
                "tanh twice",
                with_slope(lambda z: 1 - np.tanh(np.tanh(z)) ** 2),
                "The hidden values have been through tanh already, and your slope "
                "applies it again.",
            ),
            Mistake(
                "square lost",
                with_slope(lambda z: 1 - np.tanh(z)),
                "Your slope of tanh has lost its square.",
            ),
            Mistake(
                "other actions left out",
                lambda x, W, V, a: (
                    of(lambda h: h)(x, W, V, a) * (1 - softmax(np.tanh(x @ W) @ V)[a])
                ),
                "You carried back only the slope in the chosen preference. ln π has "
                "a slope in the others too.",
            ),
            Mistake(
                "denominator forgotten",
                of(lambda h: h),
                "This is the gradient of the chosen preference alone. `W` moves the "
                "other preferences too.",
            ),
            Mistake(
                "∇π for ∇ln π",
                of(softmax),
                "This is the gradient of the probability, not of its logarithm.",
            ),
            Mistake(
                "transposed",
                lambda x, W, V, a: right(x, W, V, a).T,
                "The numbers are right, but rows and columns are swapped.",
            ),
            Mistake(
                "flipped sign",
                lambda x, W, V, a: -right(x, W, V, a),
                "Yours points the way that makes action `a` less likely.",
            ),
        ],
    )


@exercise("ch12-reuse-bug")
def reuse_bug() -> Function:
    def climb(
        term: Callable[..., Array], refresh: bool = False
    ) -> Callable[..., Array]:
        def update(theta: Array, actions: Array, adv: Array, epochs: int) -> Array:
            def objective(old: Array, new: Array) -> float:
                return term(softmax(new)[actions] / softmax(old)[actions], adv).mean()

            start = theta
            for _ in range(epochs):
                f = partial(objective, theta if refresh else start)
                theta = theta + 0.2 * derivative(f, theta, 1e-7)
            return theta

        return update

    clipped = partial(_clipped, eps=0.2)
    return Function(
        climb(clipped),
        cases=lambda rng: [
            {
                "theta": uniform(rng, -0.5, 0.5, n),
                "actions": np.arange(2 * n) % n,
                "advantages": uniform(rng, -0.5, 0.5, 2 * n)
                + np.r_[2.0, np.zeros(n - 2), -2, -1, np.zeros(n - 1)],
                "epochs": epochs,
            }
            for n, epochs in [(2, 3), (3, 8), (4, 20), (3, 20)]
        ],
        planted=climb(clipped, refresh=True),
        equation="eq-clipped-weight",
        praise="A ratio that is always exactly 1 is never clipped. Printing the "
        "share of clipped samples would have given this away.",
        mistakes=[
            Mistake(
                "probabilities returned",
                lambda *batch: softmax(climb(clipped)(*batch)),
                "The repair is right, but return the preferences, not the "
                "probabilities.",
            ),
            Mistake(
                "one epoch",
                lambda theta, a, adv, epochs: climb(clipped)(theta, a, adv, 1),
                "One step a batch is safe, but the task is to make `epochs` of them.",
            ),
            Mistake(
                "clipping removed",
                climb(np.multiply),
                "The ratios now move, but nothing stops them.",
            ),
            Mistake(
                "clipped on both sides",
                climb(lambda ratio, adv: ratio.clip(0.8, 1.2) * adv),
                "The ratios now move, but you also ignore samples that have moved the "
                "wrong way. That test was right as it stood.",
            ),
            Mistake(
                "ratio not in the weight",
                climb(
                    lambda ratio, adv: np.minimum(
                        adv * np.log(ratio), adv * np.log(ratio.clip(0.8, 1.2))
                    )
                ),
                "The right samples are dropped, but the others have lost their ratio.",
                "eq-importance-ratio",
            ),
        ],
    )


@exercise("ch12-floor")
def floor() -> Function:
    def right(ratio: Array, advantage: Array, eps: float, c: float) -> Array:
        def objective(log_ratio: Array) -> float:
            usual = _clipped(np.exp(log_ratio), advantage, eps)
            return np.where(advantage < 0, np.fmax(usual, c * advantage), usual).sum()

        return derivative(objective, np.log(ratio))

    def case(rng: Rng, eps: float, c: float) -> dict[str, Array]:
        ratio = np.array([1 - eps - 0.15, 1, 1 + eps + 0.3, c + 0.5] * 2)
        return {
            "ratio": (ratio + uniform(rng, -0.05, 0.05, 8)).round(2),
            "advantage": uniform(rng, 0.5, 2, 8) * np.repeat([1, -1], 4),
            "eps": eps,
            "c": c,
        }

    return Function(
        right,
        cases=lambda rng: [case(rng, 0.2, 3.0), case(rng, 0.1, 2), case(rng, 0.4, 5)],
        library=["pgutils.ppo."],
        equation="eq-clipped-weight",
        praise="No sample can now weigh more than c times its advantage. The price "
        "is that the worst mistakes are no longer pulled back.",
        mistakes=[
            Mistake(
                "no floor",
                lambda r, A, eps, c: right(r, A, eps, np.inf),
                "These are the usual weights. Sketch the new term for a negative "
                "advantage, as far as a ratio beyond `c`.",
            ),
            Mistake(
                "floor alone",
                lambda r, A, eps, c: right(r, A, np.inf, c),
                "The floor is right, but the usual clipping has gone.",
            ),
            Mistake(
                "lower clip lost",
                lambda r, A, eps, c: np.where(
                    (A < 0) & (r < c), r * A, right(r, A, eps, c)
                ),
                "A bad action whose ratio has fallen far enough should still be "
                "clipped.",
            ),
            Mistake(
                "weight capped",
                lambda r, A, eps, c: np.fmax(right(r, A, eps, np.inf), -c * abs(A)),
                "You put the floor under the weight. It is under the objective: what "
                "is the slope of a floor?",
            ),
            Mistake(
                "objective for weight",
                lambda r, A, eps, c: np.fmax(_clipped(r, A, eps), -c * abs(A)),
                "These are the objective's terms, not the weights in its gradient.",
            ),
            Mistake(
                "clipped on both sides",
                lambda r, A, eps, c: np.where(abs(r - 1) < eps, r * A, 0),
                "You drop every sample outside the clipping range, even one that has "
                "moved the wrong way.",
            ),
            Mistake(
                "ratio left out",
                lambda r, A, eps, c: right(r, A, eps, c) / r,
                "The zeros are in the right places. The rest are slopes in the ratio: "
                "what is the gradient of the ratio itself?",
            ),
        ],
    )
