"""Where the book's source is, and what its two settings files say."""

import re
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[2]


def config(root: Path = ROOT) -> Any:
    return yaml.safe_load((root / "_config.yml").read_text("utf-8"))


def page_names() -> list[str]:
    """The book's pages, in order and without extensions."""
    return re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
