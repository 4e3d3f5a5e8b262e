"""What a check concluded, and how it reads as text and as HTML."""

import html
import re
from dataclasses import dataclass

from ..equations import locate

HEADINGS = {
    "correct": ("✓", "Correct"),
    "partial": ("◐", "Nearly there"),
    "wrong": ("✗", "Not right yet"),
    "error": ("✗", "Your code did not finish"),
    "review": ("?", "Not your own version yet"),
    "unattempted": ("○", "Not attempted yet"),
    "unknown": ("?", "No such exercise"),
}
CREDIT = {"correct": 1.0, "partial": 0.5}


@dataclass(frozen=True, repr=False)
class Verdict:
    """True only when correct. In `message`, `backticks` mark code."""

    status: str  # a key of HEADINGS
    message: str = ""
    mistake: str | None = None  # a short name, the same for all who make it
    equation: str | None = None  # the label of the equation to look at
    detail: str = ""  # a failing input, or the student's own line

    @property
    def credit(self) -> float:
        """The share of the points earned."""
        return CREDIT.get(self.status, 0.0)

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __repr__(self) -> str:
        lines = ["{} {}. {}".format(*HEADINGS[self.status], self.message).strip()]
        if self.equation:
            lines.append(f"See equation ({locate(self.equation)}).")
        return "\n".join([*lines, *("    " + x for x in self.detail.splitlines())])

    def html(self, linked: bool = True) -> str:
        """A self-contained box. Only a chapter has the equations that it links to."""
        mark, heading = HEADINGS[self.status]
        text = as_html(self.message)
        if self.equation:
            name = f"equation ({locate(self.equation)})"
            link = f'<a href="#{self.equation}">{name}</a>'
            text += f" See {link}." if linked else f" See {name} of the book."
        if self.detail:
            text += (
                f'<pre style="white-space:pre-wrap">{html.escape(self.detail)}</pre>'
            )
        colour = {"✓": "#009E73", "✗": "#D55E00", "○": "#888888"}.get(mark, "#E69F00")
        return (
            f'<div class="pg-verdict" style="border-left:4px solid {colour};'
            f'padding:0.4em 0.8em"><strong>{mark} {heading}.</strong> {text}</div>'
        )

    def _ipython_display_(self) -> None:
        """`check` has shown it already, which lets it stand in an `if` too."""


def as_html(message: str) -> str:
    """`message` escaped, with what stands in backticks set as code."""
    return re.sub("`(.+?)`", r"<code>\1</code>", html.escape(message))
