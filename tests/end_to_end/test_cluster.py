import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from wsgiref.util import setup_testing_defaults

import optuna
import optuna_dashboard
from distributed import Client

from nnlib.store.backends import Store
from nnlib.tracking.config import TrackingConfig
from tests.end_to_end.helpers import NNLIB, STUDY, journal, mlflow_runs, optuna_trials, scores
from tests.tracking.helpers import PASSWORD, free_port, in_mlflow, listens, serving, wait_until


@contextmanager
def dask_cluster(folder):
    dask, port = [sys.executable, "-m", "dask"], free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    with (
        serving(*dask, "scheduler", "--port", port, *local),
        serving(*worker, "--name", "doomed") as doomed,
        serving(*worker, "--name", "spared"),
    ):
        wait_until(lambda: listens(port))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, doomed


def dashboard_studies(storage):
    request = {"PATH_INFO": "/api/studies", "REQUEST_METHOD": "GET"}
    setup_testing_defaults(request)
    body = b"".join(optuna_dashboard.wsgi(storage)(request, lambda *response: None))
    return {study["study_name"] for study in json.loads(body)["study_summaries"]}


def test_dask_postgres_and_a_tracking_server_give_the_local_results_though_a_worker_dies(
    cli, postgres, finished, tmp_path
):
    port, served = free_port(), tmp_path / "server"
    served.mkdir()
    in_mlflow(served, lambda _: None)  # makes mlflow.db more quickly than the server would
    mlflow = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", "1"]
    environment = {**os.environ, **TrackingConfig.of(served).environment, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with serving(*mlflow, cwd=served, env=environment), dask_cluster(tmp_path / "dask") as (client, doomed):
        wait_until(lambda: listens(port))
        arguments = [*STUDY, "--scheduler", client.scheduler.address, "--storage", postgres, "--json"]
        environment = {**os.environ, "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}"}
        with subprocess.Popen([*NNLIB, *arguments], cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as command:
            workers = client.scheduler_info(n_workers=-1)["workers"]
            [address] = [address for address, worker in workers.items() if worker["name"] == "doomed"]
            wait_until(lambda: client.processing()[address] or command.poll() is not None)
            assert command.poll() is None, "the worker must die while it has a job"
            doomed.kill()
            summary = json.loads(command.communicate()[0])

    database = optuna.storages.RDBStorage(postgres)
    assert scores(summary) == scores(finished.summary)
    assert optuna_trials(database) == optuna_trials(journal(finished.workspace))
    assert mlflow_runs(served) == mlflow_runs(finished.workspace)
    assert dashboard_studies(database) == {"small@1", "small@1 finals"}
    assert not any(tmp_path.glob("optuna/*.journal"))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]
    assert "small@1" in cli("list", "--storage", postgres)


def test_the_dashboard_opens_a_journal(finished):
    assert dashboard_studies(journal(finished.workspace)) == {"small@1", "small@1 finals"}


def test_two_workspaces_take_turns_on_a_study_in_postgres(postgres, tmp_path):
    events = []

    def second():
        with Store(tmp_path / "b", postgres).writing("turns", lambda text: events.append("waits")):
            events.append("writes")

    with Store(tmp_path / "a", postgres).writing("turns", events.append):
        (thread := threading.Thread(target=second)).start()
        wait_until(lambda: events)
        events.append("first is done")
    thread.join()
    assert events == ["waits", "first is done", "writes"]


def test_a_wrong_password_is_not_repeated(cli, postgres):
    errors = cli(*STUDY, "--storage", postgres.replace("secret", "wrong"), status=1)
    assert "authentication failed" in errors
    assert "hunter2" not in errors
