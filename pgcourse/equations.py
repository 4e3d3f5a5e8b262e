"""Where each numbered equation stands in the book, so that a diagnosis can link it.

An installed package has no chapters, so `refresh` keeps an index of them here.
"""

import functools
import json
from pathlib import Path

INDEX = Path(__file__).parent / "equation_index"


def write_index(page: str, labels: list[str]) -> None:
    """Record the labels of a chapter's numbered equations, in order."""
    path = INDEX / f"{page}.json"
    if labels:
        INDEX.mkdir(exist_ok=True)
        path.write_text(json.dumps(labels, indent=0) + "\n")
    else:
        path.unlink(missing_ok=True)


@functools.cache
def numbers() -> dict[str, str]:
    """Each label's number. The book's cache watches whether this is called."""
    return {
        label: f"{int(path.stem[:2])}.{i}"
        for path in INDEX.glob("*.json")
        for i, label in enumerate(json.loads(path.read_text()), start=1)
    }


def locate(label: str) -> str:
    """The number of an equation, such as "5.3"."""
    return numbers()[label]
