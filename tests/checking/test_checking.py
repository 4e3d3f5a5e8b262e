"""The machinery of `check`, on small tasks of its own."""

import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtri

import pgutils as pg
from pgcourse import check, progress
from pgcourse.book.project import ROOT
from pgcourse.chapter import substitute
from pgcourse.checking import session
from pgcourse.checking.runner import observe
from pgcourse.checking.verdict import Verdict
from pgcourse.exercises import Code, Definition
from pgcourse.exercises.kit import (
    Choice,
    Edge,
    Formula,
    Function,
    Learner,
    Mistake,
    Number,
    Sampler,
    derivative,
    uniform,
)


def judge(task, answer, seed=0, seconds=3.0):
    job = task.job(seed)
    job.seconds = seconds
    return task.judge(job, observe(answer, job))


RETURNS = Function(
    lambda r, gamma: [np.polyval(r[t:][::-1], gamma) for t in range(len(r))],
    cases=lambda rng: [
        *(
            {"r": uniform(rng, 1, 3, n), "gamma": uniform(rng, 0.3, 0.9)}
            for n in (2, 5)
        ),
        Edge(r=uniform(rng, 1, 3, 3), gamma=0.0),
    ],
    library=["pgutils.episodes."],
    planted=lambda r, gamma: r,
    mistakes=[Mistake("no discount", lambda r, _: np.cumsum(r[::-1])[::-1], "No γ.")],
)


def looped(r, gamma):
    return [sum(gamma**k * x for k, x in enumerate(r[t:])) for t in range(len(r))]


@pytest.mark.parametrize("form", [list, tuple, iter, np.array, np.float32])
def test_any_container_passes(form):
    assert judge(RETURNS, lambda r, gamma: form(looped(r, gamma)))


def in_place(r, gamma):
    for t in range(len(r) - 2, -1, -1):
        r[t] += gamma * r[t + 1]
    return r


def stub(r, gamma):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (..., "unattempted", "Not attempted yet"),
        (stub, "unattempted", "Not attempted yet"),
        (lambda r, gamma: r, "unattempted", "as it was handed out"),
        (lambda r, gamma: looped(r, 1), "wrong", "No γ."),
        (lambda r, gamma: None, "wrong", "`return` missing"),
        (lambda r, gamma: "passed", "wrong", "text"),
        (lambda r, gamma: {}, "wrong", "has a dict"),
        (lambda r, gamma: r.sum(), "wrong", "shape (), not (2,)"),
        (lambda r, gamma: r * np.nan, "wrong", "NaN"),
        (lambda r, gamma: 2 * r, "wrong", "expected: ["),
        (lambda r, gamma: np.zeros(10**7), "wrong", "far larger"),
        (lambda r, gamma: iter(int, 1), "wrong", "far larger"),
        (in_place, "wrong", "changes its argument `r`"),
        ([1, 2], "wrong", "the function itself"),
        (lambda r: r, "error", "TypeError"),
        (lambda r, gamma: r[99], "error", "r[99]"),
        (lambda r, gamma: sys.exit(), "error", "SystemExit"),
        (lambda r, gamma: looped(r, 1 / (1 / gamma)), "partial", "ZeroDivisionError"),
        (pg.discounted_returns, "review", "discounted_returns"),
    ],
)
def test_plain_messages(answer, status, words):
    verdict = judge(RETURNS, answer)
    assert verdict.status == status and not verdict
    assert words in repr(verdict)


def test_endless_loop_is_stopped_even_if_it_catches_exceptions(capsys):
    def endless(r, gamma):
        while True:
            try:
                print("again")
            except Exception:
                continue

    verdict = judge(RETURNS, endless, seconds=0.1)
    assert verdict.mistake == "endless loop" and "in endless" in verdict.detail
    assert capsys.readouterr().out == ""


def test_formula_accepts_equivalent_forms_only():
    task = Formula(
        lambda z, a, P: derivative(lambda z: -np.log1p(np.exp((1 - 2 * a) * z)), z),
        symbols="a P",
        cases=lambda rng: [
            {"z": z, "a": i % 2, "P": 1 / (1 + np.exp(-z))}
            for i, z in enumerate(uniform(rng, -2, 2, 4))
        ],
        mistakes=[Mistake("sign", "P - a", "The sign is flipped.")],
    )
    a, P, z = sp.symbols("a P z", nonnegative=True)
    assert judge(task, a - P)
    assert judge(task, sp.Piecewise((1 - P, sp.Eq(a, 1)), (-P, True)))
    assert judge(task, P * (1 - P) * (a / P - (1 - a) / (1 - P)))
    assert judge(task, P - a).mistake == "sign"
    assert "with a, P only" in judge(task, a - z).message
    assert "is a str" in judge(task, "a - P").message
    assert "NaN" in judge(task, sp.log(-P)).message
    assert judge(task, np.array(a - P)) and judge(task, np.array([a - P]))


def test_an_answer_that_cannot_be_evaluated_gets_a_verdict():
    verdict = judge(Number([1, 2]), (1 / x for x in (1, 0)))
    assert verdict.mistake == "wrong kind of answer"
    assert "could not be evaluated: ZeroDivisionError" in verdict.message


def test_number_and_choice_keep_the_answer_to_themselves():
    for answer in (0.333, Fraction(1, 3), sp.Rational(1, 3), [1 / 3]):
        assert judge(Number(1 / 3), answer)
    wrong = judge(Number(1 / 3), 0.3)
    assert not wrong and "333" not in repr(wrong)
    assert judge(Number(1 / 3), 0.33).mistake == "too coarse"
    choice = Choice("b", mistakes=[Mistake("a", "a", "Because.")])
    assert judge(choice, " (B) ")
    assert judge(choice, "a").message == "Because."
    assert not judge(choice, ["a", "b"]) and not judge(choice, 2)


