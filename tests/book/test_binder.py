from pgcourse.book import binder
from pgcourse.book.project import ROOT


def test_binder_installs_the_locked_versions():
    saved = (ROOT / ".binder/requirements.txt").read_text()
    assert saved == binder.requirements(), "run `make binder`"
    _, *pins, course = saved.splitlines()
    assert course == "."
    assert all("==" in pin for pin in pins)
    assert {"numba", "jupyterlab-myst"} <= {pin.split("==")[0] for pin in pins}
