"""Policies π(a|s, θ), with θ a flat array.

A policy is any object with these three methods:

    sample(theta, s, rng)    an action drawn from π(·|s, θ)
    log_prob(theta, s, a)    ln π(a|s, θ)
    score(theta, s, a)       ∇ ln π(a|s, θ), an array shaped like θ

`size` is the length of θ, and `n_actions` is None for real-valued actions.
"""

import math
from typing import Any

from . import validate
from .compiling import Compilable, compilable
from .features import OneHot, encode, size_of
from .gains import LOG_ROOT_TWO_PI, Logistic
from .validate import checked
from .vectors import Array, Rng, blank, blank_list, dot, put


class BinaryNeuron(Compilable):
    """Outputs 1 with probability g(θ·x(s)), and 0 otherwise."""

    fields = ("features", "gain")
    n_actions = 2

    def __init__(self, features: Any, gain: Any) -> None:
        if isinstance(gain, type) or not hasattr(gain, "log_slope"):
            raise ValueError("gain must be Logistic(), Probit() or Gain(g, slope)")
        self.features, self.gain, self.size = features, gain, size_of(features)

    @checked
    def sample(self, theta: Array, s: Any, rng: Rng) -> int:
        z = dot(theta, encode(self.features, s), 0)
        return int(rng.random() < self.gain.g(z))

    @checked
    def log_prob(self, theta: Array, s: Any, a: int) -> float:
        return self.gain.log_prob(dot(theta, encode(self.features, s), 0), a)

    @checked
    def score(self, theta: Array, s: Any, a: int) -> Array:
        x = encode(self.features, s)
        score = blank(self)
        put(score, self.gain.log_slope(dot(theta, x, 0), a), x, 0)
        return score


class BernoulliLogistic(BinaryNeuron):
    """The binary neuron with the logistic gain. Its score is (a − P)·x(s)."""

    def __init__(self, features: Any) -> None:
        super().__init__(features, Logistic())


class Softmax(Compilable):
    """π(a|s) ∝ exp h(s, a), with the preference h(s, a) = θ_a·x(s).

    θ = [θ_0; θ_1; …] holds one block for each action.
    """

    fields = ("features", "n_actions", "_actions")

    def __init__(self, features: Any, n_actions: int) -> None:
        self.features = features
        self.n_actions = validate.count("n_actions", n_actions)
        self.size = self.n_actions * size_of(features)
        self._actions = OneHot(self.n_actions)  # owns a vector with a place for each

    def odds(self, theta: Array, x: Any) -> tuple[Any, float, float]:
        """exp(h − top) for each action, the top preference, and the others' total.

        Measuring from the top preference keeps exp from overflowing.
        """
        odds, best, top = blank_list(self._actions), 0, -math.inf
        for b in range(self.n_actions):
            odds[b] = h = dot(theta, x, b * len(x))
            if h > top:
                best, top = b, h
        rest = 0.0
        for b in range(self.n_actions):
            if b == best:
                odds[b] = 1.0
            else:
                odds[b] = math.exp(odds[b] - top)
                rest += odds[b]
        return odds, top, rest

    @checked
    def sample(self, theta: Array, s: Any, rng: Rng) -> int:
        odds, _, rest = self.odds(theta, encode(self.features, s))
        u = rng.random() * (1 + rest)
        for a in range(self.n_actions - 1):
            u -= odds[a]
            if u < 0:
                return a
        return self.n_actions - 1

    @checked
    def log_prob(self, theta: Array, s: Any, a: int) -> float:
        x = encode(self.features, s)
        _, top, rest = self.odds(theta, x)
        return dot(theta, x, a * len(x)) - top - math.log1p(rest)

    @checked
    def score(self, theta: Array, s: Any, a: int) -> Array:
        x = encode(self.features, s)
        odds, _, rest = self.odds(theta, x)
        score = blank(self)
        others = 0.0  # 1 − π(a|s), summed so that it stays accurate near 0
        for b in range(self.n_actions):
            if b != a:
                p = odds[b] / (1 + rest)
                put(score, -p, x, b * len(x))
                others += p
        put(score, others, x, a * len(x))
        return score


class Gaussian(Compilable):
    """A real action from N(μ, σ²), with μ = θ_μ·x(s) and σ = exp(θ_σ·x(s)).

    θ = [θ_μ; θ_σ]. Pass `sigma_features` to give σ features of its own.
    """

    fields = ("features", "sigma_features")
    n_actions = None

    def __init__(self, features: Any, sigma_features: Any = None) -> None:
        self.features = features
        self.sigma_features = features if sigma_features is None else sigma_features
        self.size = size_of(features) + size_of(self.sigma_features)

    @checked
    def sample(self, theta: Array, s: Any, rng: Rng) -> float:
        x, x_sigma = encode(self.features, s), encode(self.sigma_features, s)
        mu, log_sigma = dot(theta, x, 0), dot(theta, x_sigma, len(x))
        return mu + times_exp(rng.standard_normal(), log_sigma)

    @checked
    def log_prob(self, theta: Array, s: Any, a: float) -> float:
        x, x_sigma = encode(self.features, s), encode(self.sigma_features, s)
        mu, log_sigma = dot(theta, x, 0), dot(theta, x_sigma, len(x))
        z = times_exp(a - mu, -log_sigma)
        return -z * z / 2 - log_sigma - LOG_ROOT_TWO_PI

    @checked
    def score(self, theta: Array, s: Any, a: float) -> Array:
        x, x_sigma = encode(self.features, s), encode(self.sigma_features, s)
        mu, log_sigma = dot(theta, x, 0), dot(theta, x_sigma, len(x))
        z = times_exp(a - mu, -log_sigma)  # (a − μ) / σ
        score = blank(self)
        put(score, times_exp(z, -log_sigma), x, 0)
        put(score, z * z - 1, x_sigma, len(x))
        return score


@compilable
def times_exp(u: float, power: float) -> float:
    """u·exp(power), which can be finite even where exp(power) is not."""
    half = math.exp(min(power / 2, 709.0))
    return u * half * half
