"""The conventions of docs/writing.md. Each rule yields a message for each breach."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode

from pgcourse.markup import equations, prose

CAPTION = re.compile(r"\*\*Figure (\d+\.\d+)\.\*\*\s+\S")
MACHINE_PATH = re.compile(
    r"(?<![\w./])/(?:home|Users|root|tmp|work|usr|opt|var)/|site-packages|\b[A-Z]:\\Users"
)


def marked_labels(code: str) -> set[str]:
    """The labels that a test module names in `pytest.mark.equation(...)`."""
    return {
        ast.literal_eval(argument)
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).endswith("mark.equation")
        for argument in node.args
    }


def labels(path: Path, notebook: NotebookNode) -> Iterator[str]:
    text = prose(notebook)
    target = f"(ch-{path.stem.partition('-')[2]})="
    if not re.search(rf"^{re.escape(target)}\s+# ", text, re.MULTILINE):
        yield f"the title needs {target} above it"
    if re.search(r"(?:```|:::)\{math\}", text):
        yield "write display mathematics between $$, where the tests can find it"
    for label, tex in equations(text):
        if not label.startswith(("eq-", "def-")):
            yield f"{label} must start with eq- or def-"
        elif label.startswith("def-") and r"\doteq" not in tex:
            yield rf"{label} has no \doteq, so it is a claim: label it eq- and test it"


def outputs(path: Path, notebook: NotebookNode) -> Iterator[str]:
    """nbval passes a cell that was never run, so that has to be ruled out here."""
    cells = [c for c in notebook.cells if c.cell_type == "code" and c.source.strip()]
    if [c.execution_count for c in cells] != list(range(1, len(cells) + 1)):
        yield "the cells were not run once each, in order: refresh the notebook"
    if not any(cell.outputs for cell in cells):
        yield "there are no outputs"
    if extra := set(notebook.metadata) - {"kernelspec", "language_info"}:
        yield f"leftover metadata {sorted(extra)}: refresh the notebook"
    for cell in cells:
        where = f"cell {cell.execution_count}"
        tags = " ".join(cell.metadata.get("tags", []))
        if re.search(r"nbval[-_](skip|ignore)", f"{tags} {cell.source}", re.IGNORECASE):
            yield f"{where} opts out of nbval"
        for output in cell.outputs:
            if output.output_type == "error" or output.get("name") == "stderr":
                yield f"{where} has an error or writes to stderr"
            if any("widget" in kind for kind in output.get("data", {})):
                yield f"{where} holds a dead widget: refresh the notebook"
    if found := MACHINE_PATH.search(str(notebook)):
        yield f"a path of one machine appears: {found[0]}"


def figures(path: Path, notebook: NotebookNode) -> Iterator[str]:
    chapter = int(path.stem.partition("-")[0])
    count = sliders = 0
    for cell, after in zip(notebook.cells, [*notebook.cells[1:], None], strict=True):
        bundles = [output.get("data", {}) for output in cell.get("outputs", [])]
        images = [b for b in bundles if any(kind.startswith("image/") for kind in b)]
        if not images:
            continue
        count += 1
        number = f"{chapter}.{count}"
        if len(images) > 1 or "image/svg+xml" not in images[0]:
            yield f"the cell of Figure {number} must draw one figure, as SVG"
        if images[0].get("text/plain", "").startswith("<Slider"):
            sliders += 1  # slider() itself insists on alt text
        elif (
            not cell.metadata.get("mystnb", {}).get("image", {}).get("alt", "").strip()
        ):
            yield f"Figure {number} has no alt text"
        caption = CAPTION.match(after.source.lstrip()) if after else None
        if not caption or caption[1] != number:
            yield f"the cell after Figure {number} must open with **Figure {number}.**"
    if len(re.findall(f"(?m)^{CAPTION.pattern}", prose(notebook))) > count:
        yield "there are more captions than figures"
    if chapter and not sliders:
        yield "the chapter has no slider"


RULES = [labels, outputs, figures]
