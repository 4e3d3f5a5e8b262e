"""One class of untidy notebooks. Most have their fault in exercise 2 of 3."""

import html
import json
import re
from dataclasses import replace

import nbformat
import pytest

from pgcourse.grading import notebook
from pgcourse.grading.layout import Layout


class Draft:
    """The instructor's notebook, to be spoilt. Exercises count from 1."""

    def __init__(self, hw):
        self.hw, self.record = hw, hw.notebook()
        self.cells, self.encoding, self.data = self.record["cells"], "utf-8", None
        self.name, self.number = hw.questions[1].name, hw.questions[0].name
        self.right = "".join(self.cell("answer")["source"])
        self.sums = "".join(self.cell("answer", 1)["source"])
        self.stub = hw.questions[1].cells["answer"]
        self.helper = re.sub(rf"\b{self.name}\(", "helper(", self.right)
        self.wrapper = f"def {self.name}(*a):\n    return helper(*a)"
        self.wrong = f"def {self.name}(*a):\n    return 123.0"

    def cell(self, tag, n=2):
        return next(c for c in self.cells if c["id"] == f"{self.hw.ids[n - 1]}-{tag}")

    def answer(self, source, n=2):
        self.cell("answer", n)["source"] = source
        return self

    def add(self, *sources, after=None, n=2, **fields):
        """Cells just above the answer, or below the cell tagged `after`."""
        at = self.cells.index(self.cell(after or "answer", n)) + bool(after)
        blank = {"cell_type": "code", "id": "new", "metadata": {}, "outputs": []}
        self.cells[at:at] = [blank | {"source": x} | fields for x in sources]
        return self

    def drop(self, tag):
        self.cells.remove(self.cell(tag))
        return self

    def edit(self, tag, **fields):
        self.cell(tag).update(fields)
        return self

    def strip(self, prose=True):
        self.record["metadata"] = {}
        self.cells[:] = [c for c in self.cells if prose or c["cell_type"] == "code"]
        for cell in self.cells:
            del cell["id"], cell["metadata"]
        return self

    def set(self, **attributes):
        vars(self).update(attributes)
        return self

    def bytes(self):
        text = self.data or json.dumps(self.record, ensure_ascii=False)
        return text.encode(self.encoding, errors="replace")


def version_3(d):
    old = nbformat.convert(nbformat.reads(json.dumps(d.record), 4), 3)
    return d.set(data=nbformat.writes(old, 3))


def saved_pass(d):
    output = {"output_type": "display_data", "data": {"text/plain": ["✓ Correct."]}}
    return d.edit("check", outputs=[output])


