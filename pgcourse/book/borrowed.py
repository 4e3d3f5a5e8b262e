"""Cells that repeat what a chapter cites from other pages.

JupyterLab resolves a reference only inside its own notebook. With these cells, another
chapter's equation or a word of the glossary is a link there too, with a preview.
"""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import nbformat
import pybtex.database
from nbformat import NotebookNode
from pybtex.style.formatting.plain import Style

from pgcourse import markup
from pgcourse.assignment.markdown import ROLE, Book

CITATION = re.compile(r"\{(cite:[pt])\}`([^`]+)`")
SPELLED_OUT = re.compile(r"\{ref\}`[^`<]+<(cite:[pt]):([^>]+)>`")
QUOTED_LABEL = re.compile(r'"((?:eq|def)-[\w-]+)"')
GLOSSARY_ENTRY = re.compile(r"(?m)^((?:\w.*\n)+)((?:  .*\n)+)")

# To MyST the lines with % are comments. Viewers without MyST fold the cell by them.
FOLDED = """\
% <details><summary>Cited from other pages</summary>

::::{{dropdown}} Cited from other pages
{}
::::

% </details>"""
LINKED = "**The checks below may refer to these.**\n\n{}"


def as_citations(text: str) -> str:
    """Undo the spelling out of citations by `resolve`."""
    return SPELLED_OUT.sub(lambda m: f"{{{m[1]}}}`{m[2].replace('+', ',')}`", text)


def resolve(notebook: NotebookNode, path: Path) -> tuple[str, str]:
    """Spell out the notebook's citations, and return the text of two cells.

    One is folded. The other holds the equations that a check's verdict may link to,
    since such a link cannot open a fold. A cell with nothing to hold has no text.
    """
    book, root = Book([path]), path.resolve().parents[1]
    _spell_out_citations(notebook, book)
    cited = [
        (role, target.rpartition("<")[2].rstrip(">"))
        for role, target in ROLE.findall(markup.prose(notebook))
    ]
    labels = {target for role, target in cited if role != "term"}
    terms = {" ".join(t.lower().split()) for role, t in cited if role == "term"}
    checked = _labels_in_checks(root, path)

    pages = sorted([*root.glob("chapters/*.ipynb"), *root.glob("reference/*.md")])
    targets = [t for page in pages if page.name != path.name for t in _targets(page)]
    folded = [text for label, text in targets if label in labels - checked]
    if terms:
        folded.append(_glossary(root, terms, book))
    if citations := sorted(label for label in labels if label.startswith("cite:")):
        folded += _works(root, citations)
    linked = [text for label, text in targets if label in checked]
    return _cell(FOLDED, folded), _cell(LINKED, linked)


def _spell_out_citations(notebook: NotebookNode, book: Book) -> None:
    """Write each citation as a link in words: JupyterLab reads no bibliography."""

    def spell_out(match: re.Match[str]) -> str:
        keys = "+".join(key.strip() for key in match[2].split(","))
        return f"{{ref}}`{_plain(match[0], book)} <{match[1]}:{keys}>`"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = CITATION.sub(spell_out, cell.source)


def _cell(template: str, parts: list[str]) -> str:
    return template.format("\n\n".join(parts)) if parts else ""


def _plain(text: str, book: Book) -> str:
    return book.plain(text, lambda label: False)


def _labels_in_checks(root: Path, chapter: Path) -> set[str]:
    """The equations that the chapter's module of exercises names, if it has one."""
    module = root / f"pgcourse/exercises/ch{chapter.name[:2]}.py"
    source = module.read_text("utf-8") if module.exists() else ""
    return set(QUOTED_LABEL.findall(source))


def _glossary(root: Path, terms: set[str], book: Book) -> str:
    glossary = (root / "reference/glossary.md").read_text("utf-8")
    entries = [
        f"{name}\n: {_plain(textwrap.dedent(meaning), book)}"
        for names, meaning in GLOSSARY_ENTRY.findall(glossary)
        for name in names.splitlines()
        if name.lower() in terms
    ]
    return ":::{glossary}\n" + "\n\n".join(entries) + "\n:::"


def _works(root: Path, citations: list[str]) -> Iterator[str]:
    """A paragraph for each spelled-out citation, such as "cite:p:one+other"."""
    works = pybtex.database.parse_file(root / "reference/references.bib").entries
    for label in citations:
        keys = label.split(":", 2)[2].split("+")
        if unknown := [key for key in keys if key not in works]:
            raise ValueError(f"{unknown[0]} is not in reference/references.bib")
        texts = [Style().format_entry(key, works[key]).text for key in keys]
        yield f"({label})=\n" + " ".join(text.render_as("text") for text in texts)


def _targets(page: Path) -> Iterator[tuple[str, str]]:
    """Each label of `page`, with Markdown that stands in for what it labels."""
    address = f"../{page.parent.name}/{page.name}"
    if page.suffix == ".md":
        for label, title in markup.HEADING.findall(page.read_text("utf-8")):
            yield label, _box("seealso", title, label, f"[the page]({address})")
        return
    text, chapter = markup.prose(nbformat.read(page, 4)), int(page.name[:2])
    link = f"[chapter {chapter}]({page.name})"
    for label, title in markup.HEADING.findall(text):
        yield label, _box("seealso", title, label, link)
    for i, (label, tex) in enumerate(markup.equations(text), start=1):
        options = f":label: {label}\n:enumerator: {chapter}.{i}"
        yield label, f"From {link}:\n\n:::{{math}}\n{options}\n{tex.strip()}\n:::"
    counts: Counter[str] = Counter()
    for kind, title, label in markup.BOX.findall(text):
        counts[kind] += 1
        number = f":enumerator: {chapter}.{counts[kind]}\n"
        yield label, _box(kind, title, label, link, number)


def _box(kind: str, title: str, label: str, link: str, option: str = "") -> str:
    return f":::{{{kind}}} {title}\n:label: {label}\n{option}See {link}.\n:::"
