"""Running the product as its users do, and reading its stores with Optuna's and SQLite's own tools."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import optuna
import psutil
from optuna.storages.journal import JournalFileBackend, JournalStorage

from tests.tracking.helpers import query

NNLIB = [sys.executable, "-m", "nnlib"]
STUDY = "--name small --compare hidden=8,4x2 --tune learning_rate=0.003,0.03 --set epochs=3 --seeds 2 --final-seeds 3"
STUDY = ["run", *STUDY.split()]


def nnlib(*arguments, cwd, status=0, prefix=(), program=NNLIB, **options):
    done = subprocess.run(
        [*prefix, *program, *map(str, arguments)], cwd=cwd, capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def answer(*arguments, cwd, **options):
    [line] = nnlib(*arguments, "--json", cwd=cwd, **options).stdout.splitlines()
    return json.loads(line)


def scores(summary):
    return [(option["option"], option["test_accuracy"], option["interval"]) for option in summary["options"]]


def journal(workspace):
    [path] = workspace.glob("optuna/*.journal")
    return JournalStorage(JournalFileBackend(str(path)))


def optuna_trials(storage):
    studies = (optuna.load_study(study_name=name, storage=storage) for name in optuna.get_all_study_names(storage))
    return {
        study.study_name: [(trial.state.name, trial.params, trial.user_attrs["scores"]) for trial in study.trials]
        for study in studies
    }


def mlflow_runs(workspace):
    """Each run's name, status and count of points."""
    points = "SELECT count(*) FROM metrics WHERE run_uuid = runs.run_uuid"
    return sorted(query(workspace, f"SELECT name, status, ({points}) FROM runs WHERE lifecycle_stage = 'active'"))


def interrupt(arguments, workspace, number, is_due):
    """Start a command, signal it once `is_due()`, and return its exit status when all its processes are gone."""
    mark = uuid.uuid4().hex
    environment = {**os.environ, "NNLIB_TEST_MARK": mark}
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*NNLIB, *arguments], cwd=workspace, env=environment, **options) as command:
        while command.poll() is None and not is_due():
            time.sleep(0.005)
        if command.poll() is None:  # Ctrl-C reaches a terminal's whole group; kill only the process that it names
            (os.killpg if number == signal.SIGINT else os.kill)(command.pid, number)
        _, errors = command.communicate(timeout=30)
    deadline = time.monotonic() + 10
    while survivors := _marked(mark):
        assert time.monotonic() < deadline, f"still alive: {survivors}"
        time.sleep(0.05)
    return command.returncode, errors


def _marked(mark):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "python" in process.name() and process.environ().get("NNLIB_TEST_MARK") == mark:
                found.append(process.cmdline())
    return found
