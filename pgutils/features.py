"""Feature maps x(s). Each has a `size` and a method `vector(s)`, and can be called."""

import math
from typing import Any, ClassVar

import numpy as np

from . import validate
from .compiling import Compilable
from .vectors import Array, blank_list, zeros


class Features(Compilable):
    size: int

    def vector(self, s: Any) -> Any:
        """x(s)."""
        raise NotImplementedError

    def check(self, s: Any) -> Any:
        """Return `s` if these features can describe it, and raise if not."""
        return s

    def __call__(self, s: Any) -> Array:
        return np.array(self.vector(self.check(s)), dtype=float)


class Constant(Features):
    """x(s) = [1]: every state looks the same."""

    size = 1

    def vector(self, s: Any) -> Any:
        return (1.0,)


class OneHot(Features):
    """For states 0, …, n − 1: x(s) is 1 in place s and 0 elsewhere."""

    def __init__(self, n: int) -> None:
        self.size = validate.count("n", n)

    def vector(self, s: int) -> Array:
        x = zeros(self)
        x[s] = 1.0
        return x

    def check(self, s: Any) -> int:
        return validate.index("a state given to OneHot", s, self.size)


class Table(Features):
    """For states 0, …, n − 1: x(s) is row s of the matrix X."""

    fields = ("X",)

    def __init__(self, X: Any) -> None:
        self.X = validate.array("X", X)
        if self.X.ndim != 2 or self.X.size == 0:
            raise ValueError(f"X must have one row a state, not shape {self.X.shape}")
        self.size = self.X.shape[1]

    def vector(self, s: int) -> Array:
        return self.X[s]

    def check(self, s: Any) -> int:
        return validate.index("a state given to Table", s, len(self.X))


class Identity(Features):
    """For states that are vectors of d numbers: x(s) = s."""

    fields: ClassVar[Any] = ("d",)

    def __init__(self, d: int) -> None:
        self.d = self.size = validate.count("d", d)

    def vector(self, s: Any) -> Any:
        return s

    def check(self, s: Any) -> Any:
        state = np.asarray(s, dtype=float).ravel()
        if len(state) != self.d:
            kind = type(self).__name__
            raise ValueError(
                f"{kind} needs a state of {self.d}, not {len(state)} numbers"
            )
        return validate.finite("the state", state)


class Polynomial(Identity):
    """With z = s / scale: x(s) is 1, then each zᵢ, then (degree 2) each zᵢzⱼ, j ≤ i."""

    fields = ("scale", "degree")

    def __init__(self, scale: Any, degree: int = 1) -> None:
        self.scale = validate.array("scale", np.ravel(scale))
        if not (self.scale > 0).all() or degree not in (1, 2):
            raise ValueError("Polynomial needs positive scales and degree 1 or 2")
        self.d, self.degree = len(self.scale), int(degree)
        self.size = math.comb(self.d + self.degree, self.degree)

    def vector(self, s: Any) -> Any:
        x = blank_list(self)
        x[0] = 1.0
        k = len(s) + 1
        for i in range(len(s)):
            z = x[1 + i] = s[i] / float(self.scale[i])
            for j in range(1, i + 2 if self.degree == 2 else 0):
                x[k] = z * x[j]
                k += 1
        return x

    def check(self, s: Any) -> list[float]:
        return super().check(s).tolist()  # quicker to take a number at a time


def encode(features: Any, s: Any) -> Any:
    """x(s), checked. Any callable with a `size` can serve as features."""
    if isinstance(features, Features):
        return np.asarray(features.vector(features.check(s)))
    return validate.array("x(s)", features(s), (features.size,))


def size_of(features: Any) -> int:
    """The length of x(s)."""
    usable = callable(features) and hasattr(features, "size")
    if isinstance(features, type) or not usable:
        raise ValueError("features must be callable and have a size, like Table(X)")
    return validate.count("features.size", features.size)
