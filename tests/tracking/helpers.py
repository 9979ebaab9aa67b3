import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from nnlib.common.colours import option_colours
from nnlib.common.records import About, Axis, DataFacts, Run, Standing
from nnlib.tracking import ModelCard, Publisher
from nnlib.tracking.config import TrackingConfig
from nnlib.tracking.process import MlflowProcess

DATA = DataFacts("digits", "f" * 64, 1200, 597, 64, list("0123456789"), 0.1, [])
CARD = ModelCard("accuracy", 0.925, "20x1")
PASSWORD = "hunter2-secret"
SHAPES = ["20x1", "10x2", "5x4", "4x5"]


def about(name="shape", **changes):
    first = About(
        name=name, revision=1, key="a" * 16, question="Wide or deep?", title="Shape", author="", notes="", data=DATA,
        compare={"hidden": Axis(SHAPES)}, tune={"learning_rate": Axis([0.01, 0.1], 0.01, 0.1)}, fixed={"epochs": 5},
        seed=0, seeds=5, final_seeds=10, validation_rows=240, sampler="grid", halving=False, trade_off=False,
        target=None, command="nnlib run shape", versions={"numpy": "2.4"}, activation_curves={},
    )  # fmt: skip
    return replace(first, **changes)


def run(number, kind="trial", epochs=5, **changes):
    option = SHAPES[number % 4]
    steps = range(1, epochs + 1)
    curves = {
        "train_loss": [1 / epoch for epoch in steps],
        "val_accuracy" if kind == "trial" else "test_accuracy": [epoch / (epoch + 1 + number) for epoch in steps],
        "solo_seconds": [0.01 * epoch * (1 + number % 4) for epoch in steps],
    }
    params = {"hidden": option, "learning_rate": 0.1}
    started = 1.7e9 + number
    key, name, summary = f"{kind}-{number}", f"{option} {kind} {number}", {"parameters": 1510}
    standing = Standing((number,), option_colours(SHAPES)[option])
    plain = Run(kind, key, name, option, "complete", params, summary, curves, started, started + 1, standing)
    return replace(plain, **changes)


def runs(trials=4, finals=4):
    return [run(number) for number in range(trials)] + [run(number, "final") for number in range(finals)]


def standings(children, *recommended):
    found = {child.key: child.standing for child in children}
    return found | {key: replace(found[key], chosen="recommended") for key in recommended}


def publish(workspace, heading, children, model=None, finished=True, verdict="20x1 wins.", card=CARD, standings=None):
    """One whole command. Returns its links and its problem."""
    with Publisher(workspace) as publisher:
        publication = publisher.study(heading)
        publication.add(children)
        if standings:
            publication.place(standings)
        if model:
            publication.add_model(model, card, register_as=heading.name)
        links = publication.links()
        publication.finish(verdict, {"best_accuracy": 0.9}, {"trials.csv": "trial\n0\n"}, finished, card.option)
    return links, publisher.problem


def publish_network(workspace, model, report="<p>first"):
    """What `nnlib train --register net` does. Returns its problem."""
    (page := workspace / "page.html").write_text(report)
    with Publisher(workspace) as publisher:
        publication = publisher.network("train", {"hidden": "8x1"}, {"train_loss": [2.0, float("nan")]}, DATA, {})
        publication.add_model(model, ModelCard(score=0.5), "net")
        publication.finish("Done.", {"parameters": 5}, {"report.html": page, "tables/a.csv": "é"}, True)
    return publisher.problem


def in_mlflow(workspace, task):
    """Call `task` with MLflow's own client, as its user would, in a process that has imported it already."""
    process = MlflowProcess.acquire()
    try:
        return process.call(TrackingConfig.of(workspace), lambda session: (task(session._client), session.close())[0])
    finally:
        process.release()


def query(workspace, sql, *values):
    """Read the database behind MLflow's back."""
    with closing(sqlite3.connect(workspace / "mlflow.db", timeout=20)) as connection, connection:
        return connection.execute(sql, values).fetchall()


def tags(workspace, run_id):
    return dict(query(workspace, "SELECT key, value FROM tags WHERE run_uuid = ?", run_id))


def tagged(workspace, key, value):
    """The id of the only run with this tag."""
    [(run_id,)] = query(workspace, "SELECT run_uuid FROM tags WHERE key = ? AND value = ?", key, value)
    return run_id


def assert_exactly_once(workspace, children, heading=None):
    """The study is finished, with these children, their params and their points, and nothing else."""
    parent = tagged(workspace, "nnlib.key", (heading or about()).key)
    stored = query(
        workspace,
        """SELECT name, status, lifecycle_stage,
                  (SELECT count(*) FROM params WHERE run_uuid = runs.run_uuid),
                  (SELECT count(*) FROM metrics WHERE run_uuid = runs.run_uuid)
           FROM runs JOIN tags USING (run_uuid) WHERE key = 'mlflow.parentRunId' AND value = ?""",
        parent,
    )
    points = {child.key: len(child.summary) + sum(map(len, child.curves.values())) for child in children}
    expected = [(child.name, "FINISHED", "active", len(child.params), points[child.key]) for child in children]
    assert sorted(stored) == sorted(expected)
    assert query(workspace, "SELECT status, lifecycle_stage FROM runs WHERE run_uuid = ?", parent) == [
        ("FINISHED", "active")
    ]


def python(code, *arguments, **options):
    """Another command: an interpreter that runs `code` with these helpers at hand."""
    command = [sys.executable, "-c", f"from tests.tracking.helpers import *\n{code}", *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **options)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def kill(command):
    """kill -9, and see that its side processes follow."""
    family = psutil.Process(command.pid).children(recursive=True)
    command.kill()
    command.wait()

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_until(lambda: not any(map(is_alive, family)), seconds=30)


@contextmanager
def serving(*command, port=None, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    process = subprocess.Popen(list(map(str, command)), **quiet, **options)
    try:
        wait_until(lambda: port is None or listens(port))
        yield process
    finally:
        if process.poll() is None and os.name == "posix":
            os.killpg(process.pid, 15)
        elif process.poll() is None:
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            process.kill()
        process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
