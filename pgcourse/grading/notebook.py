"""Read a submitted notebook. nbformat would reject many that students do hand in."""

import json
import re
from dataclasses import dataclass
from typing import Any

from .files import Unreadable
from .statements import Statement, split

MAX_CODE = 1_000_000  # characters
MAX_CELLS = 2000
EXERCISE_ID = re.compile(r"(?<![\w-])ch\d+-[\w-]+")


@dataclass(eq=False)
class Cell:
    source: str
    is_code: bool
    id: str
    tags: list[Any]
    passed: bool  # its saved output shows a check that passed

    @property
    def statements(self) -> tuple[Statement, ...]:
        if self.is_code:
            return split(self.source)
        # Code in a cell of the wrong type.
        found = split(re.sub(r"(?m)^```\w*$", "", self.source[:20_000]))
        return () if any(statement.error for statement in found) else found


@dataclass
class Notebook:
    cells: list[Cell]
    ids: set[str]  # the exercises that it mentions
    variants: set[int | None]  # those that it says it was handed out with


def read(data: bytes) -> Notebook:
    text = data.decode(json.detect_encoding(data), errors="replace").lstrip("\ufeff")
    try:
        record = json.loads(text, strict=False)
        sheets = record.get("worksheets") or [record]  # nbformat 3 has worksheets
        cells = [_cell(c) for s in sheets for c in s["cells"] if isinstance(c, dict)]
    except (ValueError, RecursionError):
        if not text.strip():
            raise Unreadable("unreadable: the file is empty") from None
        if text.lstrip().startswith("{"):
            raise Unreadable("unreadable: cut short or damaged") from None
        raise Unreadable("unreadable: not a notebook") from None
    except (AttributeError, KeyError, TypeError):
        raise Unreadable("unreadable: not a notebook") from None
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"refused: more than {MAX_CELLS} cells")
    if sum(len(cell.source) for cell in cells if cell.is_code) > MAX_CODE:
        raise Unreadable(f"refused: more than {MAX_CODE:,} characters of code")
    answers = [c.id.removesuffix("-answer") for c in cells if c.id.endswith("-answer")]
    words = "\n".join([*answers, *(cell.source for cell in cells)])
    variants: set[int | None]
    match record:
        case {"metadata": {"pgcourse": {"variant": int() | None as variant}}}:
            variants = {variant}
        case _:
            variants = set(map(int, re.findall(r"\bvariant=(\d{1,30})\)", words)))
    return Notebook(cells, set(EXERCISE_ID.findall(words)), variants)


def _cell(record: dict[str, Any]) -> Cell:
    source = record.get("source") or record.get("input") or ""
    if isinstance(source, list):
        # Some editors leave the line ends out.
        bare = not any("\n" in line for line in source)
        source = ("\n" if bare else "").join(source)
    source = source.replace("\r\n", "\n").replace("\xa0", " ").replace("\ufeff", "")
    match record:
        case {"metadata": {"tags": list(tags)}}:
            pass
        case _:
            tags = []
    passed = "check(" in source and "✓ Correct" in str(record.get("outputs"))
    is_code = record.get("cell_type", "code") == "code"
    return Cell(source, is_code, str(record.get("id", "")), tags, passed)
