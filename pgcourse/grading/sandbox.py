"""Start worker.py, send it statements to run, and read what came of them."""

import contextlib
import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from ..checking.runner import Job
from ..refusal import Refusal
from . import bubblewrap
from .bubblewrap import LIBRARY, PACKAGE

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
    if not limits.confined:
        return python(PACKAGE.parent, LIBRARY.parent)
    if not (bwrap := shutil.which("bwrap")):
        raise Refusal(f"Students' code cannot be confined: no bwrap here. {WAY_ON}")

    return [bwrap, *bubblewrap.options(sites, private), *python(bubblewrap.COURSE)]


class Sandbox(contextlib.ExitStack):
    """One submission's worker. It starts on first use, and again if it dies."""

    def __init__(self, command: list[str], limits: Limits) -> None:
        super().__init__()
        self.command, self.limits = command, limits
        self.process: Any = None

    def _start(self) -> None:
        self.close()
        scratch = bubblewrap.SCRATCH
        if not self.limits.confined:
            scratch = self.enter_context(TemporaryDirectory())
        self.log = self.enter_context(TemporaryFile())  # noqa: SIM115
        homes = dict.fromkeys(["HOME", "TMPDIR", "NUMBA_CACHE_DIR"], scratch)
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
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
            # Plain dicts, since the worker cannot import the class Edge.
            "job": replace(job, cases=list(map(dict, job.cases))),
            "preload": ["pgutils", "sympy"] if job.form == "formula" else ["pgutils"],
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
