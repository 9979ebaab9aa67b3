"""One server for all tests: the UI of a workspace, which can also stand for a shared tracking server."""

import json
import shutil
import socket
import subprocess
import threading
import urllib.request
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from nnlib.common.errors import InputError
from nnlib.common.workspace import sealed, stamp_of
from nnlib.tracking import Publisher, fetch_model, serve_ui, ui
from tests.tracking.helpers import (
    SHAPES,
    about,
    assert_exactly_once,
    free_port,
    kill,
    publish,
    python,
    runs,
    tagged,
)

pytestmark = pytest.mark.xdist_group("mlflow-ui")

COMMAND = "import typer; from nnlib.cli.ui import ui; typer.run(ui)"


@dataclass
class Server:
    workspace: Path
    port: int
    command: subprocess.Popen
    announcement: str

    @property
    def root(self):
        return f"http://127.0.0.1:{self.port}"

    def post(self, path, **body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.root}/api/2.0/mlflow/{path}", json.dumps(body).encode(), headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


@pytest.fixture(scope="module")
def airplay():
    """The port of something that is not MLflow, and answers whatever it is asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as other:
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        yield other.server_port
        other.shutdown()


@pytest.fixture(scope="module")
def server(published, tmp_path_factory, airplay):
    """Started with no --port, where the usual one is taken."""
    workspace = shutil.copytree(published.workspace, tmp_path_factory.mktemp("ui") / "é 5%")
    (workspace / "mlruns/.ui-port").write_text(str(airplay))
    (workspace / "reports").mkdir()
    link = f'<a href="{published.links.run}">'.encode()
    (workspace / "reports/shape.html").write_bytes(sealed(b'<meta name="generator" content="nnlib">' + link, "stamp"))
    (workspace / "reports/mine.html").write_bytes(link)
    with python(COMMAND, "--workspace", workspace, "--no-browser", stdout=subprocess.PIPE) as command:
        announcement = command.stdout.readline()
        yield Server(workspace, urlsplit(announcement.split()[-1]).port, command, announcement)
        command.kill()


def test_another_server_is_not_taken_for_mlflow(server, airplay):
    assert server.port != airplay
    assert (ui._is_mlflow(server.port), ui._is_mlflow(airplay)) == (True, False)


def test_the_links_of_old_and_new_reports_reach_it(server, published):
    moved = published.links.run.replace(":5000", f":{server.port}")
    assert moved in (server.workspace / "reports/shape.html").read_text()
    assert stamp_of(server.workspace / "reports/shape.html") == "stamp"
    assert published.links.run in (server.workspace / "reports/mine.html").read_text()
    assert publish(server.workspace, about(), runs())[0].run == moved


def test_it_opens_the_run_table_on_loopback_only(server):
    assert f"{server.root}/#/experiments/1/runs?workflowType=machine_learning" in server.announcement
    family = psutil.Process(server.command.pid).children(recursive=True)
    sockets = [connection for process in family for connection in process.net_connections()]
    assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_finals_link_overlays_the_finals_by_epoch_and_by_seconds(server, published):
    requests = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1800, "height": 1000})
        page.on("request", lambda request: requests.append(request.url))
        page.goto(published.links.finals.replace(":5000", f":{server.port}"))
        for index, axis in enumerate(["Step", "solo_seconds"]):
            chart = page.locator(".js-plotly-plot").nth(index)
            expect(chart.locator(".xtitle")).to_have_text(axis, timeout=30_000)
            # The UI draws each run twice, as it is and smoothed.
            expect(chart.locator(".scatterlayer .trace")).to_have_count(2 * len(SHAPES), timeout=30_000)
    assert [url for url in requests if not url.startswith((server.root, "data:", "blob:"))] == []


def test_what_is_deleted_in_the_ui_comes_back(server):
    server.post("runs/delete", run_id=tagged(server.workspace, "nnlib.key", "trial-2"))
    assert publish(server.workspace, about(), runs(5))[1] is None
    assert_exactly_once(server.workspace, runs(5))
    server.post("experiments/delete", experiment_id="1")
    assert publish(server.workspace, about(), runs(6))[1] is None
    assert_exactly_once(server.workspace, runs(6))


def test_a_tracking_server_is_used_and_linked_to_without_its_password(server, tmp_path, monkeypatch, model):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:s3cret@127.0.0.1:{server.port}/")
    remote = about("remote", key="b" * 16)
    links, problem = publish(tmp_path, remote, runs(), model)
    assert problem is None
    assert_exactly_once(server.workspace, runs(), remote)
    assert links.run.startswith(f"{server.root}/#/")
    assert fetch_model("models:/remote/1", tmp_path).read_bytes() == model.read_bytes()
    assert not (tmp_path / "mlflow.db").exists()
    assert not [path for path in server.workspace.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
    announced = []
    serve_ui(tmp_path, open_browser=False, announce=announced.append)
    assert announced == [server.root]


def test_a_busy_port_and_an_empty_folder_are_refused(published, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        serve_ui(published.workspace, taken.getsockname()[1], open_browser=False)
    with pytest.raises(InputError, match="Run a study first"):
        serve_ui(tmp_path, free_port(), open_browser=False)


def test_killing_the_command_ends_its_server_and_a_study_then_catches_up(server, tmp_path, monkeypatch):
    """Last, since it uses the server up."""
    dying = about("dying", key="c" * 16)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.root)
    with Publisher(tmp_path) as publisher:
        publication = publisher.study(dying)
        publication.add(runs(3, 0))
        assert publication.links()
        kill(server.command)
        publication.add(runs())
        assert publication.links() is None
    assert "Check the server" in publisher.problem
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert publish(server.workspace, dying, runs())[1] is None
    assert_exactly_once(server.workspace, runs(), dying)
