"""Every page of the book, built from today's source and opened from its folder.

These share a file so that they share a worker and a build. The build leaves the
notebooks' outputs in its cache, where `make book` finds them.
"""

import functools
import gzip
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from pgcourse.book import browser, pdf
from pgcourse.book.project import ROOT, page_names

NAMES = page_names()
SITE = ROOT / "_build/html"
PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 900}
every_page = pytest.mark.parametrize("name", NAMES)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", autouse=True)
def build(chromium):
    command = [Path(sys.executable).with_name("jupyter-book"), "build", ROOT]
    options = ["--all", "-W", "--nitpick", "--keep-going"]
    result = subprocess.run(command + options, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture
def tab(chromium):
    """A tab that fails its test on a script error, or a failed or external request."""
    tab, faults = chromium.new_page(viewport=PHONE), []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("requestfailed", lambda request: faults.append(request.url))
    tab.route(re.compile("^(?!file:|data:)"), lambda route: route.abort())
    yield tab
    seen = list(faults)
    tab.close()
    assert seen == []


def file_at(url):
    return Path(unquote(urlsplit(url).path))


@functools.cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@functools.cache
def ids(path):
    return {tag["id"] for tag in parsed(path).select("[id]")}


def serious_faults(tab):
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    # MathJax's own markup is most of the page, and would slow axe down.
    tab.evaluate(
        "for (e of document.querySelectorAll('.MathJax > *')) e.textContent = ''"
    )
    options = {"preload": False, "resultTypes": ["violations"]}
    found = Axe().run(tab, "article.bd-article", options).response["violations"]
    return [
        (fault["id"], node["html"][:120], node["failureSummary"][-220:])
        for fault in found
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]


@every_page
def test_a_page_works(tab, name):
    loaded = set()
    tab.on("request", lambda request: loaded.add(request.url))
    browser.visit(tab, SITE / f"{name}.html")
    files = [file_at(url) for url in loaded if re.match("file:(?!.*tex-svg)", url)]
    weight = sum(len(gzip.compress(file.read_bytes(), 6)) for file in files)
    print(f"{name}: {weight // 1000} kB gzipped, MathJax aside")
    assert 1e4 < weight < 1e6

    for slider in tab.locator(".pg-slider").all():
        control, picture = slider.locator("input"), slider.locator("img")
        control.press("Home")
        first, place = picture.screenshot(), picture.bounding_box()
        control.press("ArrowRight")
        assert control.input_value() == "1"
        control.press("End")
        assert picture.screenshot() != first
        assert picture.bounding_box()["height"] == place["height"]
    if re.search(r"/\d\d-", name):
        assert tab.locator(".pg-slider").count()

    tab.add_style_tag(
        content="* { transition: none !important; animation: none !important }"
    )
    tab.evaluate(
        "for (e of document.querySelectorAll('article details')) e.open = true"
    )
    faults = []
    for size, theme in [(PHONE, "dark"), (DESKTOP, "light")]:
        tab.set_viewport_size(size)
        tab.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        faults += browser.problems(tab) + serious_faults(tab)
    assert not faults, "\n".join(map(str, faults))


@every_page
def test_internal_links_lead_somewhere(name):
    page, broken = SITE / f"{name}.html", []
    for tag in parsed(page).select("a[href], link[href], [src]"):
        url, fragment = urldefrag(
            urljoin(page.as_uri(), tag.get("href") or tag.get("src"))
        )
        if url.startswith("file:"):
            target = file_at(url)
            if not target.is_file() or (
                fragment and unquote(fragment) not in ids(target)
            ):
                broken.append(f"{url}#{fragment}")
    assert broken == []


def test_search_finds_a_chapter(tab):
    browser.visit(tab, SITE / "reference/glossary.html")
    tab.locator(".bd-header-article .search-button").click()
    tab.keyboard.type("corridor\n")
    expect(tab.locator("ul.search a[href*='05-reinforce']").first).to_be_visible()
    expect(tab.locator("#search-results")).to_contain_text("Search finished")


def test_references_land_on_their_targets(tab):
    for kind in ("04-multi-step-gradient.html#equation-", "glossary.html#term-"):
        browser.visit(tab, SITE / "chapters/05-reinforce.html")
        tab.locator(f"article a[href*='{kind}']").first.click()
        tab.wait_for_url(re.compile(kind))
        tab.evaluate("window.MathJax?.startup?.promise")
        expect(tab.locator(":target")).to_be_in_viewport()


def test_the_first_screen_plays(tab):
    browser.visit(tab, SITE / f"{NAMES[0]}.html")
    control = tab.locator(".pg-slider input").first
    expect(control).to_be_in_viewport(ratio=1)
    tab.get_by_role("button", name="Play").first.press("Enter")
    expect(control).not_to_have_value("0")


def test_a_long_equation_scrolls_by_keyboard(tab):
    tab.set_viewport_size({"width": 240, "height": 800})
    browser.visit(tab, SITE / "chapters/04-multi-step-gradient.html")
    box = tab.locator("div.math mjx-container.pg-scrolls:visible").first
    box.press("ArrowRight")
    tab.wait_for_function("box => box.scrollLeft > 0", arg=box.element_handle())


def test_the_printed_book_keeps_its_links_and_moves_its_answers(tmp_path):
    joined = BeautifulSoup(pdf.join(SITE, NAMES, "Title"), "html.parser")
    targets = {f"#{tag['id']}" for tag in joined.select("[id]")}
    assert {link["href"] for link in joined.select("a[href^='#']")} <= targets
    folds = [
        fold.get_text().strip()
        for name in NAMES
        for fold in parsed(SITE / f"{name}.html").select(".sd-summary-text")
    ]
    assert len(joined.select("#solutions h2")) == folds.count("Worked solution") > 0
    assert len(joined.select("#hints .pg-answer")) == sum("Hint" in f for f in folds)
    assert not joined.select("details:not([open])")

    # Playwright cannot be started twice in a thread.
    code = (
        "import sys; from pathlib import Path; from pgcourse.book import pdf; "
        "pdf.write(Path(sys.argv[1]), sys.argv[3:], 'Title', Path(sys.argv[2]))"
    )
    out = tmp_path / "book.pdf"
    subprocess.run([sys.executable, "-c", code, SITE, out, NAMES[1]], check=True)
    assert len(re.findall(rb"/Type /Page\b", out.read_bytes())) > 2
