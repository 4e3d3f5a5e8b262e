"""CSV files, as spreadsheets save and open them."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from ..refusal import Refusal

MAX_TABLE = 50 * 2**20
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def heading(text: str) -> str:
    """One spelling of "Last Name", "last_name" and "lastname"."""
    return re.sub(r"[\W_]", "", text.casefold())


def number(text: str) -> float | None:
    """Marks are small, so a comma is a decimal point. Raises ValueError."""
    return float(text.replace(",", ".")) if text else None


def read(
    path: Path, is_header: Callable[[set[str]], bool], wanted: str
) -> tuple[list[str], list[list[str]]]:
    """The header, which may have a title above it, and the rows, each as long as it."""
    if path.stat().st_size > MAX_TABLE:
        raise Refusal(f"{path} is larger than {MAX_TABLE >> 20} MB.")
    text = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1).best()
    if text is None or "\0" in str(text):
        raise Refusal(f"{path} is not a CSV file. Save it as CSV UTF-8.")
    readings = []
    for delimiter in ",;\t|":
        stream = io.StringIO(str(text), newline="")
        try:
            rows = list(csv.reader(stream, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            continue
        for i, row in enumerate(rows[:20]):
            if is_header(set(map(heading, row))):
                readings.append(([cell.strip() for cell in row], rows[i + 1 :]))
                break
    if not readings:
        raise Refusal(f"{path} has no header row with {wanted}.")
    header, rows = max(readings, key=lambda reading: len(reading[0]))
    for row in rows:
        if any(cell.strip() for cell in row[len(header) :]):
            raise Refusal(f"{path}: the row {row} has more cells than the header.")
    padding = [""] * len(header)
    return header, [
        [_unguard(cell) for cell in (row + padding)[: len(header)]]
        for row in rows
        if "".join(row).strip() and [cell.strip() for cell in row] != header
    ]


def _unguard(cell: str) -> str:
    return (cell[1:] if cell[:1] == "'" and FORMULA.match(cell[1:]) else cell).strip()


def render(rows: Iterable[Iterable[Any]], quote_all: bool = False) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""

    def guard(cell: Any) -> str:
        if isinstance(cell, str):
            cell = cell.replace("\0", "")
            return f"'{cell}" if FORMULA.match(cell) else cell
        return "" if cell is None else f"{round(cell, 4):g}"

    stream = io.StringIO()
    writer = csv.writer(
        stream, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    )
    writer.writerows(map(guard, row) for row in rows)
    return stream.getvalue()
