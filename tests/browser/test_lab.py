"""A student's visit to a real chapter in real JupyterLab."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from pgcourse import markup
from pgcourse.book import extras, notebooks
from pgcourse.book.project import ROOT
from pgcourse.chapter import read_exercises
from pgcourse.equations import locate

CHAPTER = "chapters/05-reinforce.ipynb"
WRONG = "def returns(rewards, gamma):\n    return rewards"
SLIDER = """\
import matplotlib.pyplot as plt
import numpy as np
from pgcourse import slider

def draw(seed):
    fig, ax = plt.subplots()
    ax.plot(np.random.default_rng(seed).normal(size=(125, 100)).cumsum(axis=0))
    return fig

slider(draw, range(3), label="seed", alt="A hundred random walks.")"""
STOPWATCH = """(picture) => {
  let pressed;
  window.delays = [];
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  picture.onload = () => delays.push(Math.round(performance.now() - pressed));
}"""
expect.set_options(timeout=90_000)


@pytest.fixture
def lab(tmp_path):
    """The address of the chapter, whose code is now a wrong answer and a slider."""
    notebook = notebooks.read(ROOT / CHAPTER)
    exercise = next(e for e in read_exercises(notebook) if e.id == "ch5-returns")
    del notebook.cells[notebook.cells.index(exercise.parts["solution"]) + 1 :]
    notebook.cells[0].source += "\n\nNext comes {ref}`ch-baselines`."
    extras.add(notebook, ROOT / CHAPTER, None)
    exercise.parts["answer"].source = WRONG
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    kept = [new_code_cell(SLIDER), exercise.parts["answer"], exercise.parts["check"]]
    notebook.cells.append(kept[0])
    kept += [c for c in code if "exercise-imports" in c.metadata.get("tags", ())]
    notebook.cells = [c for c in notebook.cells if c in kept or c not in code]
    (tmp_path / "chapters").mkdir()
    nbformat.write(notebook, tmp_path / CHAPTER)

    token, home = secrets.token_hex(), tmp_path / "jupyter"
    folders = {
        f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    options = (
        "--no-browser --allow-root --ip=127.0.0.1 --port=0 "
        "--LabApp.expose_app_in_browser=True "
        "--LabApp.news_url=None --LabApp.extension_manager=readonly "
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    )
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options.split()],
        cwd=tmp_path,
        env=os.environ | folders | {"JUPYTER_TOKEN": token},
    )
    try:
        # The server writes this page once it listens.
        while not list(home.glob("jpserver-*-open.html")):
            assert server.poll() is None, "JupyterLab did not start"
            time.sleep(0.1)
        url = json.loads(next(home.glob("jpserver-*.json")).read_text())["url"]
        yield f"{url}lab/tree/{CHAPTER}?token={token}"
    finally:
        server.terminate()
        server.wait()


def test_a_chapter_renders_slides_and_checks(chromium, lab):
    tab = chromium.new_page(viewport={"width": 1280, "height": 900})
    tab.set_default_timeout(120_000)
    tab.goto(lab)
    text = tab.locator(".jp-Notebook .myst")
    expect(text.locator("details", has_text="Worked solution").first).to_be_attached()
    for label, _ in markup.equations(markup.prose(notebooks.read(ROOT / CHAPTER))):
        expect(text.locator(f"#{label}")).to_contain_text(f"({locate(label)})")
    expect(text.first).to_contain_text("Next comes Baselines.")
    expect(text.locator("#def-return")).to_contain_text("(4.1)")
    expect(text.locator("#alg-reinforce")).to_contain_text("Algorithm 5.1")
    expect(text.locator("#ch5-returns")).to_contain_text("Exercise 5.1")
    expect(
        text.locator("[title$='Not Found'], a[href='#'], .katex-error")
    ).to_have_count(0)
    solution = text.locator("details", has_text="Worked solution").first
    expect(solution).not_to_have_attribute("open", "")

    tab.evaluate("jupyterapp.shell.currentWidget.sessionContext.ready")
    tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    picture, handle = tab.locator("img.widget-image"), tab.locator(".noUi-handle")
    handle.scroll_into_view_if_needed()
    before = picture.screenshot()
    picture.evaluate(STOPWATCH)
    for i, key in enumerate(["ArrowRight", "ArrowLeft"] * 2 + ["ArrowRight"]):
        handle.press(key)
        tab.wait_for_function("i => delays.length > i", arg=i)
    print("ms from a key to the next picture:", tab.evaluate("delays"))
    assert picture.screenshot() != before

    verdict = tab.locator(".pg-verdict")
    expect(verdict).to_contain_text("Not right yet")
    link = verdict.get_by_role("link")
    link.click()
    expect(text.locator(link.get_attribute("href"))).to_be_in_viewport()