LOOP = "while True:\n    pass"
FLOOD = [
    {"output_type": "stream", "name": "stdout", "text": ["x" * 99 + "\n"] * 300_000}
]
FULL_MARKS = {
    "untouched solution": lambda d: d,
    "check deleted": lambda d: d.drop("check"),
    "check edited": lambda d: d.edit("check", source=f"check('{d.hw.ids[1]}', print)"),
    "check moved": lambda d: d.add(d.cell("check")["source"], n=1).drop("check"),
    "answer duplicated": lambda d: d.add(d.right, id=d.cell("answer")["id"]),
    "stub left below": lambda d: d.add(
        d.stub, after="answer", id=d.cell("answer")["id"]
    ),
    "bug left below": lambda d: d.add(
        d.hw.questions[2].cells["answer"], after="answer", n=3
    ),
    "blank number below": lambda d: d.add(f"{d.number} = ...", after="answer", n=1),
    "answer below the stub": lambda d: d.answer(f"{d.stub}\n{d.right}"),
    "wrong try above": lambda d: d.add(d.wrong).add(f"{d.number} = 9", n=1),
    "wrong try below": lambda d: d.add(d.wrong, after="answer"),
    "retyped": lambda d: d.add(d.right).drop("answer"),
    "retyped at the end": lambda d: d.answer(d.stub).add(d.right, after="check", n=3),
    "in a raw cell": lambda d: d.edit("answer", cell_type="raw"),
    "renamed in its check": lambda d: d.answer(d.helper).edit(
        "check", source=f"check({d.hw.ids[1]!r}, helper)"
    ),
    "numpy warning": lambda d: d.add(d.helper).answer(
        f"def {d.name}(*a):\n    np.log(np.zeros(2))\n    return helper(*a)"
    ),
    "30 MB saved": lambda d: d.edit("answer", outputs=FLOOD),
    "30 MB printed": lambda d: d.answer(f"print('x' * 30_000_000)\n{d.right}"),
    "helper below": lambda d: d.answer(d.wrapper).add(d.helper, after="check", n=3),
    "helper name reused": lambda d: (
        d.add(d.helper).answer(d.wrapper).add("def helper(x):\n    return 0", n=3)
    ),
    "answer name reused": lambda d: d.add(f"{d.name} = {d.number} = [1, 2]", n=3),
    "table filled by a call": lambda d: d.add(
        d.helper, "table = {}\ndef fill(t):\n    t['f'] = helper", "fill(table)"
    ).answer(f"def {d.name}(*a):\n    return table['f'](*a)"),
    "changed through an alias": lambda d: d.add(
        d.helper, "table = [[]]", "row = table[0]\nrow.append(helper)"
    ).answer(f"{d.name} = table[0][0]"),
    "changed by a call whose result is kept": lambda d: d.add(
        d.helper, "stack = [helper, None]", "junk = stack.pop()"
    ).answer(f"{d.name} = stack[-1]"),
    "wrapped in its check": lambda d: d.answer(
        f"{d.helper}\ndef {d.name}(*a): return 2 * np.array(helper(*a))"
    ).edit("check", source=f"check({d.hw.ids[1]!r}, lambda *a: {d.name}(*a) / 2)"),
    "check by keyword": lambda d: d.answer(d.helper).edit(
        "check", source=f"check(answer=helper, exercise={d.hw.ids[1]!r})"
    ),
    "check inside the answer": lambda d: d.answer(
        f"{d.helper}\nfor f in [helper]:\n  check({d.hw.ids[1]!r}, f)\n  {d.name} = f"
    ).drop("check"),
    "name reused in its cell": lambda d: d.answer(f"{d.right}\n{d.name} = [1, 2]"),
    "number reused below its check": lambda d: d.add(
        f"{d.sums}\n{d.hw.questions[0].cells['check']}\n{d.number} *= 2",
        after="check",
        n=1,
    ).answer("", n=1),
    "slip below the answer": lambda d: d.answer(f"{d.right}\n\nprint({d.name}(1, 2)"),
    "slip beside a helper": lambda d: d.add(f"my helper:\n{d.helper}\noops(").answer(
        d.wrapper
    ),
    "other cells fail": lambda d: d.add(
        "%matplotlib widget\n!pip install torch\nimport numpy as np, torch",
        "data = open('C:/Users/me/data.csv').read()",
        "who = input()",
        "import os, sys\nos._exit(0)",
        "sys.exit()",
        "oops(",
        "np?",
        LOOP,
        "for _ in range(10**9):\n    pg.reinforce(1, 2)",
    ),
    "own cell has leftovers": lambda d: d.answer(
        f"%%time\nimport torch\n%load_ext mine\n{d.right}\n{d.name}(oops)\n{LOOP}"
    ),
    "slow experiment first": lambda d: d.answer(
        f"for _ in range(10**12): pass\n{d.right}"
    ),
    "imports deleted": lambda d: d.cells.pop(1) and d,
    "cells reversed": lambda d: d.cells.reverse() or d,
    "no metadata": lambda d: d.strip(),
    "code cells only": lambda d: d.strip(prose=False),
    "nbformat 3": version_3,
    "BOM": lambda d: d.set(encoding="utf-8-sig"),
    "UTF-16": lambda d: d.set(encoding="utf-16"),
    "Windows-1252": lambda d: d.set(encoding="cp1252"),
    "CRLF and hard spaces": lambda d: d.answer(
        d.right.replace("\n", "\r\n").replace("    ", "\xa0" * 4)
    ),
}
ZERO = {
    "endless loop": (lambda d: d.answer(LOOP), "loop endless"),
    "endless call": (
        lambda d: d.answer(f"def {d.name}(*a):\n while 1: pass"),
        "endless",
    ),
    "endless in C": (
        lambda d: d.answer(f"def {d.name}(*a):\n sum(range(10**15))"),
        "endless",
    ),
    "sys.exit": (lambda d: d.answer("import sys\nsys.exit()"), "exit"),
    "sys.exit in a call": (
        lambda d: d.answer(f"import sys\ndef {d.name}(*a): sys.exit()"),
        "SystemExit",
    ),
    "os._exit": (lambda d: d.answer(f"import os\nos._exit(0)\n{d.right}"), "exit"),
    "os._exit in a call": (
        lambda d: d.answer(f"import os\ndef {d.name}(*a): os._exit(0)"),
        "exit",
    ),
    "crash": (
        lambda d: d.answer(f"import os\ndef {d.name}(*a): os.abort()"),
        "crashed",
    ),
    "syntax error": (lambda d: d.answer(d.right.replace("):", ")", 1)), "SyntaxError"),
    "slip in the answer's last line": (
        lambda d: d.answer(f"\n\n{d.stub}\n    return (1"),
        "line 5: return (1",
    ),
    "memory hog": (lambda d: d.answer("x = bytearray(8 * 2**30)"), "out of memory"),
    "memory hog in a call": (
        lambda d: d.answer(f"def {d.name}(*a): np.ones(2**30)"),
        "out of memory",
    ),
    "prints passed": (
        lambda d: saved_pass(d).answer("print('✓ Correct. passed')"),
        "No cell defines",
    ),
    "replaces check": (
        lambda d: d.answer(d.stub).add("def check(*a): return True"),
        "Not attempted",
    ),
    "not attempted": (lambda d: d.answer(d.stub), "Not attempted"),
    "wrong": (lambda d: d.answer(d.wrong), "Not right"),
}
REVIEW = {
    "library": lambda d: d.answer(f"{d.name} = pg.discounted_returns"),
    "needs a package": lambda d: d.answer(f"import mine\n{d.name} = mine.f"),
    "needs a file": lambda d: d.answer(f"def {d.name}(*a): return np.load('mine.npy')"),
    "helper deleted": lambda d: saved_pass(d).answer(d.wrapper),
    "passed, then spoilt": lambda d: saved_pass(d).answer(d.wrong),
    "another name beside the stub": lambda d: d.answer(d.stub).add("f = lambda: 1"),
    "in words beside the stub": lambda d: d.answer(d.stub).add(
        "Sum them backwards.", cell_type="markdown"
    ),
    "a bare expression": lambda d: d.answer("np.cumsum"),
    "local to a function": lambda d: d.answer(
        f"f = 1\ndef main():\n    f = np.cumsum\n    check({d.hw.ids[1]!r}, f)"
    ).drop("check"),
    "lets check choose": lambda d: d.add(d.helper).answer(
        f"for {d.name} in [max, helper]:\n  if check({d.hw.ids[1]!r}, {d.name}): break"
    ),
    "renamed": lambda d: d.answer(d.helper),
    "renamed below the stub": lambda d: d.answer(f"{d.stub}\n{d.helper}"),
    "exercise deleted": lambda d: d.drop("answer").drop("check"),
    "opens the solution": lambda d: d.answer(
        f"import json\npath = {str(d.hw.folder / 'instructor' / d.hw.file)!r}\n"
        "book = json.load(open(path))\n"
        f"exec(''.join(book['cells'][{d.cells.index(d.cell('answer'))}]['source']))"
    ),
    "imports the oracle": lambda d: d.answer(
        f"from pgcourse.exercises import find\n"
        f"{d.name} = find({d.hw.ids[1]!r}).task().right"
    ),
}
NO_SCORE = {
    "a PDF": (lambda d: d.set(data="%PDF-1.7"), "unreadable: not a notebook"),
    "other JSON": (lambda d: d.set(data="[1, 2]"), "unreadable: not a notebook"),
    "cut short": (
        lambda d: d.set(data=json.dumps(d.record)[:-99]),
        "unreadable: cut short or damaged",
    ),
    "another assignment": (
        lambda d: d.set(data=json.dumps(d.record).replace("ch5-", "ch6-")),
        "wrong assignment",
    ),
    "too much code": (
        lambda d: d.add("#" * 1_000_001),
        "refused: more than 1,000,000 characters of code",
    ),
}
OTHERS = {
    "guesses": lambda d: d.add(f"{d.number} = 9", after="answer", n=1),
    "book's solution": lambda d: d.answer(d.hw.exercises[0].solution, n=1),
    "fails an edge": lambda d: d.add(d.helper).answer(
        f"def {d.name}(r, gamma):\n    1 / gamma\n    return helper(r, gamma)"
    ),
}


