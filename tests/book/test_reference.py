"""The reference pages describe the library as it is."""

import doctest
import functools
import inspect
import re

import numpy as np
import pytest

import pgcourse
import pgutils as pg
from pgcourse.book.project import ROOT

API = (ROOT / "reference/api.md").read_text(encoding="utf-8")
SUMMARY = (ROOT / "reference/summary.md").read_text(encoding="utf-8")
NAME = r"(?:pg|pgcourse)(?:\.\w+)+"
# These have no underscore only because the library's own modules share them.
INTERNAL = {
    "pg.estimators.Estimator",
    "pg.estimators.Steps",
}


def resolve(name):
    package, *path = name.split(".")
    return functools.reduce(getattr, path, {"pg": pg, "pgcourse": pgcourse}[package])


def signature(thing):
    """As the page prints it: with no types, and no self."""
    parameters = inspect.signature(thing).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"')


def public_names():
    def defined_in(owner, home):
        for name, thing in vars(resolve(owner)).items():
            if name[0] != "_" and getattr(thing, "__module__", "").startswith(home):
                yield f"{owner}.{name}"

    yield from (f"pgcourse.{name}" for name in pgcourse.__all__)
    yield from ("pg.COLOURS", *defined_in("pg", "pgutils"))
    for module in ("estimators", "exact", "language", "natural", "rules"):
        yield from defined_in(f"pg.{module}", f"pgutils.{module}")
    yield from defined_in("pg.language.TextTask", "pgutils")


def test_every_public_name_is_described():
    assert set(public_names()) - set(re.findall(f"`({NAME})", API)) == INTERNAL


@pytest.mark.parametrize("result", [pg.Run, pg.PPORun])
def test_every_part_of_a_result_is_described(result):
    parts = {
        name for name in [*vars(result), *result.__annotations__] if name[0] != "_"
    }
    described = re.findall(rf"`(?:pg\.{result.__name__}\.)?(\w+)[`(]", API)
    assert parts - set(described) == set()


def test_printed_signatures_are_the_real_ones():
    printed = dict(re.findall(rf"^`({NAME})(\(.*\))`$", API, re.MULTILINE))
    assert len(printed) == API.count("\n: ")
    assert printed == {name: signature(resolve(name)) for name in printed}


@pytest.mark.parametrize("page", [API, SUMMARY], ids=["api", "summary"])
def test_every_name_in_code_exists(page):
    assert [resolve(name) for name in re.findall(f"`({NAME})", page)]


def test_the_summary_names_every_learner_and_policy():
    homes = ("pgutils.learners", "pgutils.policies")
    names = {n for n in public_names() if getattr(resolve(n), "__module__", 0) in homes}
    assert names and names - set(re.findall(f"`({NAME})", SUMMARY)) == set()


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Only a notebook can display a listing or a slider.
    shown = []
    for module in ("listing", "sliders"):
        monkeypatch.setattr(
            f"pgcourse.{module}.display", lambda x, **_: shown.append(x)
        )
    text = API.replace("```\n", "\n")  # a blank line ends an example's output
    examples = doctest.DocTestParser().get_doctest(text, {}, "api", "api.md", 0)
    result = doctest.DocTestRunner().run(examples)
    assert (result.failed, result.attempted) == (0, API.count(">>> "))
    assert len(shown) == 2


def test_the_welcome_page_quotes_a_real_verdict():
    verdict = pgcourse.check("ch5-returns", lambda r, gamma: np.cumsum(r[::-1])[::-1])
    welcome = (ROOT / "chapters/00-welcome.ipynb").read_text(encoding="utf-8")
    assert f"> **✗ Not right yet.** {verdict.message}\\n" in welcome
