"""One real tracking server for all tests, which keeps the artifacts itself, and its pages in one Chromium."""

import os
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from nnlib.common.colours import option_colours
from nnlib.common.records import Links
from nnlib.tracking import fetch_model, serve_ui
from nnlib.tracking.config import TrackingConfig
from nnlib.tracking.views import page_address
from tests.tracking.helpers import (
    SHAPES,
    about,
    assert_exactly_once,
    free_port,
    in_mlflow,
    publish,
    query,
    runs,
    serving,
    standings,
    tagged,
)

pytestmark = pytest.mark.xdist_group("mlflow-server")
expect.set_options(timeout=60_000)

RUNS = runs(12)  # more than the ten that the UI would chart
CHOSEN = standings(RUNS, "trial-6", "final-2")


@dataclass
class Server:
    root: str
    folder: Path  # its own
    workspace: Path  # its user's
    links: Links | None = None

    @property
    def uri(self):
        return f"{self.root.replace('://', '://ann:s3cret@')}/"

    def publish(self, model=None):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", self.uri)
            links, problem = publish(self.workspace, about(), RUNS, model, standings=CHOSEN)
        assert problem is None
        return links


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    port = free_port()
    server = Server(f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("server"), tmp_path_factory.mktemp("user"))
    in_mlflow(server.folder, lambda _: None)  # makes mlflow.db more quickly than the server would
    config = TrackingConfig.of(server.folder)
    command = ["server", "--host", "127.0.0.1", "--port", port, "--workers", 1, "--backend-store-uri", config.uri]
    environment = os.environ | config.environment | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with serving(sys.executable, "-m", "mlflow", *command, port=port, cwd=server.folder, env=environment):
        yield replace(server, links=server.publish(model))


@pytest.fixture(scope="module")
def page(server):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    requests = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1400, "height": 720})
        # The assistant's panel is animated, which keeps a core busy.
        page.add_init_script("localStorage.setItem('mlflow.assistant.fab.autoOpenedOnFirstLoad_v1', 'true')")
        page.set_default_timeout(60_000)
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert [url for url in requests if not url.startswith((server.root, "data:", "blob:"))] == []


def assert_charts_hold(page, count):
    for index, axis in enumerate(["Step", "solo_seconds"]):
        chart = page.locator(".js-plotly-plot").nth(index)
        expect(chart.locator(".xtitle")).to_have_text(axis)
        expect(chart.locator(".scatterlayer .trace")).to_have_count(2 * count)  # each run as it is, and smoothed


def row(page, index):
    return page.locator(f".ag-pinned-left-cols-container [row-index='{index}']")


def test_it_is_used_and_linked_to_without_its_password(server, monkeypatch, model):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    assert_exactly_once(server.folder, starred(RUNS))
    assert server.links.run.startswith(f"{server.root}/#/")
    assert fetch_model("models:/shape/1", server.workspace).read_bytes() == model.read_bytes()
    assert list(server.folder.glob("mlartifacts/**/model.npz"))
    assert not (server.workspace / "mlflow.db").exists()
    assert not [path for path in server.folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
    announced = []
    serve_ui(server.workspace, open_browser=False, announce=announced.append)
    assert announced == [server.root]


def starred(children):
    return [replace(run, name="★ " * bool(CHOSEN[run.key].chosen) + run.name) for run in children]


def test_the_finals_link_overlays_the_finals_in_their_colours(server, page):
    page.goto(server.links.finals)
    assert_charts_hold(page, len(SHAPES))
    expect(row(page, 0)).to_contain_text("★ 5x4 final 2")
    expect(page.get_by_text("Wide or deep? If you see no runs")).to_be_visible()
    lines = page.locator(".js-plotly-plot").first.locator(".js-line")
    drawn = set(lines.evaluate_all("lines => lines.map(line => line.style.stroke)"))
    assert drawn == {f"rgb{tuple(bytes.fromhex(colour[1:]))}" for colour in option_colours(SHAPES).values()}


def test_the_trials_view_has_the_chosen_one_first_and_charts_them_all(server, page):
    page.goto(server.links.finals.replace("finals-", "trials-"))
    for index, name in enumerate(["★ 5x4 trial 6", "20x1 trial 0", "10x2 trial 1"]):
        expect(row(page, index)).to_contain_text(name)
    assert_charts_hold(page, 12)


def test_what_is_deleted_there_comes_back(server, page):
    views = "SELECT key FROM experiment_tags WHERE key LIKE 'mlflow.sharedViewState.%' ORDER BY key"
    before = query(server.folder, views)
    deletions = {
        "experiments/delete-experiment-tag": {"experiment_id": "1", "key": before[0][0]},
        "runs/delete": {"run_id": tagged(server.folder, "nnlib.key", "trial-2")},
        "experiments/delete": {"experiment_id": "1"},
    }
    for path, body in deletions.items():  # as the UI's buttons ask
        assert page.request.post(f"{server.root}/ajax-api/2.0/mlflow/{path}", data=body).ok
        assert server.publish() == server.links
        assert query(server.folder, views) == before
        assert_exactly_once(server.folder, starred(RUNS))


def test_a_trials_link_opens_its_page(server, page):
    page.goto(server.links.children["trial-6"])
    expect(page.get_by_role("heading", name="★ 5x4 trial 6")).to_be_visible()


def test_the_code_on_a_models_page_runs(server, page, tmp_path):
    [(logged,)] = query(server.folder, "SELECT model_id FROM logged_models")
    page.goto(page_address(server.root, "1", "models", logged))
    expect(page.get_by_text('"20x1". It scores 92.5% test accuracy.')).to_be_visible()
    code = page.locator("pre", has_text="load_model").inner_text()

    def run_it(_):
        printed = []
        try:
            exec(code, {"print": printed.append})
        finally:
            sys.modules["mlflow"].set_tracking_uri(None)
        return printed

    [labels] = in_mlflow(tmp_path, run_it)
    assert len(labels) == 3