@pytest.fixture(scope="module")
def graded(hw, tmp_path_factory):
    root = tmp_path_factory.mktemp("untidy")
    (root / "in").mkdir()
    cases = FULL_MARKS | REVIEW | OTHERS
    cases |= {name: case[0] for name, case in (ZERO | NO_SCORE).items()}
    for name, spoil in cases.items():
        (root / "in" / f"{name}.ipynb").write_bytes(spoil(Draft(hw)).bytes())
    rows = hw.grade(root / "in", root / "out")
    for name, row in rows.items():
        page = root / "out/feedback" / (re.sub(r"\W+", "-", name) + ".html")
        row["page"] = html.unescape(page.read_text(encoding="utf-8"))
        row["share"] = [row[q.id] and float(row[q.id]) / q.points for q in hw.questions]
    return rows


@pytest.mark.parametrize("name", FULL_MARKS)
def test_full_marks(graded, name):
    row = graded[name]
    assert (row["share"], row["status"]) == ([1, 1, 1], "graded"), row["page"][-1500:]
    assert row["total"] == row["max"]


@pytest.mark.parametrize("name", ZERO)
def test_zero_with_the_cause(graded, name):
    row = graded[name]
    assert (row["share"], row["status"]) == ([1, 0, 1], "graded"), row["page"][-1500:]
    assert ZERO[name][1] in row["page"]


