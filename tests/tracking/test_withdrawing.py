import pytest
from filelock import FileLock

from nnlib.common.errors import NnlibError
from nnlib.tracking import fetch_model, withdraw
from tests.tracking.helpers import about, assert_exactly_once, in_mlflow, publish, query, run, runs

ACTIVE = "SELECT name FROM runs WHERE lifecycle_stage = 'active'"


def test_a_registered_model_and_the_users_run_stay_and_the_study_starts_anew(workspace, published, model):
    under_the_study = {"mlflow.parentRunId": published.links.run_id}
    in_mlflow(workspace, lambda client: client.create_run("1", tags=under_the_study, run_name="mine") and None)
    assert withdraw(workspace, "shape", [about()]) == ["models:/shape/1"]
    assert query(workspace, ACTIVE) == [("mine",)]
    assert not query(workspace, "SELECT * FROM experiment_tags WHERE key LIKE '%ViewState%'")
    assert fetch_model("models:/shape/1", workspace).read_bytes() == model.read_bytes()
    links, problem = publish(workspace, about(), children := [run(0, epochs=2)])
    assert (problem, links.run_id == published.links.run_id) == (None, False)
    assert_exactly_once(workspace, children)


def test_other_revisions_stay_and_a_deleted_experiment_takes_runs_again(workspace):
    first, second = about("other"), about("other", revision=2, fresh="0123abcd")
    for revision in (first, second):
        publish(workspace, revision, runs(1, 0))
    query(workspace, "UPDATE tags SET value = 'removed-' || value WHERE value = ?", first.key + second.fresh)  # a kill
    withdraw(workspace, "other", [second])
    assert [name for (name,) in query(workspace, f"{ACTIVE} AND name LIKE 'other%'")] == ["other@1"]
    for _ in range(2):
        withdraw(workspace, "other", [first])
        assert query(workspace, "SELECT lifecycle_stage FROM experiments WHERE name = 'other'") == [("deleted",)]
    assert publish(workspace, first, [])[1] is None
    assert query(workspace, f"{ACTIVE} AND experiment_id = 2") == [("other@1",)]


def test_a_run_that_is_being_published_is_not_withdrawn(workspace):
    [lock] = workspace.glob(f"mlruns/.{about().key}.lock")
    with FileLock(lock), pytest.raises(NnlibError, match="is publishing shape"):
        withdraw(workspace, "shape", [about()])
    assert_exactly_once(workspace, runs())
