"""Where the course's repository is, and the links that open a chapter from there."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pgcourse.book import project

# A remote may carry a password, which must not reach the book.
ADDRESS = re.compile(
    r"(?:(?:https|ssh)://)?(?:[^@/]+@)?(github\.com|gitlab\.com)[:/]"
    r"((?:[\w.-]+/)+[\w.-]+?)(?:\.git)?/?"
)


class Repository(NamedTuple):
    host: str
    name: str  # such as "owner/course"
    branch: str

    @property
    def requirement(self) -> str:
        """What pip needs to install the course."""
        return f"git+https://{self.host}/{self.name}@{self.branch}"

    def launchers(self, notebook: str) -> dict[str, str]:
        """Each service's address for `notebook`, a path in the repository."""
        on_github = self.host == "github.com"
        spec = f"gh/{self.name}" if on_github else f"gl/{quote(self.name, safe='')}"
        links = {
            "Binder": f"https://mybinder.org/v2/{spec}/{quote(self.branch, safe='')}"
            f"?urlpath=lab/tree/{quote(notebook)}"
        }
        if on_github:  # Colab reads no other host
            path = quote(f"{self.name}/blob/{self.branch}/{notebook}")
            links["Colab"] = f"https://colab.research.google.com/github/{path}"
        return links


def find(root: Path, *, ask_git: bool) -> Repository | None:
    """The repository named in `_config.yml`, or else the remote `origin`, if any."""
    setting = project.config(root)["repository"]
    url, branch = setting["url"], str(setting["branch"])
    if url and not ADDRESS.fullmatch(url):
        raise ValueError(
            "repository.url in _config.yml must be empty, or the address of a "
            "repository on github.com or gitlab.com"
        )
    # Without this test, git would answer for a repository that merely contains ours.
    if not url and ask_git and (root / ".git").exists():
        command = ["git", "config", "--get", "remote.origin.url"]
        url = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    match = ADDRESS.fullmatch((url or "").strip())
    return Repository(match[1], match[2], branch) if match else None
