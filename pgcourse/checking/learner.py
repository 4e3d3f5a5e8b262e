"""Check a whole learning rule, whatever order it draws its random numbers in.

The student's rule plays real episodes, which are recorded. The oracle is then made to
live through the same episodes, and must arrive at the same θ and w.
"""

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

import pgutils as pg

from .comparing import close, show, show_case
from .runner import Job, Recorder, plain
from .tasks import FALSE_FAILURE, Case, Output, Task, Trial
from .verdict import Verdict

LIBRARY = ("pgutils.rules.", "pgutils.learners.", "pgutils.training.")
LONG = 600  # steps in the episode that shows how actions are chosen
LIKELY = 0.75  # the probability of action 1 throughout that episode
# How far the count of action 1 can stray by chance, by Hoeffding's inequality.
MAX_STRAY = math.sqrt(LONG * math.log(2 / FALSE_FAILURE) / 2)


class Step(NamedTuple):
    """An entry of a Recorder's log. As plain data, each part is a float."""

    s: float
    a: float
    s_next: float
    r: float
    terminated: float


@dataclass(kw_only=True)
class Learner(Task):
    """A rule for `pg.train`. `right` and the mistakes are such rules too.

    The parameters of `right` are the arguments that the student's rule is given. They
    may name env, policy, critic (a LinearV), theta, w, alpha, alpha_w, gamma, lam and
    rng. A rule must choose each action with `policy.sample` just before taking it.
    """

    library: Sequence[str] = ()  # besides LIBRARY
    critic_equation: str | None = None  # cited in place of `equation` if w is wrong

    def job(self, seed: int = 0) -> Job:
        rng = np.random.default_rng(seed)
        cases = [_episode_case(rng, max_steps=2 + i // 8) for i in range(32)]
        cases.append(_long_case(rng))
        names = inspect.signature(self.right).parameters
        cases = [{name: case[name] for name in names} for case in cases]
        return Job("function", cases, library=(*LIBRARY, *self.library))

    def judge(self, job: Job, seen: dict[str, Any]) -> Verdict:
        if "outputs" in seen:
            seen = seen | {"outputs": [_as_episode(x) for x in seen["outputs"]]}
        return super().judge(job, seen)

    def result(self, oracle: Any, case: Case, output: Output) -> Any:
        replay = Replay(case, output["steps"])
        weights = {name: case[name].copy() for name in _weight_names(case)}
        arguments = case | weights | {"env": replay, "policy": replay}
        oracle(*arguments.values())
        return plain(list(weights.values()))

    def misconduct(self, case: Case, output: Output) -> Verdict | None:
        steps = output["steps"]
        if not steps or not (steps[-1].terminated or case["env"].truncated(len(steps))):
            message = "Play one whole episode: until it terminates or is cut off."
            return Verdict("wrong", message, "episode not finished")
        reached = [output["start"], *(step.s_next for step in steps[:-1])]
        if [step.s for step in steps] != reached:
            message = "A step does not start from the state where the last one ended."
            return Verdict("wrong", message, "state not advanced")
        stray = abs(sum(step.a for step in steps) - LIKELY * LONG)
        if len(steps) == LONG and stray > MAX_STRAY:
            message = "The actions taken do not follow the policy's probabilities."
            return Verdict("wrong", message, "actions not drawn from the policy")
        return _misreport(output["report"], steps)

    def size(self, trial: Trial) -> int:
        _, output = trial
        return len(output.get("steps", ()))

    def explain(self, right: Any, case: Case, output: Output) -> Verdict:
        verdict = super().explain(right, case, output)
        if "error" in output:
            return verdict
        names, expected = _weight_names(case), self.result(right, case, output)
        wrong = {
            name: (found, wanted)
            for name, found, wanted in zip(
                names, output["value"], expected, strict=True
            )
            if not close(found, wanted)
        }
        # A wrong w spoils θ through δ, but never the reverse, so w is looked at first.
        name = "w" if "w" in wrong else "theta"
        if name == "w":
            verdict = replace(verdict, equation=self.critic_equation)
        if verdict.mistake != "other":
            return verdict
        found, wanted = wrong[name]
        message = f"After this episode, `{name}` is not the one expected."
        if found == plain(case[name]):
            message = f"`{name}` did not change. Update it in place: `{name} += …`."
        lines = [f"expected: {show(wanted)}", f"yours:    {show(found)}"]
        detail = "\n".join([self.show_inputs(case, output), *lines])
        return replace(verdict, message=message, detail=detail)

    def show_inputs(self, case: Case, output: Output) -> str:
        if "error" in output:
            return ""
        steps = output["steps"]
        lines = [f"(S, A, R) = {show([step.s, step.a, step.r])}" for step in steps[:6]]
        ending = "terminated" if steps[-1].terminated else "cut off"
        lines.append(f"{ending} in state {steps[-1].s_next:g}")
        return "\n".join([show_case(case), *lines])


def _weight_names(arguments: dict[str, Any]) -> list[str]:
    return [name for name in ("theta", "w") if name in arguments]


def _as_episode(output: Output) -> Output:
    """A rule's "value" is what it leaves in θ and w; it returns only a "report"."""
    if "error" in output:
        return output
    after = output["after"]
    log = after["env"]
    return {
        "value": [after[name] for name in _weight_names(after)],
        "report": output["value"],
        "start": log[0] if log else None,
        "steps": [Step(*entry) for entry in log[1:]],
    }


def _misreport(report: Any, steps: list[Step]) -> Verdict | None:
    """What is wrong with the three values that a rule returned, if anything."""
    facts = {
        "total undiscounted reward": float(sum(step.r for step in steps)),
        "number of steps": float(len(steps)),
        "value of `terminated` (1 for True)": steps[-1].terminated,
    }
    if not isinstance(report, list) or len(report) != len(facts):
        message = "Return the total undiscounted reward, the steps, and `terminated`."
        return Verdict("wrong", message, "wrong report")
    for found, (name, fact) in zip(report, facts.items(), strict=True):
        if not close(found, fact):
            message = f"The {name} was {show(fact)}, but you returned {show(found)}."
            return Verdict("wrong", message, "wrong report")
    return None


class Replay:
    """Environment and policy in one, repeating a recorded episode."""

    def __init__(self, case: Case, steps: list[Step]) -> None:
        self.steps, self.t = steps, 0
        self.score, self.log_prob = case["policy"].score, case["policy"].log_prob
        self.truncated, self.max_steps = case["env"].truncated, case["env"].max_steps

    def reset(self, rng: Any) -> int:
        return int(self.steps[0].s)

    def sample(self, theta: Any, s: Any, rng: Any) -> int:
        return int(self.steps[self.t].a)

    def step(self, s: Any, a: Any, rng: Any) -> tuple[int, float, bool]:
        step = self.steps[self.t]
        self.t += 1
        return int(step.s_next), step.r, bool(step.terminated)


def _episode_case(rng: np.random.Generator, max_steps: int) -> Case:
    """Three states and a terminal one, whose value estimate is not zero."""
    P = rng.dirichlet(np.full(4, 4.0), (4, 2))
    R = rng.integers(-3, 4, (4, 2, 4))
    case = {
        "env": Recorder(pg.TabularMDP(P, R, [0.5, 0.5, 0, 0], [3], max_steps)),
        "policy": pg.Softmax(pg.Constant(), 2),
        "critic": pg.LinearV(pg.OneHot(4)),
        "theta": rng.uniform(-0.5, 0.5, 2).round(1),
        "w": rng.uniform(1, 3, 4).round(1),
        "alpha": float(rng.choice([0.1, 0.2])),
        "alpha_w": float(rng.choice([0.3, 0.4])),
        "gamma": float(rng.choice([0.5, 0.8, 0.9])),
        "lam": float(rng.choice([0.4, 0.7])),
        "rng": np.random.default_rng(rng.integers(2**32)),
    }
    if max_steps > 2:  # the shortest, which are the ones shown, keep the simple policy
        case["policy"] = pg.Softmax(pg.OneHot(4), 2)
        case["theta"] = rng.uniform(-0.5, 0.5, 8).round(1)
    return case


def _long_case(rng: np.random.Generator) -> Case:
    """One state and no learning, so that every action has the same known chance."""
    mdp = pg.TabularMDP(np.ones((1, 2, 1)), [[0, 0]], [1], [], LONG)
    theta = np.log([1 - LIKELY, LIKELY])
    fixed = {"env": Recorder(mdp), "theta": theta, "alpha": 0.0, "alpha_w": 0.0}
    return _episode_case(rng, 2) | fixed
