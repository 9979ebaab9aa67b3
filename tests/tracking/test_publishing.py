import math

import pytest

from nnlib.tracking import Publisher
from tests.tracking.helpers import DATA, about, assert_exactly_once, publish, query, run, runs, standings, tagged, tags

OTHER = about("other", key="b" * 16)


def status(workspace, run_id):
    return query(workspace, "SELECT status FROM runs WHERE run_uuid = ?", run_id)[0][0]


def history(workspace, run_id, key):
    sql = "SELECT step, iif(is_nan, 'nan', value) FROM metrics WHERE run_uuid = ? AND key = ? ORDER BY step, timestamp"
    return query(workspace, sql, run_id, key)


def test_parent_holds_the_definition_the_data_and_the_verdict(published):
    workspace, parent = published.workspace, published.links.run_id
    params = dict(query(workspace, "SELECT key, value FROM params WHERE run_uuid = ?", parent))
    assert params.items() >= {"compare.hidden": "20x1,10x2,5x4,4x5", "tune.learning_rate": "0.01..0.1:2"}.items()
    assert tags(workspace, parent).items() >= {"kind": "study", "verdict": "20x1 wins.", "version.numpy": "2.4"}.items()
    assert query(workspace, "SELECT name, digest FROM datasets") == [("digits", "f" * 36)]
    assert (workspace / "mlruns/shape" / parent / "artifacts/trials.csv").read_text() == "trial\n0\n"


def test_children_are_tagged_linked_and_have_a_point_an_epoch(published):
    workspace = published.workspace
    assert_exactly_once(workspace, runs())
    child = tagged(workspace, "nnlib.key", "trial-1")
    assert tags(workspace, child).items() >= {"kind": "trial", "option": "10x2", "revision": "1"}.items()
    assert history(workspace, child, "train_loss") == [(epoch, 1 / epoch) for epoch in range(1, 6)]
    assert published.links.children["trial-1"].startswith(f"http://127.0.0.1:5000/#/experiments/1/runs/{child}")


def test_statuses_and_odd_numbers_are_truthful(workspace):
    curves, summary = {"train_loss": [2.0, math.inf, math.nan]}, {"seconds to 90%": 3.0, "never": math.inf}
    children = [run(0, status="diverged", curves=curves, summary=summary), run(1, status="pruned")]
    links, _ = publish(workspace, OTHER, children, finished=False)
    diverged, pruned = (links.children[child.key].partition("runs/")[2][:32] for child in children)
    assert [status(workspace, run_id) for run_id in (diverged, pruned, links.run_id)] == ["FAILED", "KILLED", "KILLED"]
    assert history(workspace, diverged, "train_loss") == [(1, 2.0), (2, "nan"), (3, "nan")]
    assert history(workspace, diverged, "seconds to 90_") == [(0, 3.0)]
    assert history(workspace, diverged, "never") == []


def test_publishing_again_changes_no_row(workspace, published, model):
    def rows():
        tables = ("metrics", "params", "tags", "inputs", "experiment_tags", "logged_model_tags", "model_version_tags")
        return [sorted(query(workspace, f"SELECT * FROM {table}"), key=str) for table in tables] + [
            query(workspace, "SELECT run_uuid, status, end_time FROM runs"),
            query(workspace, "SELECT model_id FROM logged_models"),
            query(workspace, "SELECT name, version FROM model_versions"),
        ]

    before = rows()
    assert publish(workspace, about(), runs() * 2, model, standings=standings(runs())) == (published.links, None)
    assert rows() == before


def test_what_may_change_within_a_revision_does(workspace, published):
    changed = about(title="New", notes="More", final_seeds=20, command="nnlib run --storage postgresql://a:pw@h/d")
    links, problem = publish(workspace, changed, runs(), verdict="A tie.")
    assert (links.run_id, problem) == (published.links.run_id, None)
    expected = {"title": "New", "notes": "More", "final_seeds": "20", "verdict": "A tie."}
    assert tags(workspace, links.run_id).items() >= expected.items()
    assert "postgresql://a:***@h/d" in tags(workspace, links.run_id)["command"]


def test_a_revision_gets_its_own_parent_beside_the_old(workspace):
    second = about(revision=2, key="c" * 16)
    links, _ = publish(workspace, second, runs(2, 1))
    assert tags(workspace, links.run_id)["mlflow.runName"] == "shape@2"
    assert_exactly_once(workspace, runs(2, 1), second)
    assert_exactly_once(workspace, runs())


def test_only_current_finals_are_of_the_kind_final(workspace):
    def finals():
        ids = query(workspace, "SELECT run_uuid FROM tags WHERE key = 'kind' AND value = 'final'")
        return {tags(workspace, run_id)["nnlib.key"] for (run_id,) in ids}

    publish(workspace, about(), [run(7, "final")], finished=False)
    assert len(finals()) == 5
    publish(workspace, about(), [run(0, "final"), run(7, "final")])
    assert finals() == {"final-0", "final-7"}
    publish(workspace, about(), runs())
    assert finals() == {"final-0", "final-1", "final-2", "final-3"}


@pytest.mark.parametrize("name", ["../a' or '1'='1 \"b\" %_ é#?", "Default"])
def test_users_text_stays_text(workspace, name):
    heading = about(name, key="d" * 16, question="![x](http://127.0.0.1:9/x.png) <b>?")
    children = [run(0, option=name, name=name, params={"hidden": name})]
    first, second = (publish(workspace, heading, children) for _ in range(2))
    assert first == second
    assert_exactly_once(workspace, children, heading)
    assert query(workspace, "SELECT count(*) FROM experiments WHERE name = ?", name) == [(1,)]
    assert not set("[]<>") & set(tags(workspace, first[0].run_id)["mlflow.note.content"])
    assert list(workspace.parent.iterdir()) == [workspace]


def test_each_network_is_a_new_run(workspace, tmp_path):
    (report := tmp_path / "page.html").write_text("<p>")
    with Publisher(workspace) as publisher:
        good = publisher.network("train", {"hidden": "8x1"}, {"test_accuracy": [0.5, 0.9]}, DATA, {})
        bad = publisher.network("train", {}, {}, None, {}, failed=True)
        good.finish("It converged.", {"test_accuracy": 0.9, "parameters": 5}, {"report.html": report}, True)
        good_id, bad_id = good.links().run_id, bad.links().run_id
    assert publisher.problem is None
    assert [status(workspace, good_id), status(workspace, bad_id)] == ["FINISHED", "FAILED"]
    assert history(workspace, good_id, "test_accuracy") == [(1, 0.5), (2, 0.9)]
    assert (workspace / "mlruns/train" / good_id / "artifacts/report.html").read_text() == "<p>"


def test_a_study_that_never_finished_is_killed(workspace):
    with Publisher(workspace) as publisher:
        parent = publisher.study(OTHER).links().run_id
    assert status(workspace, parent) == "KILLED"


def test_a_publisher_that_is_not_used_writes_nothing(tmp_path):
    with Publisher(tmp_path):
        pass
    assert not list(tmp_path.iterdir())
