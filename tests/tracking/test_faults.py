import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import psutil
import pytest
from filelock import FileLock

from nnlib.tracking import Publisher, fetch_model
from tests.tracking.helpers import (
    about,
    assert_exactly_once,
    free_port,
    in_mlflow,
    kill,
    publish,
    python,
    query,
    run,
    runs,
    tagged,
    wait_until,
)

PUBLISH_MANY = """
_, problem = publish(Path(sys.argv[1]), about(), runs(30), *map(Path, sys.argv[2:]))
sys.exit(problem or "mlflow" in sys.modules)
"""


def test_kills_while_creating_the_database_and_while_publishing(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := tmp_path_factory.mktemp("cache")))
    command = python(PUBLISH_MANY, tmp_path)
    wait_until(lambda: list(cache.glob("nnlib/.*.db")) or (tmp_path / "mlflow.db").exists())
    kill(command)
    command = python(PUBLISH_MANY, tmp_path)
    wait_until(lambda: (tmp_path / "mlflow.db").exists() and query(tmp_path, "SELECT count(*) > 5 FROM runs")[0][0])
    kill(command)
    assert publish(tmp_path, about(), runs(30))[1] is None
    assert_exactly_once(tmp_path, runs(30))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mlflow.db", "mlruns"]


def test_half_written_runs_are_completed(workspace):
    query(workspace, "UPDATE runs SET status = 'RUNNING'")
    first, second = tagged(workspace, "nnlib.key", "trial-0"), tagged(workspace, "nnlib.key", "trial-1")
    for table in ("params", "metrics", "latest_metrics"):
        query(workspace, f"DELETE FROM {table} WHERE run_uuid = ?", first)
    query(workspace, "DELETE FROM metrics WHERE run_uuid = ? AND step > 2", second)
    query(workspace, "UPDATE metrics SET timestamp = timestamp - 1")
    assert publish(workspace, about(), runs())[1] is None
    assert_exactly_once(workspace, runs())


def test_a_finished_study_is_not_read_again(workspace, published):
    query(workspace, "DELETE FROM tags WHERE value = 'trial-0'")  # only the index knows this trial now
    assert publish(workspace, about(), runs()) == (published.links, None)


def test_ctrl_c_stops_publishing_and_a_new_revision_ends_the_old(workspace):
    with pytest.raises(KeyboardInterrupt), Publisher(workspace) as publisher:
        publisher.study(about()).add(runs(2000))
        wait_until(lambda: query(workspace, "SELECT count(*) > 12 FROM runs")[0][0])
        raise KeyboardInterrupt
    running = "SELECT count(*) FROM runs WHERE status = 'RUNNING' AND lifecycle_stage = 'active'"
    assert query(workspace, "SELECT count(*) < 2000 FROM runs") == [(1,)]
    assert query(workspace, running) != [(0,)]
    assert publisher.problem is None
    publish(workspace, about(revision=2, key="c" * 16), runs())
    assert query(workspace, running) == [(0,)]


