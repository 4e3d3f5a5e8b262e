"""A Sphinx extension: small repairs to the pages, which also keep them offline."""

import re
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

CAPTION = re.compile(r"Figure \d+\.\d+\.")
PUNCTUATION = re.compile(r"[.,;:?!)]+")
MATHJAX = "tex-svg-full.js"


def setup(app: Sphinx) -> dict[str, Any]:
    app.config.mathjax_path = MATHJAX
    app.connect("doctree-read", mark_captions)
    app.connect("doctree-resolved", glue_punctuation)
    app.connect("html-page-context", mend_bibliography)
    app.connect("html-page-context", drop_thebe, priority=900)
    app.connect("build-finished", replace_scripts)
    return {"parallel_read_safe": True}


def mark_captions(app: Sphinx, doctree: nodes.document) -> None:
    """A paragraph that opens with a bold "Figure 5.1." is a caption."""
    for paragraph in doctree.findall(nodes.paragraph):
        lead = next((child for child in paragraph.children if child.astext()), None)
        if isinstance(lead, nodes.strong) and CAPTION.match(lead.astext()):
            paragraph["classes"].append("pg-caption")


def glue_punctuation(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """A browser would break the line between a formula and its comma or bracket."""
    for formula in list(doctree.findall(nodes.math)):
        siblings = formula.parent
        i = siblings.index(formula)
        after = siblings[i + 1] if i + 1 < len(siblings) else None
        if isinstance(after, nodes.Text) and (mark := PUNCTUATION.match(after)):
            glued = nodes.inline(
                "", "", formula, nodes.Text(mark[0]), classes=["pg-glued"]
            )
            siblings[i : i + 2] = [glued, nodes.Text(after[mark.end() :])]
        before = siblings[i - 1] if i else None
        if isinstance(before, nodes.Text) and before.endswith("("):
            parts = nodes.Text("("), siblings[i]
            glued = nodes.inline("", "", *parts, classes=["pg-glued"])
            siblings[i - 1 : i + 1] = [nodes.Text(before[:-1]), glued]


def mend_bibliography(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """A screen reader finds no items in the bibliography as docutils marks it."""
    if "body" in context:
        context["body"] = context["body"].replace('"doc-biblioentry"', '"listitem"')


def drop_thebe(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Jupyter Book adds Thebe's scripts even when Thebe is off, and they throw."""
    for kind in ("script_files", "css_files"):
        context[kind][:] = [
            asset
            for asset in context[kind]
            if "thebe" not in f"{asset.filename} {asset.attributes}".lower()
        ]


def replace_scripts(app: Sphinx, error: Exception | None) -> None:
    """Put MathJax in the site, where Sphinx would fetch it from a CDN."""
    if error is None and app.builder.format == "html":
        script = files("sphinx-mathjax-offline") / "static" / "mathjax" / MATHJAX
        shutil.copyfile(str(script), Path(app.outdir) / "_static" / MATHJAX)
        # This 0.5 MB script only redraws icons that the theme's font has drawn.
        (Path(app.outdir) / "_static/scripts/fontawesome.js").write_text("")