def test_sampler_judges_the_distribution_not_the_draws():
    task = Sampler(
        lambda u, sigma: sigma * ndtri(u),
        cases=lambda rng: [{"sigma": uniform(rng, 2, 3)}],
        mistakes=[Mistake("variance", lambda u, sigma: sigma**2 * ndtri(u), "σ².")],
    )

    def box_muller(sigma, rng):
        return (
            sigma
            * np.sqrt(-2 * np.log(rng.random()))
            * np.cos(2 * np.pi * rng.random())
        )

    assert all(judge(task, box_muller, seed) for seed in range(5))
    assert judge(task, lambda s, rng: rng.normal(0, s * s)).mistake == "variance"
    assert "standard deviation 0" in judge(task, lambda s, rng: 0.0).detail
    assert "rng.normal(0, -s)" in judge(task, lambda s, rng: rng.normal(0, -s)).detail
    assert judge(task, lambda s, rng: [0, 1]).mistake == "wrong shape"
    assert "NaN" in judge(task, lambda s, rng: s * np.sqrt(rng.normal())).message
    assert "infinity" in judge(task, lambda s, rng: np.inf).message


def actor_critic(flaw=None):
    def rule(env, policy, critic, theta, w, alpha, alpha_w, gamma, rng):
        S, t, total, terminated = env.reset(rng), 0, 0, False
        while not (terminated or (env.truncated(t) and flaw != "overrun")):
            p = np.exp(policy.log_prob(theta, S, 1))
            A = int(p > 0.5) if flaw == "greedy" else rng.choice(2, p=[1 - p, p])
            S_next, R, terminated = env.step(S, A, rng)
            over = terminated or (flaw == "cut off" and env.truncated(t + 1))
            delta = (
                R + gamma * critic.value(w, S_next) * (not over) - critic.value(w, S)
            )
            w += alpha_w * delta * critic.gradient(w, S)
            theta = theta.copy() if flaw == "copy" else theta
            theta += alpha * gamma**t * delta * policy.score(theta, S, A)
            S, t, total = S if flaw == "stay" else S_next, t + 1, total + R
            if flaw == "short":
                break
        return None if flaw == "silent" else (total, t - (flaw == "count"), terminated)

    return rule


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        (None, "Correct"),
        ("cut off", "cut off in state"),
        ("copy", "`theta` did not change"),
        ("greedy", "do not follow the policy"),
        ("overrun", "after the episode had been cut off"),
        ("stay", "does not start from"),
        ("short", "one whole episode"),
        ("silent", "Return the total"),
        ("count", "The number of steps was"),
    ],
)
def test_learner_is_replayed(flaw, words):
    verdict = judge(Learner(pg.rules.v_critic_episode), actor_critic(flaw))
    assert words in repr(verdict) and bool(verdict) == (flaw is None)


@pytest.mark.parametrize(
    ("spoiled", "shift", "equation", "words"),
    [
        (["theta"], 1, "eq-td-actor-gradient", "`theta` is not"),
        (["w"], 1, "def-td-error", "`w` is not"),
        (["theta", "w"], 1, "def-td-error", "`w` is not"),
        (["theta"], np.nan, "eq-td-actor-gradient", "NaN"),
        (["w"], np.nan, "def-td-error", "NaN"),
    ],
)
def test_learner_cites_the_part_that_is_wrong(spoiled, shift, equation, words):
    def rule(env, policy, critic, theta, w, *rest):
        report = actor_critic()(env, policy, critic, theta, w, *rest)
        for name in spoiled:
            {"theta": theta, "w": w}[name] += shift
        return report

    task = Learner(
        pg.rules.v_critic_episode,
        equation="eq-td-actor-gradient",
        critic_equation="def-td-error",
    )
    verdict = judge(task, rule)
    assert verdict.equation == equation and words in verdict.message


def test_a_variant_never_pays_the_books_answer():
    definition = Definition(
        "x", lambda k: Number(k**2), {"k": 1}, lambda rng: {"k": rng.integers(-1, 3)}
    )
    assert {definition.given(seed)["k"] for seed in range(30)} == {0, 2}
    assert definition.given(7) == definition.given(7)


def test_substitute_rewrites_whole_lines_only():
    source = "k = 1  # why\n    g = sp.exp(z)\nf(k = 1)\nkk = 1"
    rewritten = substitute(source, {"k": [2], "g": Code("sp.atan(z)")})
    assert rewritten == "k = [2]  # why\n    g = sp.atan(z)\nf(k = 1)\nkk = 1"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text("<>`&/script"))
def test_a_students_text_stays_text(text):
    markup = Verdict("wrong", text, detail=text).html()
    for tag in ("<code>", "</code>"):
        markup = markup.replace(tag, "")
    assert markup.count("<") == (6 if text else 4)


def test_check_and_progress(capsys):
    assert "Did you mean `ch5-" in repr(check("ch5-retrns", looped))
    assert "id comes first" in repr(check(looped, "ch5-returns"))
    assert check("ch5-returns", looped)
    progress("ch5-returns", "ch1-never-tried")
    assert "1 of 2 exercises solved" in capsys.readouterr().out


def test_an_equation_is_linked_only_beside_the_chapters(monkeypatch, tmp_path):
    shown = []
    monkeypatch.setattr(session, "_show", lambda text, markup: shown.append(markup))
    for folder in (ROOT / "chapters", tmp_path):
        monkeypatch.chdir(folder)
        check("ch5-returns", lambda r, gamma: looped(r, 1))
    assert '<a href="#' in shown[0]
    assert "<a " not in shown[1] and ") of the book." in shown[1]
