import uuid
from unittest import mock

import pytest

from nnlib.tracking import fetch_model
from tests.tracking.helpers import PASSWORD, about, in_mlflow, publish, run

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.xdist_group("postgres")


@pytest.fixture
def sql(postgres, monkeypatch):
    """Runs statements in a new database, which is the tracking store."""
    name = f"runs_{uuid.uuid4().hex}"
    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    uri = f"{postgres.rpartition('/')[0]}/{name}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with psycopg.connect(uri, autocommit=True) as connection:
        yield connection.execute


def test_a_shared_store_of_another_version_is_not_migrated(sql, tmp_path):
    sql("CREATE TABLE alembic_version AS SELECT '6953534de441' AS version_num; CREATE TABLE experiments ()")
    problem = publish(tmp_path, about(), [])[1]
    assert "mlflow db upgrade postgresql://nnlib:***@" in problem
    assert PASSWORD not in problem
    assert sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (2,)


@pytest.fixture
def home(sql, tmp_path):
    """Of the side process alone, and only for its artifacts."""
    in_mlflow(tmp_path, lambda _: mock.patch("pathlib.Path.home", return_value=tmp_path).start() and None)
    yield tmp_path
    in_mlflow(tmp_path, lambda _: mock.patch.stopall())


def test_long_text_and_deep_folders_fit_its_columns(sql, home, tmp_path, model):
    workspace = tmp_path / ("é" * 40)
    long = about("n" * 256, question="<" * 3000, notes="a\0" * 5000, fixed={"hidden": "8," * 5000})
    children = [run(0, name="r" * 300, option="o" * 9000), run(1, "final")]
    links, problem = publish(workspace, long, children, model, verdict="v" * 9000)
    assert problem is None
    assert publish(workspace, long, children, model, verdict="v" * 9000) == (links, None)
    assert sql("SELECT status FROM runs").fetchall() == [("FINISHED",)] * 3
    assert fetch_model(f"runs:/{links.run_id}/model", workspace).read_bytes() == model.read_bytes()
    assert list(home.glob(".nnlib/artifacts/**/model.npz"))
