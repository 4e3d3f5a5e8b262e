"""Start worker.py under bubblewrap, with sight of as little as Python needs."""

import contextlib
import json
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import pgutils

from ..checking.runner import Job
from ..refusal import Refusal

PACKAGE = Path(__file__).resolve().parents[1]
RUNNER_HALF = ["__init__", "checking/__init__", "checking/runner"]
RUNNER_HALF += ["grading/__init__", "grading/worker"]
SYSTEM = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"]
SCRATCH = 64 * 2**20
MAX_LINE = 100 * 2**20  # a worker's longest reply, with every character escaped
ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "agg",
    "MALLOC_ARENA_MAX": "1",
} | {f"{x}_NUM_THREADS": "1" for x in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
WAY_ON = (
    "Grade on Linux (or in WSL 2) with bubblewrap installed and user namespaces "
    "allowed. Or pass --unconfined, which lets students' code read, write and "
    "connect to all that you can."
)


@dataclass(frozen=True)
class Limits:
    patience: float = 1  # multiplies every time limit
    megabytes: int = 2048
    confined: bool = True

    @property
    def seconds(self) -> float:
        """Processor time for one top-level statement."""
        return 10 * self.patience


@dataclass
class Run:
    """What came of running statements and trying the answer. None of it is trusted."""

    ending: str = "crash"  # why the process ended, if there is no `seen`
    at: int | None = None  # the statement that was running then
    failures: dict[int, tuple[str, str]] = field(default_factory=dict)  # error, line
    seen: dict[str, Any] | None = None


def command(limits: Limits, private: list[Path]) -> list[str]:
    """How to start a worker that cannot see the `private` paths, wherever they lie."""
    sites = [p for p in sys.path if p.endswith("-packages") and os.path.isdir(p)]

    def python(*homes: object) -> list[str]:
        start = (
            f"import sys; sys.path[:0] = {list(map(str, homes))}; sys.path += {sites}; "
            "from pgcourse.grading.worker import serve; serve()"
        )
        return [sys.executable, "-s", "-P", "-c", start]

    if not hasattr(os, "fork"):
        raise Refusal("Grading does not run on Windows itself. Use WSL 2.")
    library = Path(pgutils.__file__).resolve().parent
    if not limits.confined:
        return python(PACKAGE.parent, library.parent)
    if not (bwrap := shutil.which("bwrap")):
        raise Refusal(f"Students' code cannot be confined: no bwrap here. {WAY_ON}")

    shown = [*SYSTEM, "/etc/ld.so.cache", f"{sys.base_prefix}/lib", *sites]
    shown += [sysconfig.get_path("stdlib"), f"{sys.prefix}/pyvenv.cfg"]
    shown += [executable := os.path.realpath(sys.executable)]
    shown += [f"{Path(executable).parents[1]}/lib"]
    roots = sorted({Path(path) for path in shown if os.path.exists(path)})
    roots = [r for r in roots if not any(o in r.resolve().parents for o in roots
             if o in r.parents)]  # fmt: skip
    words: list[Any] = [bwrap, "--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
    words += ["--die-with-parent", "--new-session", "--as-pid-1"]
    words += [
        "--proc",
        "/proc",
        "--dev",
        "/dev",
        "--size",
        SCRATCH,
        "--tmpfs",
        "/scratch",
    ]
    for root in roots:
        words += ["--ro-bind", root, root]
    if executable != sys.executable:
        words += ["--symlink", executable, sys.executable]

    hidden = [*private, PACKAGE, Path.home(), PACKAGE.parent / "chapters"]
    if (PACKAGE.parent / "pyproject.toml").exists():
        hidden.append(PACKAGE.parent)
    for root in roots:
        # Other installations of this package hold the oracles too.
        copies = [*root.glob("pgcourse"), *root.glob("python*/*-packages/pgcourse")]
        inside = {
            root / path.resolve().relative_to(root.resolve())
            for path in [*hidden, *copies]
            if path.exists() and path.resolve().is_relative_to(root.resolve())
        }
        for path in sorted(inside):
            if not inside & set(path.parents):
                cover = ["--tmpfs", path, "--remount-ro"]
                words += [
                    *(cover if path.is_dir() else ["--ro-bind", os.devnull]),
                    path,
                ]

    words += ["--ro-bind", library, "/course/pgutils"]
    for name in RUNNER_HALF:
        words += ["--ro-bind", PACKAGE / f"{name}.py", f"/course/pgcourse/{name}.py"]
    words += ["--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/"]
    return [*map(str, words), "--chdir", "/scratch", *python("/course")]


class Sandbox(contextlib.ExitStack):
    """One submission's worker. It starts on first use, and again if it dies."""

    def __init__(self, command: list[str], limits: Limits) -> None:
        super().__init__()
        self.command, self.limits = command, limits
        self.process: Any = None

    def _start(self) -> None:
        self.close()
        scratch = "/scratch"
        if not self.limits.confined:
            scratch = self.enter_context(TemporaryDirectory())
        self.log = self.enter_context(TemporaryFile())  # noqa: SIM115
        homes = dict.fromkeys(["HOME", "TMPDIR", "NUMBA_CACHE_DIR"], scratch)
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            bufsize=-1,
            cwd="/" if self.limits.confined else scratch,
            env=ENVIRONMENT | homes,
            start_new_session=True,  # so that Ctrl-C is not taken for a student's crash
        )
        self.callback(self._stop, self.process)

    @staticmethod
    def _stop(process: Any) -> None:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            process.communicate(timeout=5)  # the end of its input ends it
        process.kill()
        process.wait()

    def run(self, statements: list[Any], name: str, job: Job) -> Run:
        """Raises ChildProcessError if the worker itself fails."""
        if self.process is None:
            self._start()
        request = {
            "statements": statements,
            "name": name,
            "job": replace(job, cases=list(map(dict, job.cases))),  # no Edge marks
            "preload": ["pgutils", *["sympy"] * (job.form == "formula")],
            "seconds": self.limits.seconds,
            "memory": self.limits.megabytes * 2**20,
            "confined": self.limits.confined,
        }
        try:
            self.process.stdin.write(pickle.dumps(request))
            self.process.stdin.flush()
            reply = json.loads(self.process.stdout.readline(MAX_LINE))
        except (OSError, ValueError):
            self.process = None
            self.log.seek(0)
            said = self.log.read(4000).decode(errors="replace").strip()
            raise ChildProcessError(said or "the sandbox stopped") from None
        run = Run(str(reply["ending"]))
        for line in reply["events"].splitlines():
            with contextlib.suppress(ValueError, RecursionError):
                match json.loads(line):
                    case {"at": at} if at is None or at in range(len(statements)):
                        run.at = at if at is None else int(at)
                    case {"failed": int(i), "error": str(error), "line": str(where)}:
                        run.failures[i] = error[:300], where[:300]
                    case {"seen": dict(seen)}:
                        run.seen = seen
        return run

    def prove(self) -> None:
        """Stop now if nothing can run, before a whole class is blamed for it."""
        try:
            if self.run([], "__name__", Job("value")).seen is None:
                raise ChildProcessError("the limits cannot be set, or are too tight")
        except ChildProcessError as error:
            raise Refusal(f"The sandbox does not start: {error}\n{WAY_ON}") from None
