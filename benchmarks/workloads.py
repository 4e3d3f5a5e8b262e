"""The learners' timed work, through the interface that users call.

Each function returns (environment steps, mean return near the end).
"""

import numpy as np

import pgutils as pg

Result = tuple[int, float]
SCALE = [2.4, 2.0, 0.2, 2.0]


def result(run: pg.Run) -> Result:
    return int(run.lengths.sum()), float(run.returns[:, -20:].mean())


def corridor(seeds: int = 100, episodes: int = 1000, own: bool = False) -> Result:
    policy = OwnSoftmax() if own else pg.Softmax(pg.Constant(), 2)
    settings = {"alpha": 2**-13, "episodes": episodes, "theta0": [1.47, -1.47]}
    return result(pg.reinforce(pg.ShortCorridor(), policy, seeds=seeds, **settings))


def cartpole(seeds: int = 100, episodes: int = 200, gym: bool = False) -> Result:
    env = "CartPole-v1" if gym else pg.CartPole()
    policy, critic = pg.Softmax(pg.Identity(4), 2), pg.LinearV(pg.Polynomial(SCALE, 2))
    settings = {"alpha": 0.01, "alpha_w": 0.02, "gamma": 0.99, "episodes": episodes}
    return result(pg.actor_critic(env, policy, critic, seeds=seeds, **settings))


class OwnSoftmax:
    """The corridor's policy, as a student would write it in a cell."""

    size = 2

    def right(self, theta):
        return 1 / (1 + np.exp(theta[0] - theta[1]))

    def sample(self, theta, s, rng):
        return int(rng.random() < self.right(theta))

    def log_prob(self, theta, s, a):
        return np.log(self.right(theta) if a else 1 - self.right(theta))

    def score(self, theta, s, a):
        surprise = a - self.right(theta)
        return np.array([-surprise, surprise])


def random_mdp(
    states: int, actions: int, features: int
) -> tuple[pg.TabularMDP, pg.Table]:
    """Each action leads to one of three states, and 1 state in 20 is terminal."""
    rng = np.random.default_rng(0)
    P = np.zeros((states, actions, states))
    for s, a in np.ndindex(states, actions):
        P[s, a, rng.choice(states, 3, replace=False)] = rng.dirichlet(np.ones(3))
    R, X = rng.normal(size=(states, actions)), rng.normal(size=(states, features))
    mdp = pg.TabularMDP(P, R, np.eye(states)[0], range(1, states, 20))
    return mdp, pg.Table(X / np.sqrt(features))


class Noise:
    """A user's environment with a wide state, which the action should not follow."""

    n_actions, max_steps = None, 20

    def __init__(self, d):
        self.d = d

    def reset(self, rng):
        return rng.normal(0, self.d**-0.5, self.d)

    def step(self, s, a, rng):
        return self.reset(rng), -a * a, False


def wide(kind: str, features: int, actions: int, episodes: int = 5000) -> Result:
    """Other learners and larger θ, to show that no combination falls off a cliff."""
    mdp, x = random_mdp(100, actions, features)
    policy = pg.Softmax(x, actions)
    settings = {"alpha": 1e-3, "gamma": 0.9, "episodes": episodes, "seeds": 4}
    if kind == "Gaussian":
        policy = pg.Gaussian(pg.Polynomial([10.0], 2))
        return result(
            pg.reinforce(pg.LinearQuadratic(0.5), policy, **settings | {"alpha": 1e-6})
        )
    if kind == "Gaussian, own environment":
        env, policy = Noise(features), pg.Gaussian(pg.Identity(features))
        return result(pg.reinforce(env, policy, **settings | {"episodes": 100}))
    if kind == "REINFORCE":
        return result(pg.reinforce(mdp, policy, **settings))
    critic = pg.LinearQ(x, actions) if kind == "Q critic" else pg.LinearV(x)
    settings |= {"lam": 0.8} if kind == "traces" else {}
    return result(pg.actor_critic(mdp, policy, critic, alpha_w=1e-2, **settings))
