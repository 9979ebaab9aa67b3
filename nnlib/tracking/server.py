"""`mlflow server`, made light and tied to its parent. Prints the run table's address, and ends when stdin closes."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from nnlib.tracking.links import experiments_address, table_address
from nnlib.tracking.place import UI_HOST, Place


def main(workspace: str, port: str) -> None:
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a thread that waits on stdin itself blocks imports
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    place = Place.of(Path(workspace))
    # Job runners and more workers would make 16 processes. The address stays off the command line, which `ps` shows.
    os.environ.update(place.environment, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_BACKEND_STORE_URI=place.uri)
    try:
        print(_newest_table(place, f"http://{UI_HOST}:{port}"), flush=True)
    except Exception as error:
        sys.exit(place.problem(place.cause(error)))
    os.dup2(2, 1)  # nobody reads stdout from here on

    from mlflow.cli import cli

    artifacts = ["--default-artifact-root", place.folder.as_uri(), "--no-serve-artifacts"]
    cli(["server", "--host", UI_HOST, "--port", port, "--workers", "1", *artifacts])


def _newest_table(place: Place, ui: str) -> str:
    from nnlib.tracking.database import connect

    client = connect(place)
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    newest = client.search_runs(experiments, max_results=1)
    return table_address(ui, newest[0].info.experiment_id) if newest else experiments_address(ui)


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
