"""The learners beside their peers. A row is (work, ours, peer, ratio)."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from .timing import Timing, in_turn, measure, run

SIZES = {  # (seeds, episodes); the library was tuned on the first of each only
    "corridor": [(100, 1000), (10, 300), (2000, 300)],
    "cartpole": [(100, 200), (10, 100), (2000, 100)],
}


def rate(timing: Timing) -> str:
    return f"{timing.rate / 1e6:.3g} M steps/s (return {timing.outcome:.0f})"


def versus(work: str, name: str, *jobs) -> tuple[str, ...]:
    ours, peer = (max(runs, key=lambda t: t.rate) for runs in in_turn(jobs, 3))
    return work, rate(ours), f"{name}: {rate(peer)}", f"{ours.rate / peer.rate:.3g}×"


def corridor():
    ours, work = partial(measure, "workloads.corridor"), "Corridor, 100 × 1,000"
    numpy = partial(measure, "peers.plain_numpy.corridor", 1, seeds=10)
    yield versus(work, "NumPy loop, 10 seeds", ours, numpy)
    with TemporaryDirectory() as folder:
        source = Path(__file__).parent / "peers/corridor.c"
        run(["cc", "-O2", str(source), "-o", f"{folder}/c", "-lm"])

        def c():
            timings = (map(float, run([f"{folder}/c"])[0].split()) for _ in range(5))
            return max((Timing(*t) for t in timings), key=lambda t: t.rate)

        yield versus(work, "C", ours, c)


def beside_jax(task: str, seeds: int, episodes: int):
    """Our job and JAX's, for the same work."""
    ours = partial(measure, f"workloads.{task}", seeds=seeds, episodes=episodes)
    length = {"steps": ours(1).steps} if task == "cartpole" else {"episodes": episodes}
    return ours, partial(measure, f"peers.with_jax.{task}", seeds=seeds, **length)


def jax():
    for task, sizes in SIZES.items():
        for seeds, episodes in sizes:
            work = f"{task}, {seeds:,} × {episodes:,}, warm"
            yield versus(work, "JAX", *beside_jax(task, seeds, episodes))


def starting():
    for task, sizes in SIZES.items():
        ours, theirs = beside_jax(task, *sizes[0])
        with TemporaryDirectory() as folder:
            cache = {
                "JAX_COMPILATION_CACHE_DIR": folder,
                "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            }
            jobs = [
                partial(ours, 1),
                partial(uncached, ours),
                partial(theirs, 1),
                partial(theirs, 1, env=cache),
            ]
            later, first, peer, cached = (
                min(runs, key=lambda t: t.to_result) for runs in in_turn(jobs, 9)
            )
        for work, mine, name, other in [
            ("start to result", later, "JAX", peer),
            ("start to result", later, "JAX with its disk cache", cached),
            ("very first run", first, "JAX", peer),
        ]:
            a, b = (
                f"{t.to_result:.2f} s (exits at {t.to_exit:.2f})" for t in (mine, other)
            )
            ratio = other.to_result / mine.to_result
            yield f"{task}, {work}", a, f"{name}: {b}", f"{ratio:.2f}×"


def uncached(job) -> Timing:
    with TemporaryDirectory() as empty:
        return job(1, env={"NUMBA_CACHE_DIR": empty})


def uncompiled():
    yield versus(
        "A user's own policy, corridor",
        "PyTorch",
        partial(measure, "workloads.corridor", seeds=1, episodes=300, own=True),
        partial(measure, "peers.with_torch.corridor", 2),
    )
    yield versus(
        "Gymnasium's CartPole, actor-critic",
        "PyTorch",
        partial(measure, "workloads.cartpole", seeds=1, episodes=100, gym=True),
        partial(measure, "peers.with_torch.cartpole", 2),
    )


def cores():
    for task in SIZES:
        one, two = (partial(measure, f"workloads.{task}", cores=n) for n in (1, 2))
        if one(1)[:2] != two(1)[:2]:
            raise AssertionError(f"{task} gives other results on two cores")
        yield versus(f"{task}, two cores", "one core", two, one)


def cliffs():
    def row(kind, features, actions):
        job = {"kind": kind, "features": features, "actions": actions}
        cost = 1e9 / measure("workloads.wide", 3, **job).rate
        each = f"{cost:.0f} ns a step, {cost / (features * actions):.1f} a parameter"
        return f"{kind}, {features} × {actions} parameters", each, "", ""

    for kind in ("REINFORCE", "Q critic", "traces"):
        for features, actions in [(10, 2), (100, 2), (10, 20), (100, 20)]:
            yield row(kind, features, actions)
    yield row("Gaussian", 3, 2)
    for features in (10, 100, 1000):
        yield row("Gaussian, own environment", features, 2)


def growth():
    usual = measure("workloads.corridor", 3)
    for name, size in [("seeds", 1000), ("episodes", 10_000)]:
        big = measure("workloads.corridor", 3, **{name: size})
        ours, peer = (
            f"{t.steps / 1e6:.1f} M steps in {t.seconds:.2f} s, {t.megabytes:.0f} MB"
            for t in (big, usual)
        )
        yield f"Corridor, 10× the {name}", ours, f"1×: {peer}", ""
