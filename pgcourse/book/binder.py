"""Print Binder's requirements: the locked versions of the course and JupyterLab."""

import subprocess
import sys

from pgcourse.book.project import ROOT

EXPORT = (
    "uv export --frozen --no-default-groups --group lab "
    "--no-emit-project --no-hashes --no-header --no-annotate"
)


def requirements() -> str:
    pins = subprocess.check_output(
        [sys.executable, "-m", *EXPORT.split()], cwd=ROOT, text=True
    )
    return f"# Written from uv.lock by `make binder`.\n{pins}.\n"


if __name__ == "__main__":
    print(requirements(), end="")