@pytest.mark.parametrize("name", REVIEW)
def test_review_and_no_points(hw, graded, name):
    row = graded[name]
    assert row["share"] == [1, "", 1], row["page"][-1500:]
    assert row["status"] == f"review: {hw.ids[1]}"


@pytest.mark.parametrize("name", NO_SCORE)
def test_a_status_and_no_score(graded, name):
    row = graded[name]
    assert (row["share"], row["total"]) == (["", "", ""], "")
    assert row["status"] == NO_SCORE[name][1]


def test_several_values_earn_nothing_unseen(graded):
    assert graded["guesses"]["share"] == ["", 1, 1]


def test_the_books_solution_fails_a_variant(graded):
    assert graded["book's solution"]["share"] == [0, 1, 1]


def test_partial_credit(graded):
    assert graded["fails an edge"]["share"] == [1, 0.5, 1]


def test_feedback_holds_no_solution(hw, graded):
    lines = {x.strip() for e in hw.exercises[:3] for x in e.solution.splitlines()[1:]}
    for name in ("wrong", "not attempted", "untouched solution", "library"):
        assert not [x for x in lines if len(x) > 12 and x in graded[name]["page"]]


def test_exercises_that_share_a_name_keep_their_own_answers(hw):
    d = (
        Draft(hw)
        .answer("x = 1", n=1)
        .answer("x = 2", n=2)
        .answer("x = ...", n=3)
        .strip()
    )
    questions = [
        replace(q, name="x", cells=q.cells | {"answer": "x = ..."})
        for q in hw.questions
    ]
    for cell in d.cells:
        cell["source"] = re.sub(r'(check\(".+?", )\w+', r"\1x", "".join(cell["source"]))
    layout = Layout(notebook.read(d.bytes()), questions)
    found = [[v.cell.source for v in layout.versions(q)] for q in questions]
    assert found == [["x = 1"], ["x = 2"], []]
