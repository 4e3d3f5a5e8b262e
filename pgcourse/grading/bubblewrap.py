"""What a confined worker can see: as little as Python needs, read-only."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import pgutils

PACKAGE = Path(__file__).resolve().parents[1]
LIBRARY = Path(pgutils.__file__).resolve().parent
SYSTEM = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"]
# All that is shown of this package. None of these holds an oracle.
WORKER_MODULES = ["__init__", "checking/__init__", "checking/runner"]
WORKER_MODULES += ["grading/__init__", "grading/worker"]
COURSE = "/course"  # where they and the library appear
SCRATCH = "/scratch"  # the worker's own folder, in memory
MAX_SCRATCH = 64 * 2**20


def options(sites: list[str], private: list[Path]) -> list[str]:
    """For `bwrap`. `sites` are the folders of the installed packages."""
    executable = os.path.realpath(sys.executable)
    roots = _roots(executable, sites)
    words: list[object] = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
    words += ["--die-with-parent", "--new-session", "--as-pid-1"]
    words += ["--proc", "/proc", "--dev", "/dev"]
    words += ["--size", MAX_SCRATCH, "--tmpfs", SCRATCH]
    for root in roots:
        words += ["--ro-bind", root, root]
    if executable != sys.executable:
        words += ["--symlink", executable, sys.executable]
    for path in _to_cover(roots, private):
        if path.is_dir():
            words += ["--tmpfs", path, "--remount-ro", path]
        else:
            words += ["--ro-bind", os.devnull, path]
    words += ["--ro-bind", LIBRARY, f"{COURSE}/pgutils"]
    for name in WORKER_MODULES:
        words += ["--ro-bind", PACKAGE / f"{name}.py", f"{COURSE}/pgcourse/{name}.py"]
    words += ["--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/"]
    return [*map(str, words), "--chdir", SCRATCH]


def _roots(executable: str, sites: list[str]) -> list[Path]:
    """What Python needs, less the paths that are shown as part of another."""
    shown = [*SYSTEM, "/etc/ld.so.cache", f"{sys.base_prefix}/lib", *sites]
    shown += [sysconfig.get_path("stdlib"), f"{sys.prefix}/pyvenv.cfg"]
    shown += [executable, f"{Path(executable).parents[1]}/lib"]
    paths = {Path(path) for path in shown if os.path.exists(path)}
    # A link that leads out of its folder is not part of it.
    return sorted(
        path
        for path in paths
        if not paths & set(path.parents) & set(path.resolve().parents)
    )


def _to_cover(roots: list[Path], private: list[Path]) -> Iterator[Path]:
    """Whatever must not be seen, but lies inside what is shown."""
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
        yield from (path for path in sorted(inside) if not inside & set(path.parents))
