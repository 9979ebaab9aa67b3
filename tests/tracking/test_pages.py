"""What the UI's pages say, as a study goes on and as its user edits them."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlib.common.records import Standing
from nnlib.core import Settings
from nnlib.models import Model
from nnlib.tracking.run_specs import network_spec
from tests.tracking.helpers import CARD, DATA, about, in_mlflow, publish, query, run, runs, standings, tagged, tags

NOTE = "mlflow.note.content"


def listed(workspace, kind):
    """The names in a view of the study, by MLflow's own search."""
    [(view,)] = query(workspace, f"SELECT value FROM experiment_tags WHERE key LIKE '%State.{kind}-%'")
    state = json.loads(json.loads(view)["state"])
    order = [f"{state['orderByKey']} {'ASC' if state['orderByAsc'] else 'DESC'}"]
    return in_mlflow(
        workspace,
        lambda client: [one.info.run_name for one in client.search_runs(["1"], state["searchFilter"], order_by=order)],
    )


def version_pages(workspace):
    return in_mlflow(
        workspace,
        lambda client: [
            one.tags | {NOTE: one.description} for one in client.search_model_versions(order_by=["version_number"])
        ],
    )


def description(workspace):
    return dict(query(workspace, "SELECT key, value FROM experiment_tags WHERE experiment_id = 1")).get(NOTE)


def test_every_mark_follows_a_recommendation_that_changes(workspace, published, model, save_model):
    publish(workspace, about(), runs(), model, standings=standings(runs(), "trial-0", "final-0"))
    later = [*runs(6, 0), run(0, "final"), run(5, "final")]
    other = {"card": replace(CARD, option="10x2", score=0.95), "standings": standings(later, "trial-5", "final-5")}
    publish(workspace, about(), later, save_model(1), **other)

    assert listed(workspace, "trials")[:3] == ["★ 10x2 trial 5", "20x1 trial 0", "10x2 trial 1"]
    assert listed(workspace, "finals") == ["★ 10x2 final 5", "20x1 final 0"]
    assert query(workspace, "SELECT count(*) FROM tags WHERE key = 'chosen'") == [(2,)]
    assert tags(workspace, published.links.run_id)["recommended"] == "10x2"
    first, second = version_pages(workspace)
    assert (first.get("recommended"), first["superseded"], second["recommended"]) == (None, "true", "10x2")
    assert first[NOTE].startswith("Superseded")
    assert '"10x2". It scores 95.0% test accuracy.' in second[NOTE]
    assert "models:/shape/2" in second[NOTE]
    assert '"10x2"' in query(workspace, "SELECT description FROM registered_models")[0][0]
    assert query(workspace, "SELECT metric_value FROM logged_model_metrics ORDER BY 1") == [(0.925,), (0.95,)]


def test_an_ensemble_shows_its_size_and_its_baselines(workspace, model, tmp_path):
    one = Model.load(model)
    replace(one, networks=one.networks * 3).save(ensemble := tmp_path / "ensemble.npz")
    card = replace(CARD, option="<b>", is_cross_fitted=True, baselines={"linear model": 0.8})
    publish(workspace, about(), runs(), ensemble, card=card)
    page = version_pages(workspace)[-1]
    assert page["networks"] == "3"
    assert all(words in page[NOTE] for words in ("ensemble of 3 networks", "estimates 92.5%", "linear model", "80.0%"))
    assert "<b>" not in page[NOTE]


def test_a_users_colour_name_and_descriptions_stay(workspace, model):
    child = tagged(workspace, "nnlib.key", "trial-1")
    [(logged,)] = query(workspace, "SELECT model_id FROM logged_models")

    def edit(client):
        client.set_tag(child, "mlflow.runColor", "#123456")
        client.update_run(child, name="mine")
        client.set_experiment_tag("1", NOTE, "Mine.")
        client.set_logged_model_tags(logged, {NOTE: "Mine."})
        client.update_model_version("shape", "1", "Mine.")

    in_mlflow(workspace, edit)
    recoloured = {run.key: replace(run.standing, colour="#ffffff") for run in runs()}
    recoloured["trial-1"] = replace(recoloured["trial-1"], chosen="recommended")
    publish(workspace, about(question="Why?"), runs(), model, card=replace(CARD, option="new"), standings=recoloured)
    assert tags(workspace, child).items() >= {"mlflow.runColor": "#123456", "mlflow.runName": "★ mine"}.items()
    assert tags(workspace, tagged(workspace, "nnlib.key", "trial-2"))["mlflow.runColor"] == "#ffffff"
    assert description(workspace) == "Mine."
    assert query(workspace, "SELECT tag_value FROM logged_model_tags WHERE tag_key = ?", NOTE) == [("Mine.",)]
    assert version_pages(workspace)[0].items() >= {NOTE: "Mine.", "recommended": "new"}.items()


def test_an_experiment_has_the_newest_question_unless_it_had_a_description_before(workspace):
    for heading in (about(revision=2, key="c" * 16, question="Why *so*?"), about()):
        publish(workspace, heading, [])
        assert description(workspace).startswith("Why &#42;so&#42;? If you see no runs")
    query(workspace, "DELETE FROM experiment_tags WHERE key = 'mlflow.nnlib.written'")
    query(workspace, "UPDATE experiment_tags SET value = 'Mine.' WHERE key = ?", NOTE)
    publish(workspace, about(), [])
    assert description(workspace) == "Mine."


def test_the_views_and_runs_of_nnlib_0_1_are_brought_up_to_date(workspace, published):
    def view(name, state):
        return json.dumps({"name": name, "createdAt": 1, "state": state})

    update = "UPDATE experiment_tags SET value = ? WHERE key LIKE ?"
    query(workspace, update, view("shape@1 trials, best first", '{"orderByKey": "metrics.x"}'), "%State.trials-%")
    query(workspace, update, theirs := view("shape@1 finals", "deflate;eJw="), "%State.finals-%")
    query(workspace, "DELETE FROM tags WHERE key = 'mlflow.nnlib.rank'")
    query(workspace, "UPDATE tags SET value = '#de8f05' WHERE key = 'mlflow.runColor'")
    (workspace / "mlruns/shape" / published.links.run_id / "artifacts/runs.json").unlink()
    publish(workspace, about(), runs(), standings=standings(runs(), "trial-2"))
    assert listed(workspace, "trials") == ["★ 5x4 trial 2", "20x1 trial 0", "10x2 trial 1", "4x5 trial 3"]
    assert query(workspace, "SELECT count(DISTINCT value) FROM tags WHERE key = 'mlflow.runColor'") == [(4,)]
    assert query(workspace, "SELECT value FROM experiment_tags WHERE key LIKE '%State.finals-%'") == [(theirs,)]


@given(*[st.tuples(st.floats(allow_nan=False), st.floats(allow_nan=False))] * 2)
def test_the_text_that_views_sort_by_orders_as_ranks_do(first, second):
    assert (Standing(first).text < Standing(second).text) == (first < second)


@pytest.mark.parametrize(
    ("settings", "seed", "name"),
    [({}, 0, "digits 100x1"), ({"hidden": "8x2", "activation": "tanh"}, 3, "digits 8x2 activation=tanh seed=3")],
)
def test_a_network_is_named_after_what_sets_it_apart(settings, seed, name):
    spec = network_spec("train", Settings.of(**settings).written() | {"seed": seed}, {}, DATA, {}, failed=False)
    assert (spec.experiment, spec.name) == ("train", name)
