"""Chapter 10: traces by hand, in real time, and in the whole algorithm."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .kit import (
    Array,
    Formula,
    Function,
    Learner,
    Mistake,
    Number,
    Rng,
    applied,
    exercise,
    uniform,
)

# How much of step t's term is left at step k ≥ t, given t, k, γ and λ.
Share = Callable[[Array, Array, float, float], Array]


def _critic_share(t: Array, k: Array, gamma: float, lam: float) -> Array:
    return (gamma * lam) ** (k - t)


def _discounted(share: Share) -> Share:
    return lambda t, k, gamma, lam: gamma**t * share(t, k, gamma, lam)


_actor_share = _discounted(_critic_share)

FADES_BY_LAMBDA = Mistake(
    "fades by λ",
    lambda t, k, gamma, lam: lam ** (k - t),
    "The trace fades too slowly: the discount factor plays no part in its fading.",
)
NO_TRACE = Mistake(
    "no trace",
    lambda t, k, gamma, lam: 1.0 * (t == k),
    "Each TD error reaches its own step only. Nothing is kept of earlier steps.",
)
WRONG_TRACES = [
    FADES_BY_LAMBDA,
    Mistake(
        "fades by γ",
        lambda t, k, gamma, lam: gamma ** (k - t),
        "The trace fades too slowly: λ has no effect on it.",
    ),
    NO_TRACE,
    Mistake(
        "fades after adding",
        lambda t, k, gamma, lam: (gamma * lam) ** (k - t + 1),
        "Every term has faded once too often. The newest should count in full.",
    ),
]
WRONG_ACTORS = [
    Mistake(
        "missing γ^t",
        _critic_share,
        "Late actions count for too much: their scores enter the trace undiscounted.",
    ),
    Mistake(
        "γ^t on the error",
        lambda t, k, gamma, lam: gamma**k * (gamma * lam) ** (k - t),
        "Each score is discounted by the time of the TD error, and not by the time "
        "of its own action.",
    ),
]


def _episode(rng: Rng) -> dict[str, Any]:
    return {
        "visited": rng.permutation([0, 1, 2, *rng.integers(0, 3, 2)]),
        "discount": rng.choice([0.7, 0.8, 0.9]),
        "memory": rng.choice([0.5, 0.6, 0.75]),
        "prize": rng.integers(2, 10),
    }


@exercise(
    "ch10-by-hand",
    book={"visited": [0, 1, 0, 2], "discount": 0.8, "memory": 0.5, "prize": 5},
    vary=_episode,
)
def by_hand(visited: list[int], discount: float, memory: float, prize: int) -> Number:
    t = np.arange(len(visited))

    def table(share: Share) -> Array:
        return 0.1 * prize * np.bincount(visited, share(t, t[-1], discount, memory))

    latest = np.array([visited[i] not in visited[i + 1 :] for i in range(len(t))])
    first = np.array([visited[i] not in visited[:i] for i in range(len(t))])
    return Number(
        table(_critic_share),
        equation="def-eligibility-trace",
        praise="One surprise has taught every state on the path, and a state that "
        "was visited twice is credited twice.",
        mistakes=[
            *applied(table, WRONG_TRACES),
            Mistake(
                "γ^t in the critic",
                table(_actor_share),
                "Later visits have been discounted back to time 0. That is for the "
                "actor's trace only.",
            ),
            Mistake(
                "latest visit only",
                table(lambda *at: latest * _critic_share(*at)),
                "A second visit has wiped out what was left of the first.",
            ),
            Mistake(
                "first visit only",
                table(lambda *at: first * _critic_share(*at)),
                "A state that was visited again is credited for its first visit only.",
            ),
            Mistake(
                "the trace itself",
                table(_critic_share) / (0.1 * prize),
                "This is the trace at the last step. The weights have yet to move.",
            ),
            Mistake(
                "no step size",
                10 * table(_critic_share),
                "These are ten times too large. Has the step size been used?",
            ),
        ],
    )


@exercise("ch10-trace-size")
def trace_size() -> Formula:
    return Formula(
        lambda gam, lam, m: np.sum((gam * lam) ** np.arange(0, 1000, m)),
        symbols="gam lam m",
        cases=lambda rng: [
            {"gam": uniform(rng, 0.7, 0.95), "lam": uniform(rng, 0.6, 0.95), "m": m}
            for m in (2, 3, 4, 7)
        ],
        equation="def-eligibility-trace",
        praise="The more often a feature is active, the more a trace enlarges its "
        "steps.",
        mistakes=[
            Mistake(
                "visited at every step",
                "1/(1 - gam*lam)",
                "This has one fading between visits. The trace also fades while the "
                "agent is elsewhere.",
            ),
            Mistake(
                "before the visit",
                "(gam*lam)**m/(1 - (gam*lam)**m)",
                "This is what is left of the earlier visits. The present one is "
                "missing.",
            ),
            Mistake(
                "one fading short",
                "1/(1 - (gam*lam)**(m - 1))",
                "This fades once too seldom in a lap. The trace fades on the step of "
                "the visit too.",
            ),
            replace(FADES_BY_LAMBDA, wrong="1/(1 - lam**m)"),
            Mistake(
                "one fading too many",
                "1/(1 - (gam*lam)**(m + 1))",
                "This fades once too often in a lap. Try a loop of one state.",
            ),
            Mistake(
                "discounted once a lap",
                "1/(1 - gam*lam**m)",
                "Only λ acts at every step here, and γ once a lap. Is a bracket "
                "missing?",
            ),
            Mistake(
                "two visits only",
                "1 + (gam*lam)**m",
                "This counts the last two visits. Something is left of the earlier "
                "ones too.",
            ),
            Mistake(
                "one lap only",
                "(1 - (gam*lam)**m)/(1 - gam*lam)",
                "This adds a term for each step of one lap. The entry gains a term "
                "only at a visit, and there have been many laps.",
            ),
        ],
    )


@exercise("ch10-late-trace")
def late_trace() -> Function:
    def forward(share: Share, scores: Array, deltas: Array, *rates: float) -> Array:
        t, k = np.triu_indices(len(deltas))
        return (share(t, k, *rates) * deltas[k]) @ scores[t]

    def late(share: Share) -> Share:
        return lambda t, k, gamma, lam: (k > t) * share(t, k, gamma, lam)

    wrong_shares = [
        *applied(_discounted, WRONG_TRACES),
        *WRONG_ACTORS,
        Mistake(
            "still late, with no γ^t",
            late(_critic_share),
            "The planted fault is still there, and the scores have now lost their γ^t.",
        ),
        Mistake(
            "score added twice",
            lambda t, k, *rates: (1 + (k > t)) * _actor_share(t, k, *rates),
            "Each score is now in time for its own TD error, but it joins the trace "
            "twice.",
        ),
    ]
    return Function(
        partial(forward, _actor_share),
        planted=partial(forward, late(_actor_share)),
        cases=lambda rng: [
            {
                "scores": uniform(rng, -1, 1, (steps, size)),
                "deltas": uniform(rng, -3, 3, steps),
                "gamma": uniform(rng, 0.5, 0.9),
                "lam": uniform(rng, 0.3, 0.9),
            }
            for steps, size in [(2, 1), (3, 2), (1, 2), (7, 3)]
        ],
        equation="eq-trace-recursion",
        praise="With a perfect critic, all of the signal is in an action's own TD "
        "error.",
        mistakes=applied(lambda share: partial(forward, share), wrong_shares),
    )


@exercise("ch10-synapse")
def synapse() -> Function:
    def faded(times: Array, t: Array, k: Array, tau: float) -> Array:
        return np.exp((times[t] - times[k]) / tau)

    def rule(
        left: Any = faded,
        mark: Any = lambda x, fired, chance: x * (fired - chance),
    ) -> Any:
        def change(
            times: Array,
            x: Array,
            fired: Array,
            chance: Array,
            delta: Array,
            tau: float,
        ) -> Array:
            t, k = np.triu_indices(len(times))
            marks = mark(x, fired, chance)
            return np.sum(marks[t] * left(times, t, k, tau) * delta[k])

        return change

    return Function(
        rule(),
        cases=lambda rng: [
            {
                "times": uniform(rng, 0.1, 0.9, n).cumsum().round(2),
                "x": uniform(rng, 0.2, 2, n),
                "fired": rng.permutation(np.arange(1, n + 1) % 2),
                "chance": uniform(rng, 0.1, 0.9, n),
                "surprise": uniform(rng, -2, 2, n),
                "tau": uniform(rng, 1.3, 3),
            }
            for n in (2, 3, 1, 8)
        ],
        equation="eq-three-factor-rule",
        praise="Exponential fading is the one kind that needs no record of when each "
        "mark was made.",
        mistakes=[
            Mistake(
                "even steps",
                rule(lambda times, t, k, tau: np.exp((t - k) / tau)),
                "The trace fades as if the events were one second apart.",
            ),
            Mistake(
                "time since the start",
                rule(
                    lambda times, t, k, tau: np.exp(
                        (times.cumsum()[t] - times.cumsum()[k]) / tau
                    )
                ),
                "At each event the trace fades by the whole time on the clock, "
                "though some of that fading has been done already.",
            ),
            Mistake(
                "τ as a rate",
                rule(lambda times, t, k, tau: np.exp((times[t] - times[k]) * tau)),
                "A larger `tau` makes your trace fade faster. It should last longer.",
            ),
            Mistake(
                "growing trace",
                rule(lambda times, t, k, tau: np.exp((times[k] - times[t]) / tau)),
                "The trace grows between events. Check the sign in the exponent.",
            ),
            replace(NO_TRACE, wrong=rule(lambda times, t, k, tau: t == k)),
            Mistake(
                "mark added last",
                rule(lambda times, t, k, tau: (k > t) * faded(times, t, k, tau)),
                "The weight changes before the trace has received the present mark.",
            ),
            Mistake(
                "fades after adding",
                rule(
                    lambda times, t, k, tau: faded(np.append(0, times), t, k + 1, tau)
                ),
                "A new mark fades for the time that passed before it was made.",
            ),
            Mistake(
                "last change only",
                rule(lambda times, t, k, tau: (k == k[-1]) * faded(times, t, k, tau)),
                "This is the change at the last event alone. Every event has a TD "
                "error.",
            ),
            Mistake(
                "input left out",
                rule(mark=lambda x, fired, chance: fired - chance),
                "One of the three factors is missing: `x` has no effect.",
            ),
            Mistake(
                "firing alone",
                rule(mark=lambda x, fired, chance: x * fired),
                "The mark uses the firing itself, and not how it differed from the "
                "neuron's habit. Silence should leave a mark too.",
            ),
        ],
    )


def _rule(
    actor_share: Share = _actor_share,
    critic_share: Share = _critic_share,
    stops: Callable[[bool, bool], bool] = lambda terminated, cut: terminated,
) -> Any:
    """Keeps every score and gradient, and weighs them afresh at each step."""

    def rule(
        env: Any, policy: Any, critic: Any, theta: Array, w: Array,
        alpha: float, alpha_w: float, gamma: float, lam: float, rng: Rng,
    ) -> tuple[float, int, bool]:  # fmt: skip
        s, total, terminated, k = env.reset(rng), 0.0, False, 0
        scores, gradients = (np.zeros((env.max_steps, len(x))) for x in (theta, w))
        while not (terminated or env.truncated(k)):
            a = policy.sample(theta, s, rng)
            scores[k], gradients[k] = policy.score(theta, s, a), critic.gradient(w, s)
            delta = -critic.value(w, s)
            s, r, terminated = env.step(s, a, rng)
            stop = stops(terminated, env.truncated(k + 1))
            delta += r if stop else r + gamma * critic.value(w, s)
            t = np.arange(k + 1)
            w += alpha_w * delta * critic_share(t, k, gamma, lam) @ gradients[t]
            theta += alpha * delta * actor_share(t, k, gamma, lam) @ scores[t]
            total, k = total + r, k + 1
        return total, k, terminated

    return rule


@exercise("ch10-traces")
def traces() -> Learner:
    def late(t: Array, k: Array, gamma: float, lam: float) -> Array:
        return (k > t) * (gamma * lam) ** np.maximum(k - t - 1, 0)

    def one_step_size(*given: Any) -> Any:
        *parts, alpha, _, gamma, lam, rng = given
        return _rule()(*parts, alpha, alpha, gamma, lam, rng)

    return Learner(
        _rule(),
        equation="eq-trace-recursion",
        critic_equation="def-eligibility-trace",
        praise="Two vectors now do the work of a stored episode, however long it is.",
        mistakes=[
            *applied(lambda share: _rule(_discounted(share), share), WRONG_TRACES),
            *applied(_rule, WRONG_ACTORS),
            Mistake(
                "γ^t in the critic",
                _rule(critic_share=_actor_share),
                "The actor's rule is right, but the critic's trace has a γ^t too.",
                "def-eligibility-trace",
            ),
            Mistake(
                "γ^t twice",
                _rule(
                    lambda t, k, gamma, lam: gamma**k * _actor_share(t, k, gamma, lam)
                ),
                "The actor's step is discounted twice: once in the trace, and again "
                "in the update.",
            ),
            Mistake(
                "one step size",
                one_step_size,
                "The critic moves with the actor's step size.",
                "def-eligibility-trace",
            ),
            Mistake(
                "no trace for the critic",
                _rule(critic_share=NO_TRACE.wrong),
                "The actor has a trace, but the critic still learns by one step.",
                "def-eligibility-trace",
            ),
            Mistake(
                "traces updated last",
                _rule(_discounted(late), late),
                "The weights move before the traces have taken in the present step.",
            ),
            Mistake(
                "bootstraps past the end",
                _rule(stops=lambda terminated, cut: False),
                "The last TD error uses the critic's value of a terminal state.",
                "def-td-error",
            ),
            Mistake(
                "cut-off taken for the end",
                _rule(stops=lambda terminated, cut: terminated or cut),
                "When the episode is only cut off, the next state loses its value.",
                "def-td-error",
            ),
        ],
    )
