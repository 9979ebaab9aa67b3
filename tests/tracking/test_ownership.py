"""nnlib changes only what it made: databases, experiments, runs and text."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from nnlib.common.errors import NnlibError
from nnlib.tracking import fetch_model, serve_ui
from nnlib.tracking.config import sqlite_uri
from tests.tracking.helpers import (
    about,
    assert_exactly_once,
    free_port,
    in_mlflow,
    publish,
    publish_network,
    query,
    runs,
    tags,
)

NOTE = "mlflow.note.content"
OTHER = about("other", key="b" * 16)


@pytest.fixture(scope="module")
def database_of_3_1(published, tmp_path_factory):
    """With the tables of MLflow 3.1, made by MLflow's own migrations, and one experiment."""
    folder = tmp_path_factory.mktemp("old")
    uri = sqlite_uri(folder / "mlflow.db")

    def create(_):
        import alembic.command
        import sqlalchemy
        from mlflow.store.db.utils import InitialBase, _get_alembic_config

        InitialBase.metadata.create_all(sqlalchemy.create_engine(uri))
        alembic.command.upgrade(_get_alembic_config(uri), "6953534de441")

    in_mlflow(shutil.copytree(published.workspace, folder / "host"), create)
    insert = (
        "INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage) VALUES (?, ?, ?, 'active')"
    )
    query(folder, insert, 0, "Default", str(folder / "mlruns/0"))
    query(folder, insert, 1, "earlier", (folder / "mlruns/earlier").as_uri())
    return folder / "mlflow.db"


def dump(database):
    with closing(sqlite3.connect(database)) as connection:
        return list(connection.iterdump())


def test_no_route_migrates_a_users_database(database_of_3_1, tmp_path, model):
    database = shutil.copyfile(database_of_3_1, tmp_path / "mlflow.db")
    problems = [publish(tmp_path, about(), runs())[1]]
    for route in (lambda: fetch_model("models:/a/1", tmp_path), lambda: serve_ui(tmp_path, free_port(), False)):
        with pytest.raises(NnlibError) as refusal:
            route()
        problems.append(str(refusal.value))
    for problem in problems:
        assert all(choice in problem for choice in ("move it away", "MLFLOW_TRACKING_URI", "mlflow db upgrade sqlite"))
    assert database.read_bytes() == database_of_3_1.read_bytes()


def test_nor_is_a_model_registry_migrated(database_of_3_1, workspace, tmp_path, model, monkeypatch):
    registry = shutil.copyfile(database_of_3_1, tmp_path / "registry.db")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", sqlite_uri(registry))
    assert "registry.db does not have the tables" in publish_network(workspace, model)
    assert registry.read_bytes() == database_of_3_1.read_bytes()


def test_a_database_of_nnlib_0_1_is_migrated_and_a_copy_kept(database_of_3_1, tmp_path):
    shutil.copyfile(database_of_3_1, tmp_path / "mlflow.db")
    query(tmp_path, "PRAGMA journal_mode = WAL")
    query(tmp_path, "UPDATE experiments SET artifact_location = 'file:///a/mlruns/0' WHERE experiment_id = 0")
    query(tmp_path, "INSERT INTO experiment_tags VALUES ('nnlib.experiment', 'true', 1)")
    before = dump(tmp_path / "mlflow.db")
    assert publish(tmp_path, about(), runs())[1] is None
    assert_exactly_once(tmp_path, runs())
    assert query(tmp_path, "SELECT name FROM experiments WHERE experiment_id = 1") == [("earlier",)]
    assert query(tmp_path, "PRAGMA journal_mode") == [("wal",)]
    [backup] = tmp_path.glob("mlflow.db.*.backup")
    assert dump(backup) == before


def test_a_database_from_a_newer_mlflow_is_left_as_it_is(workspace):
    query(workspace, "UPDATE alembic_version SET version_num = 'f00000000000'")
    before = dump(workspace / "mlflow.db")
    assert "upgrade yours" in publish(workspace, about(), runs(5))[1]
    assert dump(workspace / "mlflow.db") == before


