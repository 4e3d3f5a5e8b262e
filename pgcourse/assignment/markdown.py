"""Rewrite the book's MyST as Markdown that any Jupyter shows, away from the book."""

import html
import re
from collections.abc import Callable
from pathlib import Path

import nbformat

from .. import markup
from ..equations import locate

ROLE = re.compile(r"\{([\w:]+)\}`([^`]+)`")
FENCE = re.compile(r" *:{3,}(?:\{([\w:-]+)\} *(.*))?")
OPTION = re.compile(r" *:[\w-]+:( .*)?")


class Book:
    """What labels stand for, from the chapters that lie beside the given ones."""

    def __init__(self, chapters: list[Path]) -> None:
        self.equations: dict[str, tuple[str, str]] = {}  # number and TeX
        self.titles: dict[str, str] = {}
        self.bibliography = ""
        for folder in {path.parent for path in chapters}:
            for path in sorted(folder.glob("[0-9][0-9]-*.ipynb")):
                self._read(int(path.name[:2]), markup.prose(nbformat.read(path, 4)))
            for path in folder.glob("../reference/references.bib"):
                self.bibliography += path.read_text(encoding="utf-8")

    def _read(self, chapter: int, text: str) -> None:
        for i, (label, tex) in enumerate(markup.equations(text), start=1):
            self.equations[label] = f"{chapter}.{i}", tex.strip()
        for label, title in markup.HEADING.findall(text):
            self.titles[label] = f"“{title}”"
        for kind, title, label in markup.BOX.findall(text):
            if title and label:
                self.titles[label] = f"the {kind.removeprefix('prf:')} “{title}”"

    def plain(self, source: str, quotable: Callable[[str], bool]) -> str:
        """Each box ends with the equations that it cites, if they are `quotable`."""
        lines: list[str] = []
        boxes: list[str] = []
        cited: list[str] = []
        in_header = False
        source = ROLE.sub(lambda m: m[0] if m[1] == "eq" else self._role(m), source)
        for line in [*source.splitlines(), ":::"]:
            if in_header and OPTION.fullmatch(line):
                continue
            fence = FENCE.fullmatch(line)
            in_header = bool(fence and fence[1])
            if not fence:
                cited += [label for _, label in ROLE.findall(line)]
                lines.append(ROLE.sub(self._role, line))
                continue
            for label in filter(quotable, dict.fromkeys(cited)):
                if label in self.equations:
                    number, tex = self.equations[label]
                    lines.append(f"\nEquation ({number}) of the book:\n\n$$\n{tex}\n$$")
            cited.clear()
            kind, title = fence.groups()
            if kind == "dropdown":
                lines.append(f"\n<details><summary>{html.escape(title)}</summary>\n")
            elif kind == "exercise":
                lines.append(f"## {title}\n")
            elif kind:
                lines.append(f"\n**{title or kind.split(':')[-1].capitalize()}**\n")
            if kind:
                boxes.append(kind)
            elif boxes and boxes.pop() == "dropdown":
                lines.append("\n</details>")
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()

    def _role(self, match: re.Match[str]) -> str:
        role, target = match.groups()
        if role == "eq":
            known = self.equations.get(target)
            return f"({known[0] if known else locate(target)})"
        if role.startswith("cite"):
            works = [self._work(key.strip()) for key in target.split(",")]
            if role == "cite:t":
                return "; ".join(f"{who} ({year})" for who, year in works)
            return "(" + "; ".join(f"{who}, {year}" for who, year in works) + ")"
        if worded := re.fullmatch(r"(?s)(.+?)\s*<.+>", target):
            return worded[1]
        if role.endswith("ref"):
            words = target.partition("-")[2].replace("-", " ") or target
            return self.titles.get(target, f"“{words}”")
        return f"${target}$" if role == "math" else target

    def _work(self, key: str) -> tuple[str, str]:
        """Who wrote a work and when. Without the bibliography, its key has to tell."""
        entry = self.bibliography.partition(f"{{{key},")[2].partition("\n@")[0]
        fields = dict(re.findall(r"(?m)^ *(\w+) *= *\{(.*)\},?$", entry))
        authors = fields.get("author", re.split(r"[\d-]", key)[0].capitalize())
        names = [re.sub(r",.*|\\\W|[{}]", "", x) for x in authors.split(" and ")]
        who = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        return who, fields.get("year", "".join(re.findall(r"\d{4}", key)) or "n.d.")
