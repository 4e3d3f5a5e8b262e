import functools
import io
import os
import signal
import threading

import numpy as np
import pytest
import tqdm
from pytest import approx

import pgutils as pg
from pgutils import rules
from tests.pgutils.parts import COIN, Coin, Corridor, uncompiled

SOFTMAX = pg.Softmax(pg.Constant(), 2)
STEER = (pg.LinearQuadratic(noise_sd=0.1), pg.Gaussian(pg.Identity(1), pg.Constant()))


def corridor(policy=SOFTMAX, **options):
    return pg.reinforce(pg.ShortCorridor(), policy, **{"alpha": 1e-3} | options)


def test_a_seed_gives_the_same_result_alone():
    together, alone = (
        corridor(episodes=50, seeds=8),
        corridor(episodes=50, seeds=[6, 2]),
    )
    assert (together.theta_history[[6, 2]] == alone.theta_history).all()
    assert len(np.unique(together.theta[:, 0])) == 8


@pytest.mark.parametrize("policy", [SOFTMAX, Coin()])
def test_history_holds_theta_at_each_checkpoint(policy):
    run = corridor(policy, episodes=237)
    assert run.checkpoints[[0, -1]].tolist() == [0, 237]
    for k in (1, 37):
        shorter = corridor(policy, episodes=run.checkpoints[k])
        assert (run.theta_history[:, k] == shorter.theta).all()


def test_theta0_is_left_alone():
    theta0 = np.zeros(2)
    assert corridor(episodes=5, theta0=theta0).theta.all() and not theta0.any()


def test_a_users_rule_gets_its_own_settings_and_weights():
    def count(theta, w, by, sign=-1):
        theta += by
        w += sign
        return 1.0, 1, True

    run = pg.train(count, Corridor(), COIN, episodes=3, by=2, w0=[10])
    assert (run.theta.tolist(), run.w.tolist()) == ([[6]], [[7]])


@pytest.mark.parametrize("compiled", [True, False])
def test_a_seed_that_diverges_is_reported_and_spoils_no_other(compiled):
    rule = rules.reinforce_episode if compiled else uncompiled(rules.reinforce_episode)
    train = functools.partial(
        pg.train, rule, *STEER, alpha=1e-3, episodes=30, theta0=[-0.5, -0.5]
    )
    with pytest.warns(pg.DivergenceWarning, match=r"\d+ of 20 seeds diverged"):
        run = train(seeds=20)
    good, bad = np.flatnonzero(~run.diverged), np.flatnonzero(run.diverged)
    assert len(good) and len(bad)
    assert np.isnan(run.theta[bad]).all() and not run.collapsed.any()
    assert run.theta[good] == approx(train(seeds=good).theta)
    with pytest.raises(ValueError, match="diverged"):
        run.actor(bad[0])


def test_a_gain_driven_to_certainty_in_mid_episode_stops_only_that_seed():
    ramp = pg.Gain(lambda z: np.clip(0.5 + z, 0, 1), lambda z: float(abs(z) < 0.5))
    policy = pg.BinaryNeuron(pg.Constant(), ramp)
    with pytest.warns(pg.DivergenceWarning):
        run = corridor(policy, alpha=0.01, episodes=1, seeds=30)
    assert 0 < run.diverged.sum() < 30


def test_a_users_own_error_is_not_mistaken_for_divergence():
    class Faulty(Corridor):
        def step(self, s, a, rng):
            return s, 1 / 0, False

    with pytest.raises(ZeroDivisionError):
        pg.reinforce(Faulty(), COIN, alpha=0.1, episodes=1)


@pytest.fixture
def bars(monkeypatch):
    """The progress bars that get made, shown at once and on a string."""
    made = []

    class Bar(tqdm.tqdm):
        monitor_interval = 0

        def __init__(self, **options):
            self.text = io.StringIO()
            now = {"delay": 0, "mininterval": 0, "miniters": 1, "disable": False}
            super().__init__(**options | now, file=self.text)
            made.append(self)

    monkeypatch.setattr(tqdm, "tqdm", Bar)
    return made


@pytest.mark.parametrize(("policy", "episodes"), [(SOFTMAX, 200_000), (Coin(), 200)])
def test_progress_is_shown_within_a_seed(bars, policy, episodes):
    corridor(policy, alpha=0, episodes=episodes)
    assert bars[0].n == bars[0].total == episodes
    assert len(set(bars[0].text.getvalue().split("\r"))) > 4


@pytest.mark.parametrize("policy", [SOFTMAX, Coin()])
def test_an_interrupt_stops_a_long_run_and_its_threads(bars, policy):
    def interrupt():
        while not (bars and bars[0].n) and not finished.wait(0.01):
            pass
        if not finished.is_set():
            os.kill(os.getpid(), signal.SIGINT)

    finished, before = threading.Event(), threading.active_count()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    sender = threading.Thread(target=interrupt)
    sender.start()
    try:
        with pytest.raises(KeyboardInterrupt):  # each episode lasts 1,000 steps
            corridor(policy, episodes=100_000, seeds=4, theta0=[50, -50][: policy.size])
    finally:
        finished.set()
        sender.join()
        signal.signal(signal.SIGINT, handler)
    assert bars[0].n < 100_000
    assert threading.active_count() == before


def test_a_short_run_is_silent(capsys):
    corridor(Coin(), episodes=1)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("rebound", ["theta", "w"])
def test_a_rule_that_rebinds_its_parameters_is_told_so(rebound):
    def rule(theta, w, alpha, alpha_w):
        if rebound == "theta":
            theta = theta + alpha
            w += alpha_w
        else:
            theta += alpha
            w = w + alpha_w
        return 0.0, 1, True

    parts = pg.ShortCorridor(), Coin(), pg.LinearV(pg.Constant())
    with pytest.warns(RuntimeWarning, match=f"^{rebound} never changed") as caught:
        pg.train(rule, *parts, alpha=1, alpha_w=1, episodes=2)
    assert len(caught) == 1
