"""What confined code can and cannot do, tried on files and a server made here."""

import site
import socket
import sys
from pathlib import Path

import pytest

from pgcourse.book.project import ROOT
from pgcourse.checking.runner import Job
from pgcourse.grading import judging, sandbox
from pgcourse.grading.statements import split
from pgcourse.refusal import Refusal

LIMITS = sandbox.Limits(patience=0.3, megabytes=1024)


def run(box, source):
    return box.run([s.runnable for s in split(source)], "x", Job("value"))


def value(box, source):
    found = run(box, source)
    assert not found.failures
    return found.seen["outputs"][0]["value"]


def error(box, source):
    return "".join(text for text, _ in run(box, source).failures.values())


def start(private=(), limits=LIMITS):
    return sandbox.Sandbox(sandbox.command(limits, list(private)), limits)


@pytest.fixture(scope="module")
def box():
    with start() as box:
        yield box


def test_sees_no_solutions_and_none_of_the_instructors_files(box, hw):
    paths = [hw.folder, hw.chapter, ROOT / "chapters", ROOT / "pyproject.toml"]
    paths += [ROOT / "pgcourse/exercises"]
    assert all(path.exists() for path in paths)
    looks = f"import os\nx = [os.path.exists(p) for p in {list(map(str, paths))}]"
    assert value(box, looks) == [0] * len(paths)
    for module in ("exercises", "checking.tasks"):
        assert "ModuleNotFound" in error(box, f"import pgcourse.{module}")


def test_private_files_inside_the_installation_are_covered(tmp_path, monkeypatch):
    packages = tmp_path / "site-packages"
    names = ["public.txt", "roster.csv", "hw1/a.ipynb", "pgcourse/exercises/ch05.py"]
    for name in names:
        (packages / name).parent.mkdir(parents=True, exist_ok=True)
        (packages / name).write_text("words")
    monkeypatch.syspath_prepend(packages)
    with start([packages / "hw1", packages / "roster.csv"]) as box:
        reads = [run(box, f"x = open('{packages / name}').read()") for name in names]
    assert ["words" in str(found.seen) for found in reads] == [
        True,
        False,
        False,
        False,
    ]


def test_environment_is_clean(monkeypatch):
    monkeypatch.setenv("COURSE_NOTE", "private")
    with start() as box:
        assert value(box, "import os\nx = os.environ.get('COURSE_NOTE')") is None


def test_no_network(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f"import socket\nsocket.create_connection({server.getsockname()}, 2)"
        with start(limits=sandbox.Limits(confined=False)) as free:
            assert not error(free, call)
        assert "ConnectionRefused" in error(box, call)


def test_writes_only_to_a_scratch_folder_that_is_emptied(box, tmp_path):
    for folder in (
        tmp_path,
        site.getsitepackages()[0],
        "/course/pgutils",
        "/dev/shm",
        "/",
    ):
        path = Path(folder, "left-by-a-test")
        assert "Error" in error(box, f"open('{path}', 'w')")
        assert not path.exists()
    assert value(box, "x = open('note', 'w').write('abc')") == 3
    assert value(box, "import os\nx = os.listdir()") == []
    fill = "for i in range(9):\n    open(str(i), 'wb').write(bytes(10**7))"
    assert "No space left" in error(box, fill)


def test_limits(box):
    assert "PermissionError" in error(box, "import os\nos.fork()")
    assert "PermissionError" in error(box, "import subprocess\nsubprocess.run('true')")
    assert run(box, "x = bytes(2**31)").ending == "memory"
    assert run(box, "import threading\nthreading.Event().wait()").ending == "idle"
    threads = (
        "import threading as t\nt.stack_size(2**17)\n"
        "for _ in range(100): t.Thread(target=t.Event().wait).start()\nt.Event().wait()"
    )
    assert run(box, threads).ending == "threads"
    assert value(box, "x = 1") == 1


def test_one_run_leaves_nothing_for_the_next(box):
    run(box, "import numpy\nnumpy.pi = 3")
    assert value(box, "import numpy\nx = numpy.pi") > 3.14


def test_unseeded_chance_repeats(box):
    draw = "import numpy.random as r, random\n"
    draw += "x = [r.default_rng().random(), r.rand(), random.random(), hash('a')]"
    with start() as other:
        assert value(box, draw) == value(other, draw)


def test_the_library_runs_there():
    learn = (
        "import pgutils as pg, matplotlib.pyplot as plt\nplt.plot([1])\n"
        "x = pg.reinforce(pg.ShortCorridor(), pg.Softmax(pg.Constant(), 2), "
        "alpha=0.001, episodes=3).returns.size"
    )
    with start(limits=sandbox.Limits(patience=3)) as box:
        assert value(box, learn) == 3


@pytest.mark.parametrize(
    "seen",
    [
        {"outputs": 3},
        {"outputs": [], "library": None},
        {"outputs": [{}] * 7, "library": 0},
    ],
)
def test_malformed_results_ask_for_review(hw, seen):
    task = hw.questions[1].task()
    assert (
        judging._compare(task, task.job(1), sandbox.Run(seen=seen)).status == "review"
    )


def test_without_bubblewrap_it_stops_and_names_the_way_on(hw, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    with pytest.raises(Refusal, match="--unconfined"):
        hw.grade(hw.folder / "instructor", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    (row,) = hw.grade(
        hw.folder / "instructor", tmp_path / "out", confined=False
    ).values()
    assert row["total"] == row["max"]
