import shutil

import pytest

from pgcourse.book.project import ROOT


@pytest.fixture(scope="module")
def empty_book(tmp_path_factory):
    """A folder with the real configuration and no pages, shared by a module's tests."""
    root = tmp_path_factory.mktemp("book")
    shutil.copy(ROOT / "_config.yml", root)
    shutil.copytree(ROOT / "_static", root / "_static")
    (root / "chapters").mkdir()
    (root / "reference").mkdir()
    (root / "reference/references.bib").touch()
    return root
