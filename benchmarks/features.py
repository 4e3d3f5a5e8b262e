"""What has no peer, at a usual size and at ten times that."""

import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .timing import measure, run

USUAL = {  # a function of `tools.py`: what it times, and its usual size
    "exact_gradient": ("`exact.gradient`, {:,} states × 4, one-hot", 100),
    "exact_moments": ("`exact.moments`, {:,} states × 4, 10 features", 100),
    "trust_region": ("`natural.trust_region_step`, {:,} states × 4, 10 features", 100),
    "sample_gradients": ("`sample_gradients`, {:,} episodes", 100_000),
    "online_rule": ("`online_rule`, 100 seeds × {:,} trials", 10_000),
    "gae": ("`gae`, {:,} steps", 100_000),
    "grpo": ("`language.train`, GRPO, {:,} seeds × 200 steps", 20),
    "compare": ("`compare`, {:,} seeds each", 100),
    "plot": ("`run.plot` to SVG, 100 seeds × {:,} episodes", 1000),
    "slider": ("`slider`, {:,} frames", 10),
}


def features():
    for name, (work, usual) in USUAL.items():
        small, large = (
            f"{t.seconds:.3g} s, {t.megabytes:.0f} MB"
            for t in (measure(f"tools.{name}", 3, n=n) for n in (usual, 10 * usual))
        )
        yield work.format(usual), small, f"10×: {large}", ""


def checking():
    """All in one process, so each chapter's first check includes its imports."""
    output, _ = run([sys.executable, "-m", "benchmarks.checking"])
    times = {id: float(seconds) for id, seconds in map(str.split, output.splitlines())}
    slowest = max(times, key=times.get)
    middle = statistics.median(times.values())
    yield f"`check`, median of {len(times)} exercises", f"{middle:.2g} s", "", ""
    yield f"`check`, slowest ({slowest})", f"{times[slowest]:.2g} s", "", ""


def releasing():
    chapter = next(Path(__file__).parents[1].glob("chapters/05-*.ipynb"))
    with TemporaryDirectory() as folder:
        words = ["release", str(chapter), "--out", f"{folder}/hw", "--variant", "1"]
        _, seconds = run([sys.executable, "-m", "pgcourse", *words])
    yield "`pgcourse release`, chapter 5", f"{seconds:.1f} s", "", ""


def importing():
    seconds = min(run([sys.executable, "-c", "import pgutils"])[1] for _ in range(5))
    yield "`import pgutils`, with Python's start", f"{seconds:.2f} s", "", ""
