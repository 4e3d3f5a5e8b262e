"""A language model small enough to list every answer, and every group of answers.

θ[x, s, a] is the preference for token a after prompt x and the text s so far. θ may
have more axes in front, such as one for seeds.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import contracts, validate
from .advantages import normalise
from .exact import Moments
from .vectors import Array

END = "."
MAX_NUMBERS = 5_000_000  # in any one table


def _fits(what: str, numbers: int) -> None:
    if numbers > MAX_NUMBERS:
        raise ValueError(f"too many {what}: the limit is {MAX_NUMBERS:,} numbers")


class TextTask:
    """Equally likely prompts, and answers that stop at "." or after `limit` tokens.

    `reward(prompt, answer)` judges an answer, a string. `reference` maps each token,
    one character, to the chance that the reference model writes it next.
    """

    def __init__(
        self, prompts: Sequence[Any], reward: Callable[[Any, str], float],
        reference: Mapping[str, float], limit: int = 3,
    ) -> None:  # fmt: skip
        validate.instance("reference", reference, "values")
        self.prompts, self.tokens = list(prompts), list(reference)
        if not self.prompts:
            raise ValueError("prompts is empty")
        if END not in reference or any(a != str(a)[:1] or not a for a in reference):
            raise ValueError(f'tokens must be single characters, and include "{END}"')
        chances = validate.array("reference", list(reference.values()))
        validate.probabilities("reference", chances)
        if not chances.all():
            raise ValueError("reference must give every token a chance above 0")
        limit = validate.count("limit", limit, most=100)
        n_prompts, n_tokens = len(self.prompts), len(self.tokens)
        _fits("answers", n_prompts * limit * n_tokens * (n_tokens - 1) ** limit)
        texts = [""]
        for text in texts:  # the list grows as we walk it
            if len(text) < limit and END not in text:
                texts += [text + a for a in self.tokens]
        self.states = [s for s in texts if len(s) < limit and END not in s]
        self.answers = [y for y in texts if len(y) == limit or END in y]
        # For each answer and step: is there a token, and which (s, a) is it?
        self.mask = np.arange(limit) < np.c_[[len(y) for y in self.answers]]
        place = {text: i for i, text in enumerate(texts[1:])}
        pairs = [[place[y[: t + 1]] for t in range(limit)] for y in self.answers]
        self._pair = np.array(pairs)
        rewards = [[reward(x, y) for y in self.answers] for x in self.prompts]
        self.rewards = validate.array("reward", rewards, (n_prompts, len(pairs)))
        self.reference = np.tile(np.log(chances), (n_prompts, len(self.states), 1))

    def _log_policy(self, theta: Any) -> Array:
        from scipy.special import log_softmax

        shape = np.shape(theta)[:-3] + self.reference.shape
        return log_softmax(validate.array("theta", theta, shape), axis=-1)

    def token_log_probs(self, theta: Any) -> Array:
        """ln π(A_t|S_t), as (prompts, answers, steps). It is 0 past an answer's end."""
        table = self._log_policy(theta)
        return table.reshape(*table.shape[:-2], -1)[..., self._pair] * self.mask

    def probabilities(self, theta: Any) -> Array:
        """π(y|x), as (prompts, answers)."""
        return np.exp(self.token_log_probs(theta).sum(-1))

    def log_ratios(self, theta: Any) -> Array:
        """ln(π / π_ref) of each token, as (prompts, answers, steps)."""
        return self.token_log_probs(theta) - self.token_log_probs(self.reference)

    def penalised(self, theta: Any, beta: float) -> Array:
        """R − β·ln(π / π_ref), as (prompts, answers)."""
        beta = validate.number("beta", beta)
        return self.rewards - beta * self.log_ratios(theta).sum(-1)

    def objective(self, theta: Any, beta: float = 0.0) -> Array:
        """J: the expected reward less β·KL(π ‖ π_ref), averaged over the prompts."""
        terms = self.probabilities(theta) * self.penalised(theta, beta)
        return terms.sum(-1).mean(-1)

    def gradient(self, theta: Any, beta: float = 0.0) -> Array:
        """∇J, shaped like θ."""
        weights = self.probabilities(theta) * self.penalised(theta, beta)
        every = np.broadcast_to(np.arange(len(self.answers)), weights.shape)
        return self.add_scores(theta, every, weights[..., None]) / len(self.prompts)

    def optimum(self, beta: float) -> Array:
        """A θ that maximises J, for β > 0. It has π(y|x) ∝ π_ref(y|x)·exp(R/β)."""
        beta = validate.number("beta", beta, low=1e-6)
        tilted = self.token_log_probs(self.reference).sum(-1) + self.rewards / beta
        # A token's preference is the log of the total over the answers that use it.
        y, t = np.nonzero(self.mask)
        theta = np.full((self.reference[0].size, len(self.prompts)), -np.inf)
        np.logaddexp.at(theta, self._pair[y, t], tilted.T[y])
        return theta.T.reshape(self.reference.shape)

    def add_scores(self, theta: Any, groups: Array, psi: Array) -> Array:
        """Σ_i Σ_t Ψ_it·∇ ln π(A_it|S_it), for answer numbers shaped (…, prompts, N)."""
        rows, size = groups.shape[:-1], self.reference[0].size
        starts = size * np.arange(math.prod(rows)).reshape(*rows, 1, 1)
        where, psi = starts + self._pair[groups], psi * self.mask[groups]
        chosen = np.bincount(where.ravel(), psi.ravel(), starts.size * size)
        chosen = chosen.reshape(rows + self.reference.shape[1:])
        # A softmax's score is 1 at the token chosen, less π at every token.
        return chosen - chosen.sum(-1, keepdims=True) * np.exp(self._log_policy(theta))


