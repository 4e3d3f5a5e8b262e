"""Repeat a learning rule over episodes and seeds, compiled when it can be."""

import functools
import inspect
import math
import os
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from . import contracts, validate
from .compiling import can_compile, compiled, is_ours
from .environments.adapter import adapt
from .run import Run, warn_of_divergence
from .vectors import Array

MAX_EPISODES = 100_000_000  # over all seeds; their records take 1.3 GB
MAX_HISTORY = 4_000_000  # numbers kept of θ and w on the way


def train(
    rule: Callable[..., Any],
    env: Any,
    policy: Any,
    critic: Any = None,
    *,
    episodes: int,
    seeds: Any = 1,
    theta0: Any = None,
    w0: Any = None,
    **settings: Any,
) -> Run:
    """Run `rule`, one of `rules.py` or your own, for many episodes on each seed.

    The rule is given whichever of env, policy, critic, theta, w, rng and the
    `settings` it names. It changes theta and w in place, and returns (total reward,
    steps, terminated). Each seed has its own generator, so it gives the same result
    alone as in company.
    """
    env, names = adapt(env), list(inspect.signature(rule).parameters)
    episodes = validate.count("episodes", episodes, most=MAX_EPISODES)
    seeds = contracts.seed_list(seeds, MAX_EPISODES // episodes)
    theta0 = contracts.first_parameters("theta0", theta0, policy)
    if critic is None and "critic" in names:
        raise ValueError(f"{rule.__name__} needs a critic")
    w0 = [] if critic is None and w0 is None else w0
    w0 = contracts.first_parameters("w0", w0, critic)
    given = contracts.rule_settings(rule, settings)
    contracts.check_fit(env, policy, theta0, critic, w0)
    given |= {"env": env, "policy": policy, "critic": critic}
    first = np.concatenate([theta0, w0])
    pictures = max(1, min(episodes, 100, MAX_HISTORY // (len(seeds) * len(first))))
    marks = np.arange(pictures + 1) * episodes // pictures
    returns = np.full((len(seeds), episodes), np.nan)
    lengths = np.zeros(returns.shape, np.int32)
    truncated = np.zeros(returns.shape, bool)
    history = np.full((len(seeds), len(marks), len(first)), np.nan)
    history[:, 0] = first

    def arguments(i: int) -> list[Any]:
        both = first.copy()
        theta, w = both[: len(theta0)], both[len(theta0) :]
        known = given | {"theta": theta, "w": w, "rng": np.random.default_rng(seeds[i])}
        records = [returns[i], lengths[i], truncated[i], history[i], marks, both]
        return [*records, tuple(known[name] for name in names)]

    example = arguments(0)
    if fast := can_compile(rule, *example[-1]):
        try:
            advance = compiled(_loop(rule), 0, 0, *example)
        except TypeError:  # Numba's report is still there, as `__context__`
            parts = ", ".join(type(p).__name__ for p in (env, policy, critic) if p)
            raise ValueError(f"{rule.__name__} does not work with {parts}") from None
    else:
        advance = _interpreted(rule)
    # Compiled code cannot be interrupted, so it comes back every so often.
    stop, budget = threading.Event(), 1 + 2_000_000 // len(first) if fast else 500

    def run_seed(i: int, report: Callable[[int], Any]) -> None:
        state, done = arguments(i), 0
        while done < episodes and not stop.is_set():
            reached = advance(done, budget, *state)
            report(reached - done)
            done = reached

    _run_all(run_seed, len(seeds), episodes, stop, threads=fast)
    run = Run(
        env, policy, seeds, returns, lengths, truncated, marks,
        history[..., : len(theta0)], history[..., len(theta0) :],
    )  # fmt: skip
    warn_of_divergence(run, "a smaller step size may help", stacklevel=4)
    if not is_ours(rule):
        _warn_if_unmoved("theta", given.get("alpha"), run.theta_history)
        _warn_if_unmoved("w", given.get("alpha_w"), run.w_history)
    return run


def _warn_if_unmoved(name: str, step_size: float | None, history: Array) -> None:
    if step_size and history.size and (history == history[:, :1]).all():
        message = f"{name} never changed. Either every update was 0, or the rule has "
        message += f"`{name} = {name} + …` where it needs `{name} += …`"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def _run_all(
    run_seed: Callable[..., None], n: int, episodes: int, stop: Any, threads: bool
) -> None:
    from tqdm import tqdm

    with tqdm(total=n * episodes, unit=" episodes", delay=2, leave=False) as bar:
        if not threads:
            for i in range(n):
                run_seed(i, bar.update)
            return
        affinity = getattr(os, "sched_getaffinity", None)
        cores = min(n, len(affinity(0)) if affinity else os.cpu_count() or 1)
        todo = iter(range(n))

        def work(_: int) -> None:
            while not stop.is_set() and (i := next(todo, None)) is not None:
                run_seed(i, bar.update)

        with ThreadPoolExecutor(cores) as pool:
            try:
                list(pool.map(work, range(cores)))
            finally:
                stop.set()


@functools.cache
def _loop(rule: Callable[..., Any]) -> Callable[..., int]:
    def advance(
        start: int, budget: int, returns: Array, lengths: Array, truncated: Array,
        history: Array, marks: Array, both: Array, arguments: tuple[Any, ...],
    ) -> int:  # fmt: skip
        """Play episodes from `start` for about `budget` steps; say how far it got."""
        mark = 0
        for episode in range(start, len(returns)):
            total, steps, terminated = rule(*arguments)
            zero = 0.0 * total  # unless something is NaN or infinite
            for j in range(len(both)):
                zero += 0.0 * both[j]
            if math.isnan(zero):
                break  # diverged: the rest of this seed's records stay NaN
            returns[episode], lengths[episode] = total, steps
            truncated[episode] = not terminated
            while marks[mark] <= episode:
                mark += 1
            if marks[mark] == episode + 1:
                for j in range(len(both)):
                    history[mark, j] = both[j]
            budget -= steps
            if budget <= 0:
                return episode + 1
        return len(returns)

    return advance


def _interpreted(rule: Callable[..., Any]) -> Callable[..., int]:
    """The same loop in plain Python, where overflow raises instead of giving NaN."""

    def episode(*arguments: Any) -> Any:
        overflows: list[Any] = []
        with np.errstate(
            all="ignore", over="call", call=lambda *_: overflows.append(1)
        ):
            try:
                outcome = rule(*arguments)
            except (ValueError, ArithmeticError) as error:
                if overflows or isinstance(error, OverflowError | validate.NotFinite):
                    return math.nan, 0, False
                raise
        if not isinstance(outcome, tuple) or len(outcome) != 3:
            raise ValueError("a rule must return (total reward, steps, terminated)")
        return outcome

    return np.errstate(invalid="ignore")(_loop.__wrapped__(episode))
