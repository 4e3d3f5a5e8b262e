"""Check that a policy, a critic and an environment keep their promises and fit."""

import inspect
import math
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from . import validate
from .compiling import Compilable
from .environments.tabular import TabularMDP
from .estimators import Estimator, RewardToGo
from .features import Features
from .vectors import Array


def check_score(
    policy: Any, states: Iterable[Any], theta: Any = None, *, seed: int = 0
) -> float:
    """Compare `policy.score` with finite differences of `policy.log_prob`.

    Tries sampled actions in each of `states`, at `theta` if given and at random θ if
    not. Raises ValueError at a mismatch, and otherwise returns the largest error.
    """
    check_actions(None, policy)
    if not isinstance(states, Iterable) or not (states := list(states)):
        raise ValueError("states must be a list of at least one state")
    rng, worst = np.random.default_rng(seed), 0.0
    centre = first_parameters("theta", theta, policy)
    for s in states * max(1, 24 // len(states)):
        at = centre + (theta is None) * rng.normal(0, 0.5, centre.size)
        a = policy.sample(at, s, rng)
        score = score_of(policy, at, s, a)
        for j, step in enumerate(1e-6 * np.eye(len(at))):
            rise = policy.log_prob(at + step, s, a) - policy.log_prob(at - step, s, a)
            slope = np.asarray(rise).item() / 2e-6
            error = abs(score[j] - slope) / max(1, abs(slope))
            if not error < 1e-5:
                where = " ".join(f"θ = {at.round(3)}, s = {s}, a = {a}".split())
                raise ValueError(
                    f"score[{j}] is {score[j]:.6g}, but the slope of log_prob in "
                    f"θ[{j}] is {slope:.6g}, at {where}"
                )
            worst = max(worst, float(error))
    return worst


def score_of(policy: Any, theta: Array, s: Any, a: Any) -> Array:
    """A copy of the policy's score, if it is finite and shaped like θ."""
    return validate.array("the score", policy.score(theta, s, a), theta.shape)


def check_fit(
    env: Any, policy: Any, theta: Array, critic: Any = None, w: Any = None
) -> None:
    """Try the parts together in plain Python, where mistakes give readable errors."""
    check_actions(env, policy, critic)
    rng = np.random.default_rng(0)
    s = env.reset(rng)
    # Compiled code does not check its indices, so the last state is tried as well.
    last = [int(np.flatnonzero(~env.ends)[-1])] if isinstance(env, TabularMDP) else []
    for state in [s, *last]:
        a = policy.sample(theta.copy(), state, rng)
        with np.errstate(all="ignore"):
            if not (isinstance(a, float) and math.isinf(a)):  # if so, it will diverge
                _check_vector("the score", policy.score(theta.copy(), state, a), theta)
        if critic is not None:
            takes = len(inspect.signature(critic.value).parameters) - 1
            gradient = critic.gradient(w.copy(), *(state, a)[:takes])
            _check_vector("the critic's gradient", gradient, w)
    for part in (policy, critic):
        for name in part.fields if isinstance(part, Compilable) else ():
            features = getattr(part, name)
            if last and isinstance(features, Features) and hasattr(features, "d"):
                kind = type(features).__name__
                raise ValueError(f"{kind} needs vector states: use OneHot or Table")


def check_actions(env: Any, policy: Any, critic: Any = None) -> None:
    """Require all the parts that say what their actions are to agree."""
    validate.instance("the policy", policy, "sample", "log_prob", "score")
    parts = {"policy": policy, "critic": critic}
    sizes = {k: p.n_actions for k, p in parts.items() if hasattr(p, "n_actions")}
    wanted = getattr(env, "n_actions", next(iter(sizes.values()), None))
    for name, n in sizes.items():
        if n != wanted:
            raise ValueError(
                f"the environment's action space has {_actions(wanted)}, "
                f"but the {name} has {_actions(n)}"
            )
    space = getattr(env, "space", None)
    if space is not None and not hasattr(env, "n_actions") and sizes:
        raise ValueError(f"the action space {space} does not fit this policy")


def need_tabular(mdp: Any) -> None:
    """Require an environment whose tables are known."""
    validate.instance("mdp", mdp)
    if not isinstance(mdp, TabularMDP):
        raise ValueError(f"this needs a TabularMDP, not a {type(mdp).__name__}")


def choose_estimator(estimator: Any, mdp: TabularMDP) -> Estimator:
    """`estimator`, or REINFORCE's if that is None, checked against the MDP."""
    estimator = RewardToGo() if estimator is None else estimator
    validate.instance("the estimator", estimator, "weights")
    estimator.check(mdp)
    return estimator


def _check_vector(name: str, vector: Any, like: Array) -> None:
    if np.shape(vector) != like.shape:
        raise ValueError(f"{name} has shape {np.shape(vector)}, not {like.shape}")
    if np.isnan(vector).any():
        raise ValueError(f"{name} contains NaN")


def _actions(n: int | None) -> str:
    return "real-valued actions" if n is None else f"{n} discrete actions"


def first_parameters(name: str, value: Any, owner: Any) -> Array:
    """A checked copy of `value`, or zeros of the owner's size."""
    validate.instance(name, owner)
    if value is None and not hasattr(owner, "size"):
        raise ValueError(f"{type(owner).__name__} has no size, so {name} must be given")
    value = np.zeros(owner.size) if value is None else validate.array(name, value)
    return validate.parameters(name, np.atleast_1d(value), owner).copy()


def seed_list(seeds: Any, most: int) -> list[int]:
    """The seeds meant by a count or a list."""
    if not isinstance(seeds, Collection):
        seeds = range(validate.count("seeds", seeds, most=most))
    if not 0 < len(seeds) <= most:
        raise ValueError(f"{len(seeds)} seeds: a run of this length takes 1 to {most}")
    seeds = [validate.count("a seed", seed, least=0) for seed in seeds]
    if len(set(seeds)) < len(seeds):
        raise ValueError("seeds has repeats, which would only copy a run")
    return seeds


def rule_settings(rule: Callable[..., Any], settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` with the rule's defaults filled in and the known ones checked."""
    wanted = dict(inspect.signature(rule).parameters)
    for name in ("env", "policy", "critic", "theta", "w", "rng"):
        wanted.pop(name, None)
    defaults = {k: p.default for k, p in wanted.items() if p.default is not p.empty}
    settings = ({"gamma": 1.0} if "gamma" in wanted else {}) | defaults | settings
    for name in sorted(settings.keys() ^ wanted.keys()):
        problem = "needs the setting" if name in wanted else "has no setting"
        raise ValueError(f"{rule.__name__} {problem} {name}")
    highest = {"alpha": math.inf, "alpha_w": math.inf, "gamma": 1, "lam": 1}
    return {
        name: validate.number(name, value, 0, highest[name])
        if name in highest
        else value
        for name, value in settings.items()
    }
