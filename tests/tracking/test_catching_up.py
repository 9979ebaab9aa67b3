import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from nnlib import publish_experiment
from nnlib.tracking import catch_up, fetch_model
from tests.tracking.helpers import about, assert_exactly_once, free_port, publish, publish_network, query, runs, tags

NETWORKS = "SELECT run_uuid FROM runs JOIN tags USING (run_uuid) WHERE value = 'network' ORDER BY start_time"


@pytest.fixture
def server_down(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
    return lambda: monkeypatch.delenv("MLFLOW_TRACKING_URI")


def test_networks_are_caught_up_once_and_in_order_with_their_own_files(workspace, server_down, save_model):
    models = [save_model(1), save_model(2)]
    for number, model in enumerate(models):
        saved = shutil.copyfile(model, workspace / "same.npz")
        assert "`nnlib report` publishes" in publish_network(workspace, saved, f"<p>{number}")
    waiting = shutil.copytree(workspace / ".mlflow-pending", workspace.with_name("waiting"))
    server_down()
    assert publish(workspace, about(), runs())[1] is None
    assert catch_up(workspace) is None
    waiting.rename(workspace / ".mlflow-pending")  # as if killed just before they were removed
    assert "now has" in catch_up(workspace)

    assert not (workspace / ".mlflow-pending").exists()
    assert query(workspace, "SELECT count(*) FROM model_versions WHERE name = 'net'") == [(2,)]
    for number, ((run_id,), model) in enumerate(zip(query(workspace, NETWORKS), models, strict=True)):
        assert tags(workspace, run_id)["verdict"] == "Done."
        assert query(workspace, "SELECT count(*) FROM metrics WHERE run_uuid = ?", run_id) == [(4,)]
        assert (workspace / "mlruns/train" / run_id / "artifacts/report.html").read_text() == f"<p>{number}"
        assert fetch_model(f"models:/net/{number + 1}", workspace).read_bytes() == model.read_bytes()


def test_report_catches_an_experiment_up_where_there_is_no_study(tmp_path, server_down):
    from nnlib.cli.app import app

    report = publish_experiment("mine", "Mine", "Yes.", pd.DataFrame({"a": [1.0]}), workspace=tmp_path)
    server_down()
    assert CliRunner().invoke(app, ["report", "--workspace", str(tmp_path)]).exit_code == 0
    [(run_id,)] = query(tmp_path, NETWORKS)
    assert (tmp_path / "mlruns/mine" / run_id / "artifacts/report.html").read_bytes() == report.read_bytes()


def test_a_damaged_record_is_kept_and_holds_up_nothing(workspace):
    (folder := workspace / ".mlflow-pending/1-a").mkdir(parents=True)
    (folder / "run.json").write_text("{")
    assert str(folder) in publish(workspace, about(), runs(5))[1]
    assert_exactly_once(workspace, runs(5))
    assert folder.exists()
