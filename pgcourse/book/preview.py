"""Build one page of the book and take pictures of it."""

import gzip
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Literal

import nbformat
import yaml

from pgcourse import markup
from pgcourse.book import browser, project
from pgcourse.book.project import ROOT

VIEWS: dict[str, tuple[int, Literal["light", "dark"]]] = {
    "desktop": (1280, "light"),
    "dark": (1280, "dark"),
    "phone": (390, "light"),
    "phone-dark": (390, "dark"),
}
TILE_HEIGHT = 1400
OVERLAP = 100


def build(page: Path, out: Path, *, execute: bool) -> Path:
    """Build `page` under `out`, print its warnings, and return its HTML file."""
    names = project.page_names()
    name = next((name for name in names if Path(name).name == page.stem), None)
    if name is None:
        raise ValueError(f"{page.stem} is not in _toc.yml")

    source = out / "preview-source"
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(ROOT / "_static", source / "_static")
    shutil.copytree(ROOT / "reference", source / "reference")
    shutil.copy(ROOT / "_toc.yml", source)
    (source / "chapters").mkdir()
    shutil.copy(page, source / f"{name}{page.suffix}")
    for other in names:
        if not list(source.glob(f"{other}.*")):
            (source / f"{other}.md").write_text(_outline(other), encoding="utf-8")

    config = project.config()
    config["sphinx"]["config"]["pgcourse_execute"] = execute
    config["sphinx"]["config"]["include_patterns"].append("chapters/*.md")
    (source / "_config.yml").write_text(yaml.safe_dump(config))

    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command += ["build", str(source), "--path-output", str(out), "--nitpick", "--quiet"]
    result = subprocess.run(command, capture_output=True, text=True)
    others = tuple(f"{other}.md" for other in names if other != name)
    for line in re.sub(r"\x1b\[[\d;]*m", "", result.stderr).splitlines():
        if not any(other in line for other in others):
            print(line.replace(f"{source}/", ""))
    if result.returncode:
        raise ValueError(f"{page} did not build")
    html = out / "_build/html" / f"{name}.html"
    print(f"{html}: {len(gzip.compress(html.read_bytes())) // 1000} kB gzipped")
    return html


def _outline(name: str) -> str:
    """A stand-in for another page, with the labels that links to it need."""
    title = Path(name).name.lstrip("0123456789-")
    text = ""
    if (path := ROOT / f"{name}.ipynb").exists():
        text = markup.prose(nbformat.read(path, as_version=4))
    lines = [f"(ch-{title})=\n# {title.replace('-', ' ').capitalize()}"]
    for label, _ in markup.equations(text):
        lines.append(f"$$ x $$ ({label})")
    for label in re.findall(r"^\(([\w-]+)\)=", text, re.MULTILINE):
        if label != f"ch-{title}":
            lines.append(f"({label})=\n## {label}")
    for kind, _, label in markup.BOX.findall(text):
        if label:
            lines.append(f":::{{{kind}}}\n:label: {label}\nx\n:::")
    return "\n\n".join(lines) + "\n"


def photograph(html: Path, out: Path, views: list[str]) -> None:
    """Save the page in tiles, as `out/VIEW-NN.png`, and print what went wrong on it."""
    with browser.chromium() as chromium:
        for view in views:
            width, theme = VIEWS[view]
            tab = chromium.new_page(
                viewport={"width": width, "height": TILE_HEIGHT},
                color_scheme=theme,
            )
            tab.on("pageerror", lambda error: print(f"script error: {error}"))
            browser.visit(tab, html)
            for problem in browser.problems(tab):
                print(f"{view}: {problem}")
            for old in out.glob(f"{view}-[0-9][0-9].png"):
                old.unlink()
            height = tab.evaluate("document.documentElement.scrollHeight")
            # Tiles overlap by more than the height of the sticky header.
            tops = range(0, height - OVERLAP, TILE_HEIGHT - OVERLAP)
            for i, top in enumerate(tops, 1):
                tab.evaluate("top => scrollTo({top, behavior: 'instant'})", top)
                tab.screenshot(path=out / f"{view}-{i:02}.png", animations="disabled")
            print(f"{out}/{view}-01.png to {view}-{len(tops):02}.png")
