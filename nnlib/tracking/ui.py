"""MLflow's UI for a workspace, on loopback."""

import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nnlib.common.errors import InputError, NnlibError
from nnlib.common.passwords import hide_passwords
from nnlib.tracking.place import UI_HOST, UI_PORT, Place


def serve_ui(
    workspace: Path, port: int = UI_PORT, open_browser: bool = True, announce: Callable[[str], object] = print
) -> None:
    """Serve until interrupted, announcing the address once it answers. A tracking server has its own UI."""
    with running_ui(workspace, port) as (address, server):
        announce(address)
        if open_browser:
            webbrowser.open(address)
        if server and server.wait():
            raise NnlibError("MLflow's UI stopped unexpectedly.")


@contextmanager
def running_ui(workspace: Path, port: int) -> Iterator[tuple[str, subprocess.Popen[str] | None]]:
    """The address of the newest run table, and the process that serves it."""
    place = Place.of(workspace)
    if place.is_server:
        yield place.ui, None
        return
    if place.database and not place.database.exists():
        raise InputError(f"There is no {place.database}. Run a study first, or give its folder as --workspace.")
    try:
        socket.create_server((UI_HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from None
    command = [sys.executable, "-P", "-m", "nnlib.tracking.server", str(workspace), str(port)]
    # The server ends when its stdin closes, which it does however this process ends.
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        assert server.stdout
        address = server.stdout.readline().strip()
        while not _listens(port):
            if server.poll() is not None:
                log.seek(0)
                last_line = log.read().strip().rpartition("\n")[2]
                raise NnlibError(f"MLflow's UI did not start. {hide_passwords(last_line)}")
            time.sleep(0.05)
        yield address, server


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((UI_HOST, port)) == 0
