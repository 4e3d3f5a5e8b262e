"""The timed work other than the learners. Each returns (its size n, a result)."""

import contextlib
import functools
import io

import numpy as np

import pgutils as pg

from .workloads import Result, random_mdp

CORRIDOR = pg.ShortCorridor(), pg.Softmax(pg.Constant(), 2)


def exact_gradient(n: int) -> Result:
    mdp, _ = random_mdp(n, 4, 1)
    policy = pg.Softmax(pg.OneHot(n), 4)
    theta = np.random.default_rng(1).normal(size=policy.size)
    return n, float(np.linalg.norm(pg.exact.gradient(mdp, policy, theta, 0.99)))


def exact_moments(n: int) -> Result:
    mdp, x = random_mdp(n, 4, 10)
    return n, pg.exact.moments(mdp, pg.Softmax(x, 4), np.zeros(40), 0.9).variance.sum()


def trust_region(n: int) -> Result:
    mdp, x = random_mdp(n, 4, 10)
    policy, theta = pg.Softmax(x, 4), np.zeros(40)
    return n, pg.natural.trust_region_step(mdp, policy, theta, 0.9, kappa=0.1).std()


def sample_gradients(n: int) -> Result:
    return n, pg.sample_gradients(*CORRIDOR, [0, 0], episodes=n)[:, 1].mean()


def online_rule(n: int) -> Result:
    bandit = pg.ContextualBandit([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    neuron = pg.BernoulliLogistic(bandit.features)
    run = pg.online_rule(bandit, neuron, alpha=0.1, episodes=n, seeds=100)
    return n, run.returns[:, -1].mean()


def gae(n: int) -> Result:
    R, v, v_next, u = np.random.default_rng(0).random((4, n))
    return n, pg.gae(R, v, v_next, u < 0.01, u > 0.99, 0.99, 0.95).mean()


def grpo(n: int) -> Result:
    reference = dict.fromkeys("abc.", 0.25)
    task = pg.language.TextTask("abc", lambda x, y: y == x + ".", reference)
    settings = {"N": 8, "alpha": 1.0, "steps": 200, "every": 200, "beta": 0.05}
    theta = pg.language.train(task, pg.language.GRPO, seeds=n, **settings)
    return n, task.objective(theta[:, -1]).mean()


def compare(n: int) -> Result:
    return n, pg.compare(*np.random.default_rng(0).normal(size=(2, n))).high


@functools.cache
def trained(episodes: int) -> pg.Run:
    return pg.reinforce(*CORRIDOR, alpha=2**-13, episodes=episodes, seeds=100)


def plot(n: int) -> Result:
    import matplotlib.pyplot as plt

    figure, ax = plt.subplots()
    trained(n).plot(ax)
    figure.savefig(svg := io.StringIO(), format="svg")
    plt.close(figure)
    return n, svg.tell()


def slider(n: int) -> Result:
    import matplotlib.pyplot as plt

    import pgcourse

    def draw(slope):
        figure, ax = plt.subplots()
        ax.plot([0, slope])
        return figure

    with contextlib.redirect_stdout(io.StringIO()) as shown:
        pgcourse.slider(draw, range(n), label="slope", alt="A line.")
    return n, shown.tell()