def test_a_users_current_database_only_gains_runs(workspace, published):
    """Their experiment has the study's name, and its artifacts are where the database was before a move."""
    for change in ("PRAGMA application_id = 0", "PRAGMA journal_mode = DELETE", "DELETE FROM experiment_tags"):
        query(workspace, change)
    query(workspace, "DELETE FROM tags WHERE key = 'nnlib.key'")
    query(
        workspace, "INSERT INTO experiments (name, artifact_location, lifecycle_stage) VALUES ('other', '/', 'deleted')"
    )
    before = set(dump(workspace / "mlflow.db"))
    for heading in (about(), OTHER, about()):
        assert publish(workspace, heading, runs())[1] is None
        assert_exactly_once(workspace, runs(), heading)
    assert before < set(dump(workspace / "mlflow.db"))
    assert query(workspace, "SELECT count(*) FROM runs WHERE experiment_id = 1") == [(9,)]
    assert query(workspace, "SELECT name FROM experiments WHERE experiment_id > 2") == [
        ("shape (nnlib)",),
        ("other (nnlib)",),
    ]
    assert query(workspace, "PRAGMA journal_mode") == [("delete",)]


def test_the_log_of_a_database_that_was_moved_away_is_kept(tmp_path):
    (tmp_path / "mlflow.db-wal").write_text("their last commits")
    assert publish(tmp_path, about(), [])[1] is None
    assert [path.read_text() for path in tmp_path.glob("*.orphaned")] == ["their last commits"]


def test_only_the_study_comes_back_with_its_deleted_experiment(workspace):
    publish(workspace, about(revision=2, key="c" * 16), runs(1, 0))
    in_mlflow(workspace, lambda client: client.create_run("1", run_name="shape@1").info.run_id)
    in_mlflow(workspace, lambda client: client.delete_experiment("1"))
    assert publish(workspace, about(), runs())[1] is None
    assert_exactly_once(workspace, runs())
    assert query(workspace, "SELECT count(*) FROM runs WHERE lifecycle_stage = 'deleted'") == [(3,)]


@pytest.mark.parametrize("made_by_0_1", [False, True])
@pytest.mark.parametrize(
    ("typed", "expected"),
    [("Hm. {} Ask Bo.", "Hm. Wide or deep?\n\nA tie. Ask Bo."), ("All mine.", "All mine."), ("", "")],
)
def test_a_description_that_the_user_edited_survives(workspace, published, typed, expected, made_by_0_1):
    parent = published.links.run_id
    if made_by_0_1:
        query(workspace, "DELETE FROM tags WHERE key = 'mlflow.nnlib.written'")
    text = typed.format(tags(workspace, parent)[NOTE])
    in_mlflow(workspace, lambda client: client.set_tag(parent, NOTE, text))
    publish(workspace, about(), runs(), verdict="A tie.")
    assert (tags(workspace, parent)[NOTE], tags(workspace, parent)["verdict"]) == (expected, "A tie.")


def test_edited_tags_names_and_views_survive_and_a_deleted_view_comes_back(workspace, published):
    parent = published.links.run_id
    finals, trials = (f"mlflow.sharedViewState.{kind}-{parent}" for kind in ("finals", "trials"))
    edits = {"title": "Mine", "notes": "Ask Bo.", "mlflow.runName": "the good one"}

    def edit(client):
        for key, text in edits.items():
            client.set_tag(parent, key, text)
        client.set_experiment_tag("1", finals, "their columns")
        client.delete_experiment_tag("1", trials)
        client.update_run(parent, "RUNNING")

    in_mlflow(workspace, edit)
    for title in ("Shape", "New"):
        assert publish(workspace, about(title=title, author="Ann"), runs(5))[1] is None
        assert tags(workspace, parent).items() >= (edits | {"author": "Ann"}).items()
    views = dict(query(workspace, "SELECT key, value FROM experiment_tags"))
    assert views[finals] == "their columns"
    assert "best first" in views[trials]
