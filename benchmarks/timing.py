"""Time a function in a fresh process that is pinned to its cores. Linux only."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

# Only the function's own module is imported, so that start-up times are fair.
CHILD = r"""
import importlib, json, re, sys, time
module, name, arguments, repeats = json.loads(sys.argv[1])
function = getattr(importlib.import_module("benchmarks." + module), name)
times = []
for _ in range(repeats):
    start = time.perf_counter()
    steps, outcome = function(**arguments)
    times.append(time.perf_counter() - start)
ready = time.monotonic()
# Not ru_maxrss, which starts from the parent's size.
peak = int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]) / 1000
print(json.dumps([steps, outcome, min(times), peak, ready]))
"""


class Timing(NamedTuple):
    steps: int
    outcome: float  # shows that both sides did the same work
    seconds: float  # of the best call
    megabytes: float = 0.0
    to_result: float = 0.0  # seconds from the start of the process
    to_exit: float = 0.0

    @property
    def rate(self) -> float:
        return self.steps / self.seconds


def run(
    command: list[str], cores: int = 1, cwd: Any = None, **env: str
) -> tuple[str, float]:
    """A command's output and wall time."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | env
    start = time.perf_counter()
    done = subprocess.run(
        ["taskset", "-c", ",".join(map(str, allowed)), *command],
        stdout=subprocess.PIPE,
        env=environment,
        cwd=cwd,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{done.stdout}\nfailed: {' '.join(command)}")
    return done.stdout, time.perf_counter() - start


def measure(
    function: str, repeats: int = 5, cores: int = 1, env: Any = None, **arguments: Any
) -> Timing:
    """Call `benchmarks.<function>(**arguments)` several times in one new process."""
    job = json.dumps([*function.rsplit(".", 1), arguments, repeats])
    start = time.monotonic()  # one clock for all processes
    output, seconds = run([sys.executable, "-c", CHILD, job], cores, **env or {})
    *figures, ready = json.loads(output)
    return Timing(*figures, ready - start, seconds)


def in_turn(jobs: Sequence[Callable[[], Timing]], rounds: int) -> list[list[Timing]]:
    """Each job's timings. They take turns, so a slow spell hits them all alike."""
    timings = [[job() for job in jobs] for _ in range(rounds)]
    return [list(runs) for runs in zip(*timings, strict=True)]
