"""Chapter 11: n-step estimates, GAE, the critic's targets and compatible features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .kit import (
    Array,
    Edge,
    Formula,
    Function,
    Mistake,
    Number,
    Rng,
    exercise,
    gaussian_scores,
    uniform,
)

CUT_OFF = "The state reached at a cut-off has lost its value, as if it were terminal."


def _record(rng: Rng) -> dict[str, Any]:
    return {
        "paid": rng.choice([-3, -2, -1, 1, 2, 3], 3),
        "guesses": rng.choice(np.arange(2, 10), 4, replace=False),
        "discount": rng.choice([0.6, 0.7, 0.8, 0.9]),
    }


@exercise(
    "ch11-by-hand",
    book={"paid": [1, -2, 3], "guesses": [4, 2, 6, 5], "discount": 0.8},
    vary=_record,
)
def by_hand(paid: list[int], guesses: list[int], discount: float) -> Number:
    v = np.array(guesses, dtype=float)

    def estimates(v: Array, ahead: float = discount) -> Array:
        delta = paid + discount * v[1:] - v[:-1]
        return (delta + ahead * np.append(delta[1:], 0)).round(12)

    right, lost = estimates(v), discount * (1 - discount)
    return Number(
        right,
        equation="def-n-step-advantage",
        praise="Near a cut-off the look-ahead shortens, so the last steps lean most "
        "on the critic.",
        mistakes=[
            Mistake("cut-off taken for the end", estimates(v * [1, 1, 1, 0]), CUT_OFF),
            Mistake(
                "one step",
                estimates(v, 0),
                "These are the TD errors, which look only one step ahead.",
            ),
            Mistake(
                "no discount",
                paid + np.append(paid[1:], 0) + v[[2, 3, 3]] - v[:-1],
                "Nothing here is discounted.",
            ),
            Mistake(
                "second reward not discounted",
                right + (1 - discount) * np.append(paid[1:], 0),
                "The guesses are discounted, but the second reward is not.",
            ),
            Mistake(
                "no baseline",
                right + v[:-1],
                "These estimate the return. An advantage compares it with something.",
            ),
            Mistake(
                "γ² at the cut-off",
                right - [0, 0, lost * v[3]],
                "The first two are right. In the last, the guess is discounted for "
                "more steps than were taken.",
            ),
            Mistake(
                "guess discounted once",
                right + lost * np.append(v[2:], 0),
                "A guess that lies two steps ahead is discounted only once.",
            ),
        ],
    )


@exercise("ch11-lambda-return")
def lambda_return() -> Formula:
    def from_errors(
        r: float, v_next: float, G_next: float, gam: float, lam: float, v: float
    ) -> float:
        delta, later = r + gam * v_next - v, G_next - v_next
        return delta + gam * lam * later + v

    return Formula(
        from_errors,
        symbols="r v_next G_next gam lam",
        cases=lambda rng: [
            {name: uniform(rng, 1, 5) for name in ("r", "v_next", "G_next")}
            | {name: uniform(rng, 0.2, 0.9) for name in ("gam", "lam")}
            | {"v": uniform(rng, 1, 5)}
            for _ in range(6)
        ],
        equation="eq-gae-recursion",
        praise="At every step, λ shares the future between the critic and what "
        "really happened.",
        mistakes=[
            Mistake(
                "future counted twice",
                "r + gam*v_next + gam*lam*G_next",
                "This uses the next λ-return where the next advantage belongs, so "
                "part of the future is counted twice.",
            ),
            Mistake(
                "λ and 1 − λ swapped",
                "r + gam*(lam*v_next + (1 - lam)*G_next)",
                "The dial is reversed: this trusts the critic fully at λ = 1.",
            ),
            Mistake(
                "no critic",
                "r + gam*lam*G_next",
                "This is a return with a heavier discount. At λ = 0 it should still "
                "ask the critic.",
            ),
            Mistake(
                "fades by λ",
                "r + gam*v_next + lam*(G_next - v_next)",
                "The next step's advantage is faded, but not discounted.",
            ),
            Mistake(
                "no discount",
                "r + (1 - lam)*v_next + lam*G_next",
                "Nothing here is discounted.",
            ),
        ],
    )


@exercise("ch11-targets")
def targets() -> Function:
    def prepared(weights: Callable[[Array], Array], shift: Any) -> Any:
        return lambda A, values: (weights(A), values + shift(A))

    def standard(A: Array, ddof: int = 0) -> Array:
        return (A - A.mean()) / A.std(ddof=ddof)

    return Function(
        prepared(standard, np.array),
        also_right=[prepared(lambda A: standard(A, 1), np.array)],
        planted=prepared(standard, standard),
        cases=lambda rng: [
            {
                "advantages": rng.permutation(
                    uniform(rng, 0.5, 3, n).cumsum().round(2)
                ),
                "values": uniform(rng, -3, 3, n),
            }
            for n in (3, 4, 9)
        ],
        equation="def-lambda-return",
        praise="The actor needs only to compare actions, but the critic must get the "
        "level right.",
        mistakes=[
            Mistake(
                "nothing normalised",
                prepared(np.array, np.array),
                "The targets are right now, but the actor's weights are no longer "
                "normalised.",
            ),
            Mistake(
                "targets still shifted",
                prepared(standard, lambda A: A - A.mean()),
                "The targets have the right scale, but on average they still equal "
                "the critic's own values.",
            ),
            Mistake(
                "targets still scaled",
                prepared(standard, lambda A: A / A.std()),
                "The targets now move the critic the right way, but they are not in "
                "units of reward.",
            ),
            Mistake(
                "results swapped",
                lambda A, values: (values + A, standard(A)),
                "Both arrays are right, but the actor's weights should come first.",
            ),
            Mistake(
                "shift removed",
                prepared(lambda A: A / A.std(), lambda A: A / A.std()),
                "The weights no longer have mean 0, and the targets still depend on "
                "how the advantages were scaled.",
            ),
            Mistake(
                "advantages as targets",
                lambda A, values: (standard(A), A),
                "These targets are the advantages alone. A critic of states has to "
                "predict the whole return.",
            ),
        ],
    )


def _batch(rng: Rng, ends: str) -> dict[str, Any]:
    """A step for each mark: T terminated, C cut off, B both, and . neither."""
    marks = np.array(list(ends))
    values, elsewhere = uniform(rng, 1, 5, (2, len(ends)))
    following = np.append(values[1:], elsewhere[-1])
    return {
        "rewards": uniform(rng, -3, 3, len(ends)),
        "values": values,
        "next_values": np.where(marks == ".", following, elsewhere),
        "terminated": np.isin(marks, ["T", "B"]),
        "truncated": np.isin(marks, ["C", "B"]),
        "gamma": uniform(rng, 0.5, 0.9),
        "lam": uniform(rng, 0.3, 0.9),
    }


def _gae(
    worthless: Any = lambda ended, cut: ended,
    stops: Any = np.logical_or,
    fade: Any = np.multiply,
    ahead: Any = lambda values, next_values: next_values,
) -> Any:
    """Each sum taken forwards, from its definition."""

    def gae(
        r: Array, v: Array, v_next: Array, ended: Array, cut: Array,
        gamma: float, lam: float,
    ) -> Array:  # fmt: skip
        delta = r + gamma * np.where(worthless(ended, cut), 0, ahead(v, v_next)) - v
        last = np.append(stops(ended, cut)[:-1], True)
        pieces = [delta[t : t + last[t:].argmax() + 1] for t in range(len(r))]
        return [x @ fade(gamma, lam) ** np.arange(len(x)) for x in pieces]

    return gae


@exercise("ch11-gae")
def gae() -> Function:
    right = _gae()
    return Function(
        right,
        cases=lambda rng: [
            *(_batch(rng, ends) for ends in (".T", "..", "T.", "C.", "..C.T..C..")),
            Edge(_batch(rng, ".B.T")),
        ],
        library=["pgutils.advantages.", "pgutils.episodes.", "pgutils.estimators."],
        equation="eq-gae-recursion",
        praise="Two flags answer two questions: what the next state is worth, and "
        "whose the next row is.",
        mistakes=[
            Mistake("one done flag", _gae(worthless=np.logical_or), CUT_OFF),
            Mistake(
                "leaks across a cut-off",
                _gae(stops=lambda ended, cut: ended),
                "After a cut-off, the next episode's TD errors leak into this one.",
            ),
            Mistake(
                "leaks across a termination",
                _gae(stops=lambda ended, cut: cut),
                "After a termination, the next episode's TD errors leak into this one.",
            ),
            Mistake(
                "batch's end taken for termination",
                _gae(worthless=lambda ended, cut: np.append(ended[:-1], True)),
                "The batch's last step is treated as terminal, even when it is not.",
            ),
            Mistake(
                "leaks across every join",
                _gae(stops=lambda ended, cut: ended & False),
                "The TD errors are right, but their sum runs on into later episodes.",
            ),
            Mistake(
                "bootstraps past the end",
                _gae(worthless=lambda ended, cut: False),
                "The critic's value of a terminal state has been used.",
                "def-td-error",
            ),
            Mistake(
                "next row's value",
                _gae(ahead=lambda v, v_next: np.append(v[1:], v_next[-1])),
                "After a cut-off, this uses the value of the next episode's first "
                "state.",
            ),
            Mistake(
                "both flags",
                _gae(worthless=lambda ended, cut: ended & ~cut),
                "A step with both flags set is treated as a mere cut-off.",
            ),
            Mistake(
                "fades by λ",
                _gae(fade=lambda gamma, lam: lam),
                "Later TD errors are faded by λ, but not discounted.",
            ),
            Mistake(
                "fades by γ",
                _gae(fade=lambda gamma, lam: gamma),
                "`lam` has no effect: this is the estimate for λ = 1.",
            ),
            Mistake(
                "reversed order",
                lambda *batch: right(*batch)[::-1],
                "The numbers are right, but the last step's comes first.",
            ),
            Mistake(
                "λ-returns",
                lambda r, v, *rest: right(r, v, *rest) + v,
                "These are the critic's targets, and not the advantages.",
            ),
        ],
    )


@exercise("ch11-compatible")
def compatible() -> Function:
    def fit(change: Any = lambda X, sigma: X, centred: bool = False) -> Any:
        def weights(actions: Array, rewards: Array, mu: float, sigma: float) -> Array:
            X = change(gaussian_scores(actions, mu, sigma), sigma)
            return np.linalg.solve(X.T @ X, X.T @ (rewards - centred * rewards.mean()))

        return weights

    def separately(actions: Array, rewards: Array, mu: float, sigma: float) -> Array:
        X = gaussian_scores(actions, mu, sigma)
        return rewards @ X / (X**2).sum(axis=0)

    def spread_out(rng: Rng, n: int) -> Array:
        return (np.linspace(-2, 3, n) + uniform(rng, -0.2, 0.2, n)).round(2)

    return Function(
        fit(),
        cases=lambda rng: [
            {
                "actions": spread_out(rng, n),
                "rewards": uniform(rng, -1, 4, n),
                "mu": uniform(rng, -0.5, 1),
                "sigma": uniform(rng, 1.2, 2),
            }
            for n in (3, 5, 10)
        ],
        library=["pgutils.policies."],
        equation="eq-least-squares-critic",
        praise="All that a Gaussian policy can use of the rewards is their slope and "
        "their curvature.",
        mistakes=[
            Mistake(
                "the gradient",
                lambda a, rewards, *at: rewards @ gaussian_scores(a, *at) / len(a),
                "This is REINFORCE's estimate of the gradient, and not the weights "
                "of a fit.",
            ),
            Mistake(
                "features fitted separately",
                separately,
                "Each weight is fitted as if the other were 0. In a sample the two "
                "features are correlated, so they must be fitted together.",
            ),
            Mistake(
                "weights swapped",
                fit(lambda X, sigma: X[:, ::-1]),
                "Both weights are right, but the one for μ should come first.",
            ),
            Mistake(
                "σ for σ²",
                fit(lambda X, sigma: X * [sigma, 1]),
                "The second weight is right. The feature for μ has the wrong power "
                "of σ.",
                "eq-gaussian-mean-score",
            ),
            Mistake(
                "slope in σ",
                fit(lambda X, sigma: X / [1, sigma]),
                "The first weight is right. The second feature is a slope in σ, but "
                "the parameter is ln σ.",
                "eq-gaussian-sigma-score",
            ),
            Mistake(
                "normaliser forgotten",
                fit(lambda X, sigma: X + np.array([0, 1])),
                "The second feature is never negative, so it cannot have mean zero. "
                "The density's factor 1/σ has a slope too.",
                "eq-gaussian-sigma-score",
            ),
            Mistake(
                "baseline subtracted",
                fit(centred=True),
                "The mean reward has been subtracted. That is often wise, but this "
                "task fits the rewards as they are.",
            ),
        ],
    )
