"""Chapter 14: debugging and judging an agent."""

import statistics
from typing import Any

import numpy as np
from scipy.special import log_expit, logit, ndtri

from .kit import (
    Array,
    Choice,
    Formula,
    Function,
    Mistake,
    Number,
    Rng,
    derivative,
    exercise,
    uniform,
)


@exercise("ch14-read-the-mark")
def read_the_mark() -> Choice:
    return Choice(
        "d",
        equation="def-td-error",
        praise="A reading is a fingerprint: work out where each bug would settle.",
        mistakes=[
            Mistake(
                "nothing wrong",
                "a",
                "The task never terminates. What is a reward of 1 at every step worth, "
                "for ever?",
            ),
            Mistake(
                "missing γ",
                "b",
                "With no discount, every target would be 1 more than the present "
                "value. Could that critic settle at all?",
            ),
            Mistake(
                "no bootstrapping",
                "c",
                "Then every target would be the reward alone, and the critic could not "
                "get above it.",
            ),
            Mistake(
                "reward discounted", "e", "That critic solves w = γ(1 + w). Does 1.33?"
            ),
        ],
    )


@exercise(
    "ch14-smallest-gain",
    book={"n_new": 6, "n_old": 24, "sd_new": 50, "sd_old": 30},
    vary=lambda rng: {
        "n_new": int(rng.integers(4, 11)),
        "n_old": int(rng.integers(15, 41)),
        "sd_new": int(rng.integers(40, 91)),
        "sd_old": int(rng.integers(25, 40)),
    },
)
def smallest_gain(n_new: int, n_old: int, sd_new: float, sd_old: float) -> Number:
    z, sd, n = ndtri(0.975) + ndtri(0.8), np.array([sd_new, sd_old]), [n_new, n_old]
    errors = sd / np.sqrt(n)
    error, variance = np.hypot(*errors), "eq-seed-difference-variance"
    return Number(
        z * error,
        equation="eq-seeds-needed",
        praise="A smaller gain may well be real, but this experiment could miss it.",
        mistakes=[
            Mistake(
                "detected half of the time",
                1.96 * error,
                "A gain of this size clears the interval in only half of all "
                "experiments.",
            ),
            Mistake(
                "one standard error",
                error,
                "This is the standard error. How many of them must the gain be?",
            ),
            Mistake(
                "standard errors added",
                z * errors.sum(),
                "You added the two standard errors. What adds, for independent means?",
                variance,
            ),
            Mistake(
                "old mean taken as exact",
                z * errors[0],
                "The old agent's mean is uncertain too.",
                variance,
            ),
            Mistake(
                "seeds pooled",
                z * np.sqrt(sd @ sd / sum(n)),
                "You divided by the total number of seeds, but each mean is steadied "
                "only by its own.",
                variance,
            ),
            Mistake(
                "seeds averaged",
                z * np.sqrt(sd @ sd / np.mean(n)),
                "You used the average number of seeds, but each mean has its own.",
                variance,
            ),
            Mistake(
                "spare seeds unused",
                z * np.sqrt(sd @ sd / n_new),
                "You gave both agents `n_new` seeds. The old one has more.",
                variance,
            ),
            Mistake(
                "no square root",
                z * error**2,
                "You multiplied the variance of the difference. A standard error "
                "has the units of a result.",
                variance,
            ),
            Mistake(
                "deviations not squared",
                z * np.sqrt(np.sum(sd / n)),
                "You were given standard deviations, and used them as variances.",
                variance,
            ),
            Mistake(
                "seeds ignored",
                z * np.hypot(*sd),
                "This is for one seed of each agent. Means vary less than that.",
                variance,
            ),
        ],
    )


@exercise("ch14-loss-bug")
def loss_bug() -> Function:
    def right(log_pi: Array, returns: Array, values: Array) -> float:
        steps = zip(log_pi, returns, values, strict=True)
        return statistics.fmean((v - G) * log for log, G, (v,) in steps)

    return Function(
        right,
        cases=lambda rng: [
            {
                "log_pi": uniform(rng, -3, -0.1, n),
                "returns": uniform(rng, -3, 5, n),
                "values": uniform(rng, -2, 2, (n, 1)),
            }
            for n in (2, 3, 8)
        ],
        planted=lambda log, G, v: (v.mean() - G.mean()) * log.mean(),
        equation="def-surrogate-loss",
        praise="Each action now meets its own weight, and no other.",
        mistakes=[
            Mistake(
                "flipped sign",
                lambda *batch: -right(*batch),
                "The pairing is right, but descending this would make good actions "
                "rarer.",
            ),
            Mistake(
                "sum for mean",
                lambda log, G, v: len(G) * right(log, G, v),
                "The pairing is right, but your loss grows with the number of "
                "episodes.",
            ),
            Mistake(
                "baseline dropped",
                lambda log, G, v: right(log, G, 0 * v),
                "The critic's values have gone from your weights.",
            ),
            Mistake(
                "first value for all",
                lambda log, G, v: right(log, G, 0 * v + v[0]),
                "Every episode has the first episode's value. You took a row of "
                "`values`, not its column.",
            ),
            Mistake(
                "values still a column",
                lambda log, G, v: -np.mean((G - v) * log),
                "Each return now meets every episode's value. What shape are your "
                "weights?",
            ),
            Mistake(
                "sign flipped, table kept",
                lambda log, G, v: np.mean(G - v.T) * log.mean(),
                "The minus sign was right. Look at the shape of what is averaged.",
            ),
        ],
    )


