"""MLflow's UI for a workspace, on loopback, in a server that ends when its stdin closes."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from importlib.metadata import version
from pathlib import Path

from nnlib.common.errors import InputError, NnlibError
from nnlib.common.passwords import hide_passwords
from nnlib.common.system.files import replacing
from nnlib.common.system.workspace import is_report, sealed, stamp_of
from nnlib.tracking.config import UI_HOST, TrackingConfig, TrackingError
from nnlib.tracking.errands import catch_up
from nnlib.tracking.views import page_address

_LINK = re.compile(rb"(?<=http://%b:)\d+(?=/#/experiments/)" % re.escape(UI_HOST).encode())


def serve_ui(
    workspace: Path, port: int | None = None, open_browser: bool = True, announce: Callable[[str], object] = print
) -> None:
    """Serve until interrupted, announcing the address once it answers. A tracking server has its own UI."""
    if outcome := catch_up(workspace):
        print(outcome, file=sys.stderr)
    with _running_ui(TrackingConfig.of(workspace), port) as (address, server):
        announce(address)
        if open_browser:
            webbrowser.open(address)
        if server and server.wait():
            raise NnlibError("MLflow's UI stopped unexpectedly.")


@contextmanager
def _running_ui(config: TrackingConfig, port: int | None) -> Iterator[tuple[str, subprocess.Popen[str] | None]]:
    """The address of the newest run table, and the process that serves it."""
    if config.is_server:
        yield config.ui, None
        return
    if config.database and not config.database.exists():
        raise InputError(f"There is no {config.database}. Run a study first, or give its folder as --workspace.")
    candidates = [port] if port else range(config.ui_port, config.ui_port + 100)
    if (port := next(filter(_is_free, candidates), None)) is None:
        raise InputError(f"Port {candidates[0]} is taken, or not allowed. Choose another with --port.")
    command = [sys.executable, "-P", "-c", f"import {__name__} as ui; ui._serve()", str(config.workspace), str(port)]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        assert server.stdout
        address = server.stdout.readline().strip()
        while not (address and _is_mlflow(port)):
            if server.poll() is not None:
                log.seek(0)
                last_line = log.read().strip().rpartition("\n")[2]
                raise NnlibError(f"MLflow's UI did not start. {hide_passwords(last_line)}")
            time.sleep(0.05)
        with suppress(OSError):  # a workspace that can only be read is still shown
            _point_links_at(config, port)
        yield address, server


def _is_free(port: int) -> bool:
    """Binding is not proof: on macOS it succeeds beside AirPlay, which listens on port 5000 of every address."""
    with suppress(OSError, OverflowError), socket.socket() as probe:
        socket.create_server((UI_HOST, port)).close()
        probe.settimeout(0.5)
        return probe.connect_ex((UI_HOST, port)) != 0
    return False


def _is_mlflow(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(UI_HOST, port, timeout=5)) as connection:
        connection.request("GET", "/version")
        return connection.getresponse().read(100) == version("mlflow").encode()
    return False


def _point_links_at(config: TrackingConfig, port: int) -> None:
    """Those of reports to come, and of those that are there."""
    with replacing(config.port_file) as scratch:
        scratch.write_text(str(port))
    for report in config.workspace.glob("reports/*.html"):
        if report.is_file() and is_report(report):
            page, stamp = report.read_bytes(), stamp_of(report)
            if (changed := _LINK.sub(b"%d" % port, page)) != page:
                unsealed = changed[: changed.rfind(b"\n", 0, -1)]
                with replacing(report) as scratch:
                    scratch.write_bytes(changed if stamp is None else sealed(unsealed, stamp))


def _serve() -> None:
    """`mlflow server`, made light and tied to its parent. Prints the address of the newest run table."""
    config, port = TrackingConfig.of(Path(sys.argv[1])), sys.argv[2]
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a thread that waits on stdin itself blocks imports
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    # Job runners and more workers would make 16 processes. The address stays off the command line, which `ps` shows.
    os.environ.update(
        config.environment, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_BACKEND_STORE_URI=config.uri
    )
    from mlflow.cli import cli

    from nnlib.tracking.client.database import connect

    try:
        client = connect(config)
        newest = client.search_runs([each.experiment_id for each in client.search_experiments()], max_results=1)
    except Exception as error:
        sys.exit(str(error) if isinstance(error, TrackingError) else config.problem(error))
    print(page_address(f"http://{UI_HOST}:{port}", *([newest[0].info.experiment_id, "runs"] if newest else [])))
    sys.stdout.flush()
    os.dup2(2, 1)  # nobody reads stdout from here on
    artifacts = ["--default-artifact-root", config.mlruns.as_uri(), "--no-serve-artifacts"]
    cli(["server", "--host", UI_HOST, "--port", port, "--workers", "1", *artifacts])


def _end_with_parent(lifeline: int) -> None:
    import psutil

    os.read(lifeline, 1)
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(0)
