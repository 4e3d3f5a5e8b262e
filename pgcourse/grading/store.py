"""The results' `.graded` folder: what one run remembers for the next."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ..refusal import Refusal


def save(path: Path, text: str) -> None:
    """All of it or none, should the command be killed."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(text.encode(errors="replace"))
    partial.replace(path)


class Store:
    def __init__(self, out: Path) -> None:
        self.out, self.folder = out, out / ".graded"

    def claim(self, assignment: str) -> None:
        """Make the folder. One assignment's results must not overwrite another's."""
        owner = self.folder / "assignment"
        if owner.exists() and (name := json.loads(owner.read_bytes())) != assignment:
            raise Refusal(
                f"{self.out} holds the results of {name}. Choose another --out."
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        save(owner, json.dumps(assignment))

    def recall(self, key: str) -> Any:
        """What was kept under `key`, or None."""
        try:
            return json.loads((self.folder / f"{key}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def keep(self, key: str, record: Any) -> None:
        save(self.folder / f"{key}.json", json.dumps(record))

    def save_grades(self, table: str) -> list[str]:
        """Write `grades.csv`. Set aside one that no run wrote, and say so."""
        path, notes = self.out / "grades.csv", []
        if path.exists() and not (edited := self._receipt(path.read_bytes())).exists():
            kept = path.replace(self.out / f"edited-{edited.name}.csv")
            notes.append(
                f"grades.csv had been edited, and is kept as {kept.name}. "
                "Marks count only if they are entered in marks.csv."
            )
        self._receipt(table.encode(errors="replace")).touch()
        save(path, table)
        return notes

    def _receipt(self, table: bytes) -> Path:
        """An empty file, which exists if a run wrote this table."""
        return self.folder / f"grades-{hashlib.sha256(table).hexdigest()[:8]}"