@exercise("ch14-missing-detach")
def missing_detach() -> Formula:
    def mean_step(p: float, r: float) -> Array:
        def gain(theta: Array) -> Array:
            log_pi = log_expit([-theta, theta])
            weights = np.array([0, r]) - np.exp(log_pi[1]) * r
            return (weights * log_pi) @ [1 - p, p]

        return derivative(gain, logit(p))

    true, H = "r*p*(1 - p)", "(-p*log(p) - (1 - p)*log(1 - p))"
    return Formula(
        mean_step,
        symbols="p r",
        cases=lambda rng: [
            {"p": uniform(rng, 0.1, 0.9), "r": uniform(rng, 1.5, 4)} for _ in range(5)
        ],
        equation="eq-undetached-weight",
        praise="This bug still climbs, so no learning curve would have shown it.",
        mistakes=[
            Mistake(
                "weight detached",
                true,
                "This is the true gradient, which the programmer wanted. The library "
                "also differentiates the baseline.",
            ),
            Mistake(
                "extra term alone",
                f"{true}*{H}",
                "This is only the unwanted term. The usual one is still there.",
            ),
            Mistake(
                "extra term's sign",
                f"{true}*(1 - {H})",
                "The unwanted term has the wrong sign. The baseline is subtracted, and "
                "ln π is negative.",
            ),
            Mistake(
                "flipped sign",
                f"-{true}*(1 + {H})",
                "This is the mean slope of the loss. The step goes the other way.",
                "eq-surrogate-loss-gradient",
            ),
            Mistake(
                "slope in p",
                f"r*(1 + {H})",
                "You differentiated with respect to p, but the parameter is θ.",
            ),
            Mistake(
                "baseline's slope in p",
                f"{true} + r*{H}",
                "The baseline's slope lacks a factor from the chain rule: p depends on "
                "θ.",
            ),
        ],
    )


@exercise("ch14-bootstrap")
def bootstrap() -> Function:
    def interval(middle: Any = statistics.median, cuts: int = 40, sign: int = 1) -> Any:
        def ends(a: Array, b: Array, picks_a: Array, picks_b: Array) -> Array:
            pairs = zip(picks_a, picks_b, strict=True)
            gaps = [sign * (middle(a[i]) - middle(b[j])) for i, j in pairs]
            marks = statistics.quantiles(gaps, n=cuts, method="inclusive")
            return marks[0], marks[-1]

        return ends

    def case(rng: Rng, n: int, m: int, resamples: int) -> dict[str, Any]:
        return {
            "a": uniform(rng, 2, 12, n),
            "b": uniform(rng, 0, 9, m),
            "picks_a": rng.integers(n, size=(resamples, n)),
            "picks_b": rng.integers(m, size=(resamples, m)),
        }

    def own_interval(resamples: Array) -> Array:
        return np.percentile(np.median(resamples, axis=1), [2.5, 97.5])

    return Function(
        interval(),
        cases=lambda rng: [
            case(rng, *sizes) for sizes in [(3, 3, 4), (5, 8, 30), (12, 9, 200)]
        ],
        library=["pgutils.comparing."],
        equation="eq-seed-difference-variance",
        praise="The same three lines give an interval for any statistic that you like.",
        mistakes=[
            Mistake(
                "means",
                interval(statistics.fmean),
                "This is the interval for the difference of the means.",
            ),
            Mistake(
                "90% interval",
                interval(cuts=20),
                "You cut 5% from each end, which leaves 90%.",
            ),
            Mistake(
                "ends swapped",
                lambda *draws: interval()(*draws)[::-1],
                "The two ends are right, but the lower comes first.",
            ),
            Mistake(
                "fractions for percentages",
                lambda a, b, i, j: np.percentile(
                    np.median(a[i], 1) - np.median(b[j], 1), [0.025, 0.975]
                ),
                "Both of your ends are at the very bottom. `np.percentile` counts "
                "from 0 to 100.",
            ),
            Mistake(
                "one median of everything",
                lambda a, b, i, j: [np.median(a[i]) - np.median(b[j])] * 2,
                "Your interval has no width. Each resample needs a median of its own.",
            ),
            Mistake(
                "b less a", interval(sign=-1), "This is the interval for b less a."
            ),
            Mistake(
                "ends subtracted",
                lambda a, b, i, j: own_interval(a[i]) - own_interval(b[j]),
                "You subtracted the ends of two separate intervals, so their "
                "uncertainties cancel where they should add.",
            ),
            Mistake(
                "worst cases combined",
                lambda a, b, i, j: own_interval(a[i]) - own_interval(b[j])[::-1],
                "You combined the extremes of two separate intervals. Both agents are "
                "seldom that far out at once.",
            ),
            Mistake(
                "b not resampled",
                lambda a, b, i, j: own_interval(a[i]) - np.median(b),
                "Only a is resampled, but b's median is uncertain too.",
            ),
        ],
    )
