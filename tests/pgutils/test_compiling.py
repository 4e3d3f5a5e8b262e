import functools
import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

import pgutils as pg
from pgutils import _numba, rules
from tests.pgutils.parts import uncompiled

POLE, QUADRATIC = pg.Identity(4), pg.Polynomial([2], degree=2)
CELLS = pg.OneHot(11)
LEARNING = {"alpha": 0.002, "gamma": 0.9, "episodes": 10, "seeds": 2}


@pytest.mark.parametrize(
    ("rule", "parts"),
    [
        (rules.summed_episode, [pg.CartPole(), pg.BinaryNeuron(POLE, pg.Probit())]),
        (
            rules.q_critic_episode,
            [pg.Gridworld(slip=0.2), pg.Softmax(CELLS, 4), pg.LinearQ(CELLS, 4)],
        ),
        (
            rules.v_critic_episode,
            [
                pg.LinearQuadratic(0.5, 0.1, noise_sd=0.1),
                pg.Gaussian(QUADRATIC),
                pg.LinearV(QUADRATIC),
            ],
        ),
    ],
)
def test_compiled_and_plain_python_agree(rule, parts, monkeypatch):
    calls, compiled = [], _numba.compiled
    monkeypatch.setattr(_numba, "compiled", lambda *a: calls.append(a) or compiled(*a))
    options = LEARNING | ({"alpha_w": 0.02} if len(parts) == 3 else {})
    fast, plain = (pg.train(r, *parts, **options) for r in (rule, uncompiled(rule)))
    assert len(calls) == 1 and fast.theta.any()
    assert fast.returns == approx(plain.returns, rel=1e-9)
    assert fast.theta_history == approx(plain.theta_history, rel=1e-9)
    assert fast.w_history == approx(plain.w_history, rel=1e-9)


def test_a_subclass_or_a_patched_method_is_not_ignored(monkeypatch):
    def frozen(self, theta, s, a):
        return 0 * theta

    def moves(kind):
        policy = kind(pg.Constant(), 2)
        return pg.reinforce(pg.ShortCorridor(), policy, **LEARNING).theta.any()

    assert moves(pg.Softmax)
    assert not moves(type("Frozen", (pg.Softmax,), {"score": frozen}))
    monkeypatch.setattr(pg.Softmax, "score", frozen)
    assert not moves(pg.Softmax)


def test_a_patched_helper_is_not_ignored(monkeypatch):
    def moves():
        policy = pg.Softmax(pg.Constant(), 2)
        return pg.reinforce(pg.ShortCorridor(), policy, **LEARNING).theta.any()

    @functools.wraps(rules.returns_of)
    def nothing(steps, gamma):
        return [0] * len(steps)

    assert moves()
    with monkeypatch.context() as patch:
        patch.setattr(rules, "returns_of", nothing)
        assert not moves()
    monkeypatch.setattr(pg.policies, "put", lambda out, *_: out.fill(0))
    assert not moves()


@pytest.mark.parametrize("switch", [gc.enable, gc.disable])
def test_the_garbage_collector_is_left_as_it_was(switch):
    switch()
    try:
        pg.reinforce(pg.ShortCorridor(), pg.Softmax(pg.Constant(), 2), **LEARNING)
        assert gc.isenabled() == (switch is gc.enable)
    finally:
        gc.enable()


@pytest.fixture
def python(tmp_path):
    """Run code against a copy of pgutils that has no compiled cache."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(pg.__file__).parent, tmp_path / "pgutils", ignore=ignore)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda code: subprocess.check_output(
        [sys.executable, "-B", "-c", code], cwd=tmp_path, env=env, text=True
    )


def test_an_edit_reaches_the_compiled_code(python, tmp_path):
    code = """import pgutils as pg
bandit = pg.ContextualBandit([[1]], [[0, 1]])
neuron = pg.BernoulliLogistic(bandit.features)
print(pg.batch_rule(bandit, neuron, alpha=1, episodes=1).theta.item())"""
    assert float(python(code)) == 0.25
    assert list(tmp_path.glob("cache/**/*.nbc"))
    file = tmp_path / "pgutils/gains.py"
    file.write_text(
        file.read_text("utf-8").replace("(1 + small)", "(3 + small)"), "utf-8"
    )
    assert float(python(code)) == 0.0625


def test_an_edit_that_is_reloaded_is_not_ignored(python):
    code = """import importlib, pathlib, warnings, pgutils as pg
bandit = pg.ContextualBandit([[1]], [[0, 1]])
neuron = pg.BernoulliLogistic(bandit.features)
def show():
    with warnings.catch_warnings(record=True) as caught:
        theta = pg.batch_rule(bandit, neuron, alpha=1, episodes=1).theta.item()
    print(theta, any("restart Python" in str(w.message) for w in caught))
show()
importlib.reload(pg.rules)
show()
file = pathlib.Path("pgutils/rules.py")
file.write_bytes(file.read_bytes().replace(b"alpha, change", b"2 * alpha, change"))
importlib.reload(pg.rules)
show()"""
    assert python(code).splitlines() == ["0.25 False", "0.25 False", "0.5 True"]


def test_scipy_is_not_loaded_until_a_users_own_compiled_code_needs_it(python):
    code = """import sys, numba, numpy as np, pgutils as pg
pg.reinforce(pg.ShortCorridor(), pg.Softmax(pg.Constant(), 2), alpha=0, episodes=1)
print("scipy.linalg" in sys.modules, numba.njit(lambda x: x @ x)(np.ones(3)))"""
    assert python(code).split() == ["False", "3.0"]


def test_the_caches_name_covers_every_file(python):
    code = """import importlib, os, pathlib
from pgutils import compiling
digests = {compiling.SOURCE_DIGEST}
files = list(pathlib.Path("pgutils").rglob("*.py"))
for file in files:
    time = file.stat().st_mtime_ns
    file.write_bytes(file.read_bytes() + b"#")
    os.utime(file, ns=(time, time))
    digests.add(importlib.reload(compiling).SOURCE_DIGEST)
    os.utime(file, ns=(time, time - 10**10))
    digests.add(importlib.reload(compiling).SOURCE_DIGEST)
print(len(digests) - 2 * len(files))"""
    assert int(python(code)) == 1
