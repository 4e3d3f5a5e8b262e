"""Critics: value estimates with weights w, each with a `value` and its `gradient`."""

from typing import Any

from . import validate
from .compiling import Compilable
from .features import encode, size_of
from .validate import checked
from .vectors import Array, dot, put, zeros


class LinearV(Compilable):
    """The state-value estimate v̂(s, w) = w·x(s)."""

    fields = ("features",)

    def __init__(self, features: Any) -> None:
        self.features, self.size = features, size_of(features)

    @checked
    def value(self, w: Array, s: Any) -> float:
        return dot(w, encode(self.features, s), 0)

    @checked
    def gradient(self, w: Array, s: Any) -> Any:
        return encode(self.features, s)


class LinearQ(Compilable):
    """The action-value estimate q̂(s, a, w) = w_a·x(s), one block of w an action."""

    fields = ("features",)

    def __init__(self, features: Any, n_actions: int) -> None:
        self.features = features
        self.n_actions = validate.count("n_actions", n_actions)
        self.size = self.n_actions * size_of(features)

    @checked
    def value(self, w: Array, s: Any, a: int) -> float:
        x = encode(self.features, s)
        return dot(w, x, a * len(x))

    @checked
    def gradient(self, w: Array, s: Any, a: int) -> Array:
        x = encode(self.features, s)
        gradient = zeros(self)
        put(gradient, 1.0, x, a * len(x))
        return gradient
