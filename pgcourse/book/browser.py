"""Open the book's pages in Chromium."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

NO_BROWSER = "Chromium or Google Chrome is needed on PATH, and neither is there"

_PROBLEMS = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const text = (e) => e.closest("mjx-container").textContent.slice(0, 60);
  return [
    ...all("[data-mjx-error]").map((e) => "bad TeX: " + e.dataset.mjxError),
    ...all("[data-mml-node=mtext][fill=red]").map((e) => "unknown macro: " + text(e)),
    ...all(".math")
      .filter((e) => !e.querySelector("mjx-container"))
      .map((e) => "not typeset: " + e.textContent.slice(0, 60)),
    ...(innerWidth > 1000 ? all("div.math mjx-container") : [])
      .filter((e) => e.scrollWidth > e.clientWidth + 2)
      .map((e) => "equation too wide: " + (e.parentElement.id || text(e))),
    ...(document.documentElement.scrollWidth > innerWidth ? ["scrolls sideways"] : []),
  ];
}"""


def executable() -> str | None:
    names = ["chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    path = executable()
    if not path:
        raise ValueError(NO_BROWSER)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def visit(tab: Page, html: Path) -> None:
    """Open a page from its folder, and wait for its mathematics."""
    tab.goto(html.resolve().as_uri(), timeout=300_000)
    tab.evaluate("window.MathJax?.startup?.promise")


def problems(tab: Page) -> list[str]:
    """What is wrong with the mathematics and the width of the open page."""
    return list(tab.evaluate(_PROBLEMS))
