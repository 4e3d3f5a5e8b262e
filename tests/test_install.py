"""The package works once installed, with no checkout and none of the book's tools."""

import csv
import os
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from pgcourse.book.project import ROOT

UV = find_uv_bin()

STUDENT = """
import sys
from importlib.util import find_spec

import pgutils as pg
from pgcourse import check, show, slider

assert pg.__file__.startswith(sys.prefix) and not find_spec("sphinx")

env, policy, poor = pg.ShortCorridor(), pg.Softmax(pg.Constant(), 2), [1.47, -1.47]
run = pg.reinforce(env, policy, alpha=2**-14, episodes=1000, seeds=3, theta0=poor)
before = pg.exact.objective(env, policy, poor)
assert all(pg.exact.objective(env, policy, theta) > before / 2 for theta in run.theta)

def returns(rewards, gamma):
    n = len(rewards)
    return [sum(gamma**(k - t) * rewards[k] for k in range(t, n)) for t in range(n)]

assert check("ch5-returns", returns)
assert "See equation (" in repr(check("ch5-returns", lambda r, gamma: returns(r, 1)))
"""


def run(*command, cwd):
    # Nothing may lead back to the checkout, or to a repository whose hook runs us.
    leads_back = ("PYTHONPATH", "VIRTUAL_ENV", "GIT_")
    env = {k: v for k, v in os.environ.items() if not k.startswith(leads_back)}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(source):
    run(UV, "build", "--out-dir", source.parent / "dist", cwd=source)
    (built,) = source.parent.glob("dist/*.whl")
    return built


def git_url(source):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", cwd=source)
    run(*git, "add", ".", cwd=source)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Copy", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installation_trains_checks_releases_and_grades(package, tmp_path):
    source, home = tmp_path / "source", tmp_path / "home"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "_build", "__*__")
    )
    home.mkdir()
    chapter = shutil.copy(source / "chapters/05-reinforce.ipynb", home)

    # The lock fixes the versions. What is installed is up to the package's metadata.
    locked = run(
        UV, "export", "--frozen", "--no-emit-project", "--no-hashes", cwd=source
    )
    (pins := tmp_path / "pins.txt").write_text(locked)
    python, pgcourse = home / "env/bin/python", home / "env/bin/pgcourse"
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=home)
    run(UV, "pip", "install", "-p", python, "-c", pins, package(source), cwd=home)
    shutil.rmtree(source)

    run(python, "-c", STUDENT, cwd=home)
    only = ["--only", "ch5-returns", "ch5-by-hand"]
    run(pgcourse, "release", chapter, "--out", "hw1", "--variant", "3", *only, cwd=home)
    for name, half in [("ada", "instructor"), ("bob", "student")]:
        shutil.copytree(home / "hw1" / half, home / "class" / name)
    (home / "class/ada/assignment.json").unlink()
    run(pgcourse, "grade", "hw1", "class", "--out", "results", cwd=home)

    with (home / "results/grades.csv").open(encoding="utf-8-sig") as table:
        ada, bob = csv.DictReader(table)
    assert ada["status"] == bob["status"] == "graded"
    assert float(ada["total"]) == float(ada["max"]) > float(bob["total"]) == 0
    assert (home / "results/report.html").exists()
