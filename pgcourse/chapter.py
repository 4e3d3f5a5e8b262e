"""Read the exercises out of a chapter's notebook. See docs/exercises.md."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

KINDS = (
    "Derive",
    "Implement",
    "Compute",
    "Predict",
    "Find the bug",
    "Transfer",
    "Explain",
)
PARTS = ("setup", "answer", "check", "demo", "hints", "solution")  # tags, in order

HEADER = re.compile(
    r":{3,}\{exercise\} (?P<title>.+)\n:label: (?P<id>[\w-]+)\n+"
    rf"\*\*(?P<kind>{'|'.join(KINDS)})\*\* · (?P<points>\d+) points? · "
    r"(?:easy|medium|hard) · about \d+ min\n"
)
CODE_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@dataclass
class Exercise:
    id: str
    title: str
    kind: str
    points: int
    prompt: Any  # the notebook cell
    parts: dict[str, Any] = field(default_factory=dict)  # the cell with each tag

    @property
    def written(self) -> bool:
        """Is it answered in words, and so marked by hand?"""
        return self.kind == "Explain"

    @property
    def solution(self) -> str:
        """What belongs in the answer cell: the solution's last block of code."""
        return str(CODE_BLOCK.findall(self.parts["solution"].source)[-1])

    @property
    def answer_name(self) -> str:
        """The variable or function that the check cell hands to `check`."""
        return ast.unparse(self._check_call().args[1])

    def check_of_variant(self, variant: int) -> str:
        """The check cell, with `variant` added to its call."""
        source: str = self.parts["check"].source
        call = str(ast.get_source_segment(source, self._check_call()))
        unclosed = call.removesuffix(")").rstrip(", \n")
        return source.replace(call, f"{unclosed}, variant={variant})")

    def _check_call(self) -> ast.Call:
        for node in ast.walk(ast.parse(self.parts["check"].source)):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "check":
                return node
        raise ValueError(f"the check cell of {self.id} does not call check")


def read_exercises(notebook: Any) -> list[Exercise]:
    """Each cell tagged `exercise`, with the tagged cells that follow it."""
    found: list[Exercise] = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", ())
        if "exercise" in tags:
            header = HEADER.match(cell.source)
            if not header:
                raise ValueError(
                    f"an exercise's header is malformed: {cell.source[:80]!r}"
                )
            id, title, kind, points = header.group("id", "title", "kind", "points")
            found.append(Exercise(id, title, kind, int(points), cell))
        for tag in set(tags) & set(PARTS):
            if not found or tag in found[-1].parts:
                raise ValueError(f"a cell tagged {tag} belongs to no exercise")
            found[-1].parts[tag] = cell
    return found


def substitute(source: str, given: dict[str, Any]) -> str:
    """Rewrite each line `name = value` of code or a prompt to a variant's value."""

    def rewrite(line: re.Match[str]) -> str:
        indent, name, comment = line.groups(default="")
        return (
            f"{indent}{name} = {given[name]!r}{comment}" if name in given else line[0]
        )

    return re.sub(r"^( *)(\w+) = .+?(  # .*)?$", rewrite, source, flags=re.MULTILINE)