@dataclass(frozen=True)
class GroupEstimator:
    """How the N answers to one prompt become a weight Ψ for each of their tokens."""

    baseline: str = "none"  # or the mean of the "others", or of the whole "group"
    by_std: bool = False  # divide by the group's standard deviation?
    by_length: bool = False  # divide by the answer's length?
    k3: bool = False  # is the penalty a loss to differentiate, not part of the reward?

    def __post_init__(self) -> None:
        if self.baseline not in ("none", "others", "group"):
            raise ValueError('baseline must be "none", "others" or "group"')
        if self.by_std and self.baseline != "group":
            raise ValueError('by_std needs baseline="group"')

    def weights(self, R: Array, log_ratio: Array, mask: Array, beta: float) -> Array:
        """R is (…, N). The others, and Ψ, are (…, N, steps)."""
        N = R.shape[-1]
        if not self.k3:
            R = R - beta * log_ratio.sum(-1)
        if self.by_std:
            R = normalise(R)
        elif self.baseline == "group":
            R = R - R.mean(-1, keepdims=True)
        elif self.baseline == "others":
            R = R - (R.sum(-1, keepdims=True) - R) / (N - 1)
        psi = R[..., None] * mask
        if self.k3 and beta:
            psi = psi + beta * np.expm1(-log_ratio)
        if self.by_length:
            psi = psi / mask.sum(-1, keepdims=True)
        return psi


REINFORCE = GroupEstimator()
RLOO = GroupEstimator("others")
GRPO = GroupEstimator("group", by_std=True, by_length=True, k3=True)


def _checked(estimator: GroupEstimator, N: int, beta: float) -> tuple[int, float]:
    validate.instance("estimator", estimator, "weights")
    least = 1 if getattr(estimator, "baseline", "none") == "none" else 2
    return validate.count("N", N, least, most=1000), validate.number("beta", beta)


def _estimate(
    task: TextTask, theta: Array, estimator: GroupEstimator, groups: Array, beta: float
) -> Array:
    """∇J estimated from one group a prompt: answer numbers, (rows, prompts, N)."""
    rows, prompts, N = groups.shape
    row, x = np.arange(rows)[:, None, None], np.arange(prompts)[:, None]
    ratios = np.broadcast_to(task.log_ratios(theta), (rows, prompts, *task.mask.shape))
    R, log_ratio = task.rewards[x, groups], ratios[row, x, groups]
    psi = estimator.weights(R, log_ratio, task.mask[groups], beta)
    return task.add_scores(theta, groups, psi) / (prompts * N)


def moments(
    task: TextTask, theta: Any, estimator: GroupEstimator, *, N: int, beta: float = 0.0
) -> Moments:
    """The exact mean and variance of the estimate, from every group of N answers."""
    from scipy.special import gammaln

    N, beta = _checked(estimator, N, beta)
    theta, n = validate.array("theta", theta, task.reference.shape), len(task.answers)
    width = max(theta.size, len(theta) * N * task.mask.shape[1])
    _fits("groups to list", math.comb(n + N - 1, N) * width)
    # Order within a group does not matter: list each once, with a multinomial chance.
    groups = np.array(list(itertools.combinations_with_replacement(range(n), N)))
    counts = np.zeros((len(groups), n))
    np.add.at(counts, (np.arange(len(groups))[:, None], groups), 1)
    orders = gammaln(N + 1) - gammaln(counts + 1).sum(-1, keepdims=True)
    chance = np.exp(orders + counts @ task.token_log_probs(theta).sum(-1).T)
    g = _estimate(task, theta, estimator, groups[:, None].repeat(len(theta), 1), beta)
    mean = np.einsum("gx,gxsa->xsa", chance, g)
    return Moments(mean, np.einsum("gx,gxsa->xsa", chance, (g - mean) ** 2))


def train(
    task: TextTask, estimator: GroupEstimator, *, N: int, alpha: float, steps: int,
    beta: float = 0.0, seeds: Any = 1, every: int = 1,
) -> Array:  # fmt: skip
    """Start at the reference, and step along estimates from one new group a prompt.

    Returns θ after 0, `every`, 2·`every`, … steps, as (seeds, times, *θ's shape).
    """
    N, beta = _checked(estimator, N, beta)
    alpha, steps = validate.number("alpha", alpha), validate.count("steps", steps)
    if steps % validate.count("every", every):
        raise ValueError(f"steps ({steps}) must be a multiple of every ({every})")
    rngs = list(map(np.random.default_rng, contracts.seed_list(seeds, 10_000)))
    _fits("records (raise every)", len(rngs) * (steps // every) * task.reference.size)
    _fits("answers in a step", len(rngs) * N * len(task.prompts) * task.mask.size)
    history = [theta := np.stack([task.reference] * len(rngs))]
    for step in range(1, steps + 1):
        # Drawing from the list of answers is the same as drawing token by token.
        edges = task.probabilities(theta).cumsum(-1)[..., None, :-1]
        u = np.array([rng.random((len(task.prompts), N, 1)) for rng in rngs])
        groups = (u >= edges).sum(-1)
        theta = theta + alpha * _estimate(task, theta, estimator, groups, beta)
        if step % every == 0:
            history.append(theta)
    return np.stack(history, axis=1)
