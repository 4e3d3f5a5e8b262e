"""Check a function that draws at random, by the distribution of its draws."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .comparing import leaves, numeric, shape, show, show_case
from .runner import Job
from .tasks import FALSE_FAILURE, NOT_FINITE, Case, Function, Output
from .verdict import Verdict

DRAWS = 3000  # on each case
QUANTILES = 20_000  # these stand for the oracle's distribution
MAX_CASES = 10
# How far a right answer's empirical distribution function can stray on any of the
# cases, by the Dvoretzky-Kiefer-Wolfowitz inequality.
MAX_GAP = math.sqrt(math.log(2 * MAX_CASES / FALSE_FAILURE) / (2 * DRAWS))


class Sampler(Function):
    """A function that draws one number, given `rng` after the arguments in a case.

    `right` and the mistakes are quantile functions: (u, *arguments), for an array u.
    """

    def job(self, seed: int = 0) -> Job:
        job = super().job(seed)
        if len(job.cases) > MAX_CASES:
            raise ValueError(f"a Sampler takes at most {MAX_CASES} cases")
        for i, case in enumerate(job.cases):
            case["rng"] = np.random.default_rng([seed, i])
        return replace(job, repeat=DRAWS, seconds=12)  # scipy.stats draws slowly

    def result(self, oracle: Any, case: Case, output: Output) -> Any:
        *arguments, _rng = case.values()
        u = (np.arange(QUANTILES) + 0.5) / QUANTILES
        return np.sort(oracle(u, *arguments))

    def agrees(self, oracle: Any, case: Case, output: Output) -> bool:
        if not _one_number_each(output["value"]):
            return False
        found = np.sort(leaves(output["value"]))
        expected = self.result(oracle, case, output)
        at = np.concatenate([found, expected])
        cdf = [np.searchsorted(x, at, side="right") / len(x) for x in (found, expected)]
        near = abs(cdf[0] - cdf[1]).max() <= MAX_GAP + 1 / QUANTILES
        return bool(near and np.isfinite(found).all())

    def imitate(self, oracle: Any, job: Job) -> dict[str, Any]:
        def draw(*given: Any) -> Any:
            *arguments, rng = given
            return oracle(rng.random(1), *arguments)[0]

        return super().imitate(draw, job)

    def explain(self, right: Any, case: Case, output: Output) -> Verdict:
        if "error" in output:
            return super().explain(right, case, output)
        draws = output["value"]
        if not _one_number_each(draws):
            message = f"Each call should return one number, not {show(draws[0])}."
            return Verdict("wrong", message, "wrong shape")
        if not np.isfinite(leaves(draws)).all():
            name = "NaN or infinity"
            return Verdict("wrong", NOT_FINITE, name, self.equation, show_case(case))
        samples = {"expected:": self.result(right, case, output), "yours:": draws}
        lines = [
            f"{who:9} mean {np.mean(x):.3g}, standard deviation {np.std(x):.3g}"
            for who, x in samples.items()
        ]
        message = f"{DRAWS} of your draws do not follow the right distribution."
        detail = "\n".join([show_case(case), *lines])
        return Verdict("wrong", message, "other", self.equation, detail)


def _one_number_each(draws: Any) -> bool:
    return numeric(draws) and shape(draws) == (DRAWS,)
