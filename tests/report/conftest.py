import shutil

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from nnlib.analysis import analyse
from nnlib.common.records import Links
from nnlib.report import draw_study
from tests.analysis.synthetic import EVERY_SHAPE


@pytest.fixture(scope="session")
def report_of(shared_folder):
    """The path of a made-up study's report, drawn once."""
    (folder := shared_folder / "reports").mkdir(exist_ok=True)

    def report(shape):
        path = folder / f"{shape}.html"
        with FileLock(shared_folder / f"{shape}.lock"):
            if not path.exists():
                record = EVERY_SHAPE[shape]()
                runs = {f"trial-{n}": f"http://127.0.0.1:5000/#/runs/run{n}" for n in record.trials["trial"]}
                links = Links("id", "http://127.0.0.1:5000/#/runs/id", "", runs)
                draw_study(record, analyse(record)).write(path, links)
        return path

    return report


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def watched_tab(browser):
    """A tab, which is slow to open, and the trouble that it has seen."""
    tab, trouble = browser.new_page(), []
    tab.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request))
    tab.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    return tab, trouble


@pytest.fixture
def visit(watched_tab, tmp_path):
    """Opens a file, and fails the test on any network request, console error or dialog."""
    tab, trouble = watched_tab
    trouble.clear()

    def open_file(path, width=1000):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())
        return tab

    yield open_file
    (blank := tmp_path / "blank.html").touch()
    tab.emulate_media(media="null")
    tab.goto(blank.as_uri())  # a page that is opened again from itself would keep its filter and order
    assert trouble == []
