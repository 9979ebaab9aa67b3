"""Baselines, the columns' importance and the winning command, against scikit-learn and against known truths."""

import re
import shlex
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import root_mean_squared_error
from threadpoolctl import threadpool_info, threadpool_limits

from nnlib import Study, load_model
from nnlib.analysis import analyse
from nnlib.common.records import Baseline
from nnlib.report import draw_study
from nnlib.results import baselines
from nnlib.results.baselines import fit_baselines
from nnlib.results.importance import Judge, column_importance
from nnlib.results.study import StudyResult
from nnlib.results.train_command import train_command
from nnlib.search.plan import Plan
from tests.analysis.claims import check
from tests.search.helpers import Inline, search

random = np.random.default_rng(0)
TABLE = pd.DataFrame({"a": random.normal(size=600), "noise": random.normal(size=600), "b": random.normal(size=600)})
TABLE["<i>town"] = random.choice([*"xyz"], 600)
TABLE["price"] = 30 * TABLE["a"] * TABLE["b"] + 40 * (TABLE["<i>town"] == "x") + 3 * random.normal(size=600)
FIXED = {"hidden": 32, "epochs": 30}
STUDY = Study(
    "s",
    data=TABLE[:400],
    test=TABLE[400:],
    tune={"learning_rate": [1e-5, 0.02, 1e-4]},
    fixed=FIXED,
    seeds=2,
    final_seeds=2,
    ensemble=True,
    baselines=True,
)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    workspace, workers = tmp_path_factory.mktemp("baselines"), Inline()
    return StudyResult.of(search(STUDY, workspace, workers).revision, workspace), workspace, workers.epochs


@pytest.fixture
def few_rounds(monkeypatch):
    monkeypatch.setattr(baselines, "_ROUNDS", 5)


def test_nothing_is_trained_or_fitted_twice(done, monkeypatch):
    _, workspace, epochs = done
    assert epochs == (3 * 2 + 2) * 30
    monkeypatch.setattr(baselines, "fit_baselines", None)
    assert search(STUDY, workspace).networks == 0


def test_boosting_scores_as_it_does_on_the_users_own_table(done):
    frame = TABLE.drop(columns="price").astype({"<i>town": "category"})
    with threadpool_limits(1):
        predicted = HistGradientBoostingRegressor().fit(frame[:400], TABLE["price"][:400]).predict(frame[400:])
    summary, truth = done[0].summary(), TABLE["price"][400:]
    assert summary["baselines"]["boosting"] == pytest.approx(root_mean_squared_error(truth, predicted))
    assert summary["baselines"]["constant"] == pytest.approx(done[0].findings.record.about.data.chance)
    assert summary["model_score"] < summary["baselines"]["boosting"] < summary["baselines"]["linear"]
    assert done[0].findings.model.worth.startswith("A network was worth it: the ensemble beats the best baseline, grad")


def test_the_answer_leads_with_the_ensemble_and_says_whether_it_was_worth_it(done):
    result = done[0]
    model, scores = result.findings.model, result.model_table()["Test RMSE"]
    low, high = (f"{end:.3f}" for end in model.score.interval)
    assert result.answer.startswith(
        f"The saved ensemble of 2 networks reaches a test RMSE of {scores[0]} (95% interval {low} to {high}). A network"
    )
    assert f"boosting ({scores[3]}), by {float(scores[3]) - float(scores[0]):.3f}." in result.answer
    assert {"ensemble", "worth"} <= check(result.findings)
    assert "Gradient boosting" in repr(result) and "Option" not in repr(result)  # nothing was compared


def test_a_baseline_that_is_as_good_or_better_or_cut_down_is_said_to_be(done):
    record = done[0].findings.record
    own, truth = record.model_predictions, record.scored.labels

    def worth(linear):
        return analyse(replace(record, baselines=record.baselines | {"linear": linear})).model.worth

    assert worth(Baseline((own + truth) / 2, "")).startswith("A network was not worth it: a linear model (")
    assert "not shown to be worth it: a linear model" in worth(Baseline(2 * truth - own, ""))
    assert worth(Baseline(own + 99, "", "had few rows")).endswith("a linear model had to be cut down to save time.")


def test_the_columns_that_make_the_label_are_found(done):
    table = done[0].tables["importance"].set_index("column")
    assert table.index[-1] == "noise"
    assert 5 * table.loc["noise", "high"] < table["low"].drop("noise").min()
    assert done[0].findings.record.importance.rows == 2 * done[0].findings.record.about.validation_rows


def test_importance_is_scikit_learns(done):
    plan, model = Plan(STUDY), load_model("s", done[1])
    model = replace(model, networks=model.networks[:1])

    def scoring(_, rows, truth):
        return -root_mean_squared_error(truth, model.predict(rows))

    rows = TABLE[400:]
    theirs = permutation_importance(
        LogisticRegression(), rows.drop(columns="price"), rows["price"], scoring=scoring, n_repeats=10, random_state=0
    )
    ours = column_importance(plan.dataset, [Judge(model.network, plan.settings({}), plan.data.fold("final"))])
    assert ours.losses == pytest.approx(theirs.importances_mean, rel=0.12, abs=0.3)