def test_two_commands_in_a_new_workspace_with_mlflow_out_of_their_processes_and_terminals(tmp_path, model):
    other = about("other", key="b" * 16)
    commands = [
        python(PUBLISH_MANY, tmp_path, model, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(2)
    ]
    assert publish(tmp_path, other, runs(30))[1] is None
    assert [(command.communicate()[0], command.returncode) for command in commands] == [("", 0)] * 2
    assert_exactly_once(tmp_path, runs(30))
    assert_exactly_once(tmp_path, runs(30), other)


def test_a_study_that_another_command_holds_is_left_to_it_but_linked(workspace, published):
    with FileLock(workspace / "mlruns" / f".{about().key}.lock"), Publisher(workspace) as publisher:
        publication = publisher.study(about(), patience=0)
        publication.add(runs(5))
        assert publication.links() == published.links
        publication.finish("Unfinished.", {}, {}, finished=False)
    assert publisher.problem == "Another command is publishing shape@1 to MLflow."
    assert_exactly_once(workspace, runs())


def test_a_deleted_database_is_made_again(workspace, model):
    publish(workspace, about(), runs())
    (workspace / "mlflow.db").unlink()
    links, problem = publish(workspace, about(), runs(), model)
    assert problem is None
    assert_exactly_once(workspace, runs())
    assert fetch_model(f"runs:/{links.run_id}/model", workspace).read_bytes() == model.read_bytes()


def test_an_older_backup_of_the_database_catches_up(workspace, published):
    publish(workspace, about(), runs(6))
    shutil.copyfile(published.workspace / "mlflow.db", workspace / "mlflow.db")
    assert publish(workspace, about(), runs(6))[1] is None
    assert_exactly_once(workspace, runs(6))


def test_a_moved_workspace_keeps_its_artifacts_and_leaves_the_old_place_alone(workspace, model, save_model):
    links, _ = publish(workspace, about(), runs())
    moved = workspace.rename(workspace.with_name("déjà vu 50%25" + "?a=b" * (os.name != "nt")))
    assert fetch_model("models:/shape/1", moved).read_bytes() == model.read_bytes()
    shutil.rmtree(moved / "mlruns/shape" / links.run_id)
    assert publish(moved, about(), [*runs(), run(9)], save_model(1))[1] is None
    assert_exactly_once(moved, [*runs(), run(9)])
    assert (moved / "mlruns/shape" / links.run_id / "artifacts/trials.csv").exists()
    assert list(moved.parent.iterdir()) == [moved]


def test_a_copy_leaves_the_original_alone(published, workspace, save_model):
    def files():
        return {path: path.stat().st_mtime_ns for path in (published.workspace / "mlruns").rglob("*")}

    before = files()
    assert publish(workspace, about(), runs(5), save_model(1))[1] is None
    assert files() == before


def test_a_workspace_that_cannot_be_written(tmp_path):
    (tmp_path / "mlruns").touch()
    links, problem = publish(tmp_path, about(), runs())
    assert links is None
    assert "can be written to" in problem


def test_a_failure_frees_the_studys_lock_and_spares_the_side_process(workspace):
    first = in_mlflow(workspace, lambda _: os.getpid())
    with Publisher(workspace) as publisher:
        publication = publisher.study(about())
        publication.finish("", {}, {"gone.csv": workspace / "gone.csv"}, True)
        assert publication.links() is None
        with FileLock(workspace / "mlruns" / f".{about().key}.lock", blocking=False):
            assert "gone.csv" in publisher.problem
    assert in_mlflow(workspace, lambda _: os.getpid()) == first


def test_a_database_server_that_is_down(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"postgresql+psycopg://ann:s3cret@127.0.0.1:{free_port()}/runs")
    links, problem = publish(tmp_path, about(), runs())
    assert links is None
    assert "ann:***@127.0.0.1" in problem
    assert "s3cret" not in problem
    assert "no progress" not in problem  # refused at once, and not by the watchdog


def test_a_server_that_hangs_is_asked_once(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
        links, problem = publish(tmp_path, about(), runs())
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert links is None
    assert "timed out" in problem


def test_the_watchdog_ends_a_task_that_never_returns(tmp_path, monkeypatch):
    monkeypatch.setattr("nnlib.tracking.process.STALL_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert "no progress for 0.2 s" in publish(tmp_path, about(), runs())[1]


def test_work_that_makes_progress_has_no_time_limit(workspace, monkeypatch):
    def list_slowly(client):
        from nnlib.tracking.client import runs

        def search_runs(*arguments, **options):
            time.sleep(0.25)
            return client.search_runs(*arguments, **options)

        with mock.patch.object(runs, "PAGE", 1):
            return len(runs.search(mock.Mock(search_runs=search_runs), "1", ""))

    monkeypatch.setattr("nnlib.tracking.process.STALL_SECONDS", 2.0)
    assert in_mlflow(workspace, list_slowly) == 9


def test_a_slow_upload_and_a_slow_download_have_the_time_that_they_need(workspace, tmp_path):
    def transfer(_):
        from nnlib.tracking.client import packaging
        from nnlib.tracking.process import watchdog

        def trickle(uri, dst_path):
            for size in range(12):
                Path(dst_path, "model.npz").write_bytes(bytes(20_000 * size))
                time.sleep(0.2)
            return dst_path

        (folder := tmp_path / "model").mkdir()
        watchdog.seconds = 2.0
        watchdog.reset()
        with mock.patch("mlflow.artifacts.download_artifacts", trickle):
            path = packaging.download("", folder)
        watchdog.seconds = 0.1
        watchdog.reset(upload=folder)
        time.sleep(0.3)
        return path

    assert in_mlflow(workspace, transfer) == tmp_path / "model/model.npz"


def test_deleted_runs_are_restored_past_the_first_page(workspace):
    def set_page(size):
        in_mlflow(workspace, lambda _: setattr(sys.modules["nnlib.tracking.client.runs"], "PAGE", size))

    query(workspace, "UPDATE runs SET lifecycle_stage = 'deleted'")
    set_page(2)
    problem = publish(workspace, about(), runs())[1]
    set_page(1000)
    assert problem is None
    assert_exactly_once(workspace, runs())


def test_the_side_process_serves_the_next_call_and_then_ends(workspace, monkeypatch):
    first = in_mlflow(workspace, lambda _: os.getpid())
    before = dict(os.environ), list(sys.path), os.getcwd()  # noqa: PTH109
    assert publish(workspace, about(), runs())[1] is None
    assert (dict(os.environ), sys.path, os.getcwd()) == before  # noqa: PTH109
    assert not [file for file in psutil.Process(first).open_files() if file.path.startswith(str(workspace))]
    monkeypatch.setattr("nnlib.tracking.process.IDLE_SECONDS", 0.0)
    assert in_mlflow(workspace, lambda _: os.getpid()) == first
    wait_until(lambda: not psutil.pid_exists(first))
