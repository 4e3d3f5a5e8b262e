"""Sample episodes and gradient estimates from a policy that is not learning."""

import warnings
from typing import Any

import numpy as np

from . import contracts, validate
from .compiling import can_compile, compilable, compiled
from .environments.adapter import adapt
from .episodes import generate_episode
from .estimators import Estimator, Steps, TotalReturn
from .vectors import Array, Rng


def rollout(
    env: Any, policy: Any, theta: Any, seed: Any = 0
) -> tuple[Array, Array, Array, bool]:
    """One episode: T + 1 states, T actions, T rewards, and whether it terminated."""
    env, theta = adapt(env), contracts.first_parameters("theta", theta, policy)
    contracts.check_fit(env, policy, theta)
    rng = np.random.default_rng(seed)
    steps, last, terminated = generate_episode(env, policy, theta, rng)
    S, A, R = zip(*steps, strict=True)
    return np.array([*S, last]), np.array(A), np.array(R), bool(terminated)


def sample_gradients(
    mdp: Any,
    policy: Any,
    theta: Any,
    gamma: float = 1.0,
    estimator: Estimator | None = None,
    *,
    episodes: int,
    seed: Any = 0,
    gamma_t: bool = True,
) -> Array:
    """One estimate of ∇J an episode, (episodes, d), as `exact.moments` describes.

    The estimator is REINFORCE's unless given. `gamma_t=False` drops the weight γ^t.
    """
    contracts.need_tabular(mdp)
    theta = contracts.first_parameters("theta", theta, policy)
    gamma = validate.number("gamma", gamma, 0, 1)
    contracts.check_fit(mdp, policy, theta)
    estimator = contracts.choose_estimator(estimator, mdp)
    decay = gamma if gamma_t and not isinstance(estimator, TotalReturn) else 1.0
    estimates = np.empty((validate.count("episodes", episodes), len(theta)))
    arguments = (mdp, policy, theta, np.random.default_rng(seed))
    play: Any = compiled(_play, *arguments, 0) if can_compile(*arguments) else _play
    scores: dict[int, Array] = {}
    cut_off = first = 0
    while first < len(estimates):
        table = play(*arguments, min(1000, len(estimates) - first))
        t, s, a, s_next = table[:, :4].T.astype(int)
        last = np.roll(t == 0, -1)
        steps = Steps(s, a, table[:, 4], s_next, mdp.ends[s_next], last)
        cut_off += np.sum(~steps.terminated[last] & (decay ** t[last] > 1e-6))
        weights = decay**t * estimator.weights(steps, gamma)
        # Scores depend only on (s, a), so add up each pair's weight in each episode.
        pairs, which = np.unique(s * mdp.n_actions + a, return_inverse=True)
        for pair in set(pairs.tolist()) - scores.keys():
            scores[pair] = contracts.score_of(
                policy, theta, *divmod(pair, mdp.n_actions)
            )
        cells = (np.cumsum(t == 0) - 1) * len(pairs) + which
        n = last.sum()
        totals = np.bincount(cells, weights, n * len(pairs)).reshape(n, -1)
        estimates[first : first + n] = totals @ np.array([scores[p] for p in pairs])
        first += n
    if cut_off:
        message = f"{cut_off} episodes were cut off at max_steps, which biases them"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return estimates


@compilable
def _play(mdp: Any, policy: Any, theta: Array, rng: Rng, episodes: int) -> Array:
    """Episodes end to end, with a row (t, s, a, s′, r) for each step."""
    rows = []
    for _ in range(episodes):
        steps, last, _ = generate_episode(mdp, policy, theta, rng)
        for t in range(len(steps)):
            s, a, r = steps[t]
            s_next = steps[t + 1][0] if t + 1 < len(steps) else last
            rows.append((float(t), float(s), float(a), float(s_next), r))
        if len(rows) > 200_000:  # long episodes come in smaller batches
            break
    return np.array(rows)