def test_the_report_shows_them_and_keeps_a_columns_name_as_text(done, tmp_path):
    findings = done[0].findings
    draw_study(findings.record, findings).write(path := tmp_path / "reports" / "s.html", None)
    page = path.read_text()
    assert findings.model.worth in page
    assert "“&lt;i&gt;town” (by" in page
    assert "<i>town" not in page
    first = ["How good is it?", "Was a network worth it?", "Which columns matter", "How to use it"]
    assert re.findall(r"<h2>.*</span> (.*)</h2>", page)[:4] == first
    assert not re.findall(r"most accurate|lowest error|target \(|median seed reaches|Importance of each column", page)


def test_cross_fitted_each_row_is_predicted_without_it_and_classes_are_weighted(few_rounds, tmp_path):
    table = TABLE.assign(price=TABLE["a"] + TABLE["noise"] > 1.7)
    study = Study("s", data=table, fixed={"hidden": 4, "epochs": 2}, seeds=1, final_seeds=1, folds=3, baselines=True)
    workers, plan = Inline(), Plan(study)
    record, dataset = search(study, tmp_path, workers).record, plan.dataset
    assert workers.epochs == (1 + 3 + 1) * 2
    assert record.importance.rows == 600
    for split in dataset.outer_splits():
        inputs = dataset.prepared(split.train).inputs
        linear = LogisticRegression(class_weight="balanced").fit(inputs[split.train], dataset.labels[split.train])
        stored = np.exp(record.baselines["linear"].predictions[dataset.positions[split.scored]], dtype=float)
        assert stored == pytest.approx(linear.predict_proba(inputs[split.scored]), abs=1e-3)


@pytest.mark.parametrize("labels", [[0, 1] * 29 + [2, 3], [0] * 59 + [1]])
def test_rare_classes_gaps_dates_and_many_categories_raise_no_warning_and_change_nothing(labels, few_rounds):
    table = pd.DataFrame({"once": [1.5] + [None] * 59, "day": pd.date_range("2020-01-01", periods=60, freq="11D")})
    table = table.assign(kind=[f"k{row // 2}" for row in range(60)], size=np.arange(60) % 7 / 3, target=labels)
    plan = Plan(Study("s", data=table, label="target", task="classification", folds=2))
    with threadpool_limits(2), warnings.catch_warnings(action="error"):
        filters, threads, fitted = warnings.filters.copy(), threadpool_info(), fit_baselines(plan)
        assert (warnings.filters, threadpool_info()) == (filters, threads)
    for baseline in fitted.values():
        assert np.exp(baseline.predictions, dtype=float).sum(axis=1) == pytest.approx(np.ones(60), abs=2e-3)


def test_a_columns_inputs_are_those_that_change_with_it():
    day = pd.date_range("2020-01-01", periods=600, freq="3D")
    dataset = Plan(STUDY.changed(data=TABLE.assign(a=TABLE["a"].where(TABLE["a"] < 1), noise=day))).dataset
    raw, encoding = dataset.raw, dataset.preparation
    for column in range(4):
        values = raw.values.copy()
        values[:, column] = values[::-1, column]
        is_changed = (encoding.inputs(replace(raw, values=values)) != dataset.standard.inputs).any(axis=0)
        assert is_changed.tolist() == (encoding.sources == column).tolist()


def test_large_data_is_sampled_with_its_rare_class_and_that_is_said(few_rounds, monkeypatch):
    monkeypatch.setattr(baselines, "_BOOSTING_WORK", 4 * 3 * 50)
    table = TABLE.assign(price=np.where(np.arange(600) % 300, TABLE["a"] > 0, 2))
    fitted = fit_baselines(Plan(Study("s", data=table[:400], test=table[400:], metric="auc")))
    assert fitted["boosting"].limit == "learnt from a random 50 of the 400 training rows"
    assert fitted["boosting"].predictions[:, 2].max() > -10
    assert not fitted["linear"].limit


def test_the_command_has_the_data_options_and_only_the_settings_that_count(tmp_path):
    TABLE.to_csv(path := tmp_path / "my table.csv", index=False)
    fixed = {"momentum": 0.9, "epochs": 30, "width": 8, "depth": 2}
    study = Study("s", data=path, drop=["<i>town"], folds=3, metric="mae", tune=STUDY.tune, fixed=fixed, baselines=True)
    assert shlex.split(train_command(Plan(study), {"learning_rate": 0.02})) == [
        *("nnlib", "train", "--data", str(path), "--drop", "<i>town", "--metric", "mae"),
        *("--set", "hidden=8x2", "--set", "learning_rate=0.02"),
    ]
    assert train_command(Plan(STUDY), {"learning_rate": 0.02}) is None
