"""One server for all tests: the UI of a workspace, which in the end stands for a tracking server that dies."""

import os
import shutil
import socket
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from nnlib.common.errors import InputError
from nnlib.common.system.workspace import sealed, stamp_of
from nnlib.tracking import Publisher, serve_ui, ui
from tests.tracking.helpers import (
    about,
    assert_exactly_once,
    free_port,
    kill,
    publish,
    python,
    runs,
)

pytestmark = pytest.mark.xdist_group("mlflow-ui")

COMMAND = "import typer; from nnlib.cli.commands.ui import ui; typer.run(ui)"


@dataclass
class Server:
    workspace: Path
    port: int
    command: subprocess.Popen
    announcement: str

    @property
    def root(self):
        return f"http://127.0.0.1:{self.port}"


@pytest.fixture(scope="module")
def airplay():
    """The port of something that is not MLflow, and answers whatever it is asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    # The UI will take the next port. Among those that the system hands out, any connection could get there first.
    port = next(filter(ui._is_free, range(10_000 + os.getpid() % 10_000, 30_000)))
    with HTTPServer(("127.0.0.1", port), Handler) as other:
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
        announcement, hint = command.stdout.readline(), command.stdout.readline()
        assert "Model training" in hint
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
