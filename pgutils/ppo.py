"""Proximal policy optimisation: play a batch of steps, learn from it, and repeat."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from . import contracts, validate
from .actor import Actor, spaces_of
from .advantages import gae, normalise
from .environments.adapter import adapt
from .network import Adam, Network
from .run import PPORun, warn_of_divergence
from .vectors import Array, Rng

MAX_NUMBERS = 20_000_000  # in a batch's activity, in the networks, or in the records


def play(env: Any, actor: Actor, rng: Rng, sizes: Any) -> Iterator[tuple[Array, ...]]:
    """Yield a batch of steps for each of `sizes`. Episodes run on between batches."""
    S, t, total = env.reset(rng), 0, 0.0
    x = actor.features(S)
    scalar = not actor.discrete and actor.actions.shape == ()
    for size in sizes:
        steps, totals = [], []
        for noise in actor.noise(rng, size):
            A = actor.choose(x, noise)
            S, R, terminated = env.step(S, A.item() if scalar else A, rng)
            t, total, x_next = t + 1, total + R, actor.features(S)
            truncated = env.truncated(t)
            # x_next is where the step really led, so it is kept before any reset.
            steps.append((x, A, R, x_next, terminated, truncated))
            x = x_next
            if terminated or truncated:
                totals.append(total)
                S, t, total = env.reset(rng), 0, 0.0
                x = actor.features(S)
        yield *map(np.array, zip(*steps, strict=True)), np.array(totals)


def clipped_weights(ratio: Array, advantage: Array, clip: float) -> Array:
    """The weight Ψ on each score in the gradient of the clipped surrogate."""
    far_enough = np.where(advantage > 0, ratio > 1 + clip, ratio < 1 - clip)
    return np.where(far_enough, 0, ratio * advantage)


def learn(
    env: Any, actor: Actor, critic: Network, rng: Rng, sizes: Array, *,
    alpha: float, gamma: float, lam: float, clip: float, beta: float,
    epochs: int, minibatch: int,
) -> Iterator[tuple[float, ...]]:  # fmt: skip
    """PPO on one seed. After each batch, yields its mean return, KL and entropy."""
    theta, w = Adam(actor.network.parameters), Adam(critic.parameters)
    batches, earned = play(env, actor, rng, sizes), math.nan
    for k, (x, A, R, x_next, terminated, truncated, totals) in enumerate(batches):
        # Judge the batch once, with the policy and critic that played it.
        validate.array("an observation", [x, x_next])
        v, v_next = critic.forward(x)[-1][:, 0], critic.forward(x_next)[-1][:, 0]
        advantage = gae(R, v, v_next, terminated, truncated, gamma, lam)
        target = (v + advantage).astype(np.float32)[:, None]
        advantage = normalise(advantage).astype(np.float32)
        old_log_prob, entropy, _ = actor.evaluate(x, A)

        # Learn from it several times over, a shuffled minibatch at a time.
        step, pieces = alpha * (1 - k / len(sizes)), math.ceil(len(x) / minibatch)
        for _epoch in range(epochs):
            for i in np.array_split(rng.permutation(len(x)), pieces):
                log_prob, _, gradient = actor.evaluate(x[i], A[i])
                ratio = np.exp(log_prob - old_log_prob[i])
                psi = clipped_weights(ratio, advantage[i], clip)
                theta.climb(gradient(psi, beta), step)
                outputs = critic.forward(x[i])
                error = target[i] - outputs[-1]
                w.climb(critic.backward(outputs, error / len(i)), step)

        validate.array("a network", np.r_[theta.parameters, w.parameters])
        log_ratio = (actor.evaluate(x, A)[0] - old_log_prob).astype(float)
        earned = totals.mean() if len(totals) else earned
        kl = np.mean(np.expm1(log_ratio) - log_ratio)  # as ρ − 1 averages to 0
        yield earned, kl, entropy.mean()


def ppo(
    env: Any,
    *,
    steps: int,
    seeds: Any = 1,
    alpha: float = 1e-3,
    gamma: float = 0.99,
    lam: float = 0.95,
    clip: float | None = 0.2,
    beta: float = 0.0,
    batch: int = 1000,
    minibatch: int = 125,
    epochs: int = 10,
    hidden: Sequence[int] = (64, 64),
) -> PPORun:
    """Train an actor and a critic, two networks, for `steps` steps on each seed.

    Each `batch` of steps is used `epochs` times. Adam's step size falls linearly from
    `alpha` towards 0. `clip` is ε, or None for no clipping, and `beta` weights the
    entropy bonus. A seed gives the same result alone as in company.
    """
    from threadpoolctl import threadpool_limits
    from tqdm import tqdm

    settings: dict[str, Any] = {
        "alpha": validate.number("alpha", alpha),
        "gamma": validate.number("gamma", gamma, 0, 1),
        "lam": validate.number("lam", lam, 0, 1),
        "clip": math.inf if clip is None else validate.number("clip", clip),
        "beta": validate.number("beta", beta),
        "epochs": validate.count("epochs", epochs),
        "minibatch": validate.count("minibatch", minibatch),
    }
    if np.ndim(hidden) != 1:
        raise ValueError(f"hidden must list layer sizes, like (64, 64), not {hidden}")
    hidden = [validate.count("a hidden layer's size", n, most=1024) for n in hidden]
    batch = validate.count("batch", batch, least=2)
    steps = validate.count("steps", steps, least=2, most=batch * MAX_NUMBERS)
    batches = -(-steps // batch)
    marks = np.arange(batches + 1) * steps // batches
    seeds = contracts.seed_list(seeds, MAX_NUMBERS // batches)
    records = np.full((len(seeds), batches, 3), np.nan)
    agents: list[tuple[Actor, Network] | None] = []
    causes = set()

    with ExitStack() as stack:
        made_here, env = isinstance(env, str), adapt(env)
        if made_here:
            stack.callback(env.env.close)
        spaces = spaces_of(env)
        width = sum(Actor(*spaces, []).network.sizes) + sum(hidden)
        if width * max([marks[1], *hidden]) > MAX_NUMBERS:
            raise ValueError(f"batch or hidden is too large for {width:,} units")
        # On matrices this small, more threads only get in each other's way.
        stack.enter_context(threadpool_limits(1, "blas"))
        stack.enter_context(np.errstate(all="ignore"))
        bar = tqdm(total=len(seeds) * steps, unit=" steps", delay=2, leave=False)
        stack.enter_context(bar)
        for seed, record in zip(seeds, records, strict=True):
            actor, sizes = Actor(*spaces, hidden, seed), np.diff(marks)
            critic, rng = Network([actor.inputs, *hidden, 1]), actor.rng.spawn(1)[0]
            actor.network.randomise(rng, 0.01)  # small outputs: no favourite action
            critic.randomise(rng, 1.0)
            rows = learn(env, actor, critic, rng, sizes, **settings)
            try:
                for k, row in enumerate(rows):
                    record[k] = row
                    bar.update(int(sizes[k]))
                agents.append((actor, critic))
            except validate.NotFinite as error:
                agents.append(None)
                causes.add(str(error))
    returns, kl, entropy = np.moveaxis(records, -1, 0)
    run = PPORun(seeds, marks[1:], returns, kl, entropy, agents)
    warn_of_divergence(run, "; ".join(sorted(causes)), stacklevel=3)
    return run
